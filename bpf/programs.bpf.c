/* Bash(...) deny rules, by a program's base name: as it was typed, and as it resolves. */
#include "automaton.h"
#include "report.h"

#define MAX_PATH 4096
#define MAX_ARGUMENTS 256
#define CHUNK_SIZE 16

/* Numbers only, so that a global function can take it and the verifier need not follow it. */
struct scan {
	__u64 text;
	__u32 table, state, verdict;
};

/* Matches the next bytes of the string, starting afresh after each "/". Returns 1 at its end. */
GLOBAL int scan_chunk(struct scan *scan)
{
	char chunk[CHUNK_SIZE + 1] = {0};
	struct table table;

	if (!scan || !table_open(&table, scan->table))
		return 1;
	bpf_probe_read_kernel_str(chunk, sizeof(chunk), (void *)scan->text);
	scan->text += CHUNK_SIZE;

	__u32 start = table.first->cells[TABLE_PROGRAM_START], state = scan->state ?: start;
#pragma nounroll
	for (int i = 0; i < CHUNK_SIZE; i++) {
		if (!chunk[i]) {
			scan->verdict |= automaton_verdict(&table, state);
			return 1;
		}
		state = chunk[i] == '/' ? start : automaton_step(&table, state, chunk[i]);
	}
	scan->state = state;
	return 0;
}

static long scan_next(__u32 index, struct scan *scan)
{
	return as_bit(scan_chunk(scan));
}

INLINE __u32 program_verdict(const struct slot *slot, struct linux_binprm *exec)
{
	struct scan scan = {.text = (__u64)exec->filename, .table = slot->rules.table};

	bpf_loop(MAX_PATH / CHUNK_SIZE + 1, scan_next, &scan, 0);
	scan.text = (__u64)exec->file->f_path.dentry->d_name.name;
	scan.state = 0;
	bpf_loop(MAX_PATH / CHUNK_SIZE + 1, scan_next, &scan, 0);
	return scan.verdict;
}

/* The detail starts with the name that was typed. */
INLINE struct draft *report_program(struct slot *slot, struct linux_binprm *exec)
{
	struct draft *draft = report_begin(slot, OP_EXEC, REASON_POLICY);

	if (!draft)
		return NULL;
	current_actor(&draft->report.actor);
	report_ancestors(draft);
	report_target_file(draft, (__u64)BPF_CORE_READ(exec, file, f_path.dentry));
	draft_keep(draft,
		   bpf_probe_read_kernel_str(draft_end(draft), MAX_COMPONENT, exec->filename),
		   REPORT_TEXT_SIZE);
	return draft;
}

SEC("lsm/bprm_check_security")
int BPF_PROG(exec, struct linux_binprm *exec)
{
	struct slot *slot = current_sandbox();

	if (!slot || !(program_verdict(slot, exec) & VERDICT_PROGRAM_DENIED))
		return 0;
	struct draft *draft = report_program(slot, exec);
	if (draft)
		report_send(slot, draft);
	return slot->flags & SLOT_AUDIT ? 0 : -EACCES;
}

/* Appends up to MAX_COMPONENT bytes of an argument. `limit` counts the arguments that are left. */
static long append_argument(__u32 index, struct draft **context)
{
	struct draft *draft = *context;
	long size = bpf_probe_read_user_str(draft_end(draft), MAX_COMPONENT, (void *)draft->cursor);
	bool goes_on = size == MAX_COMPONENT;

	draft->cursor += size - goes_on;
	return !draft_keep(draft, size - goes_on, REPORT_TEXT_SIZE) ||
	       (!goes_on && !--draft->limit);
}

/* Arguments can be read without a race only here, where it is too late to refuse. */
SEC("lsm/bprm_committed_creds")
int BPF_PROG(exec_done, struct linux_binprm *exec)
{
	struct slot *slot = current_sandbox();

	if (!slot || !(program_verdict(slot, exec) & VERDICT_PROGRAM_RECORDED))
		return 0;
	struct draft *draft = report_program(slot, exec);
	if (!draft)
		return 0;
	draft->report.flags |= REPORT_ALLOWED;
	draft->report.number = draft->limit = exec->argc;
	draft->cursor = exec->p;
	bpf_loop(MAX_ARGUMENTS, append_argument, &draft, 0);
	report_send(slot, draft);
	return 0;
}
