/* Every way to act on a process outside the sandbox, or on the enforcer itself. */
#include "client.h"
#include "report.h"

#include <linux/fcntl.h>
#include <linux/sched.h>

INLINE int check_task(struct task_struct *target, enum operation operation, bool worth_a_report)
{
	struct slot *slot = current_sandbox();

	if (!slot)
		return 0;
	enum reason reason = REASON_OUTSIDE;
	if (task_is_inside(slot, target)) {
		/* With a new limit, a signal would make the client dump its memory. */
		if (operation == OP_SIGNAL || !is_client(slot, target) || current_is_client(slot))
			return 0;
		reason = REASON_CLIENT;
	}
	if (!worth_a_report)
		return slot->flags & SLOT_AUDIT ? 0 : -EPERM;
	/* A signal to the command's own process group meets the launcher too. */
	if (operation == OP_SIGNAL && (__u32)target->tgid == slot->launcher)
		return -EPERM;
	return hook_result(refuse_number(slot, operation, reason, target->tgid));
}

/* Signal 0 only asks whether a process exists, and EPERM answers that. */
SEC("lsm/task_kill")
int BPF_PROG(signal, struct task_struct *target, void *info, int number)
{
	return check_task(target, OP_SIGNAL, number != 0);
}

/* Also guards /proc/PID, process_vm_readv and pidfd_getfd. ps asks with NOAUDIT. */
SEC("lsm/ptrace_access_check")
int BPF_PROG(trace, struct task_struct *target, unsigned int mode)
{
	return check_task(target, OP_TRACE, !(mode & PTRACE_MODE_NOAUDIT));
}

SEC("lsm/ptrace_traceme")
int BPF_PROG(trace_me, struct task_struct *parent)
{
	return check_task(parent, OP_TRACE, true);
}

#define ADJUST_HOOK(hook)                                                                          \
	SEC("lsm/task_" #hook)                                                                     \
	int BPF_PROG(hook, struct task_struct *target)                                             \
	{                                                                                          \
		return check_task(target, OP_ADJUST, true);                                        \
	}

ADJUST_HOOK(setnice)
ADJUST_HOOK(setioprio)
ADJUST_HOOK(setscheduler)
ADJUST_HOOK(setrlimit)

/* The current process's id, as it sees it itself. */
INLINE int own_pid(void)
{
	struct pid *pid = bpf_get_current_task_btf()->group_leader->thread_pid;
	struct upid *upid = (void *)address_of(pid) + bpf_core_field_offset(struct pid, numbers) +
			    (__u64)pid->level * bpf_core_type_size(struct upid);

	return BPF_CORE_READ(upid, nr);
}

/*
 * SIGIO is sent later, when the sender is unknown, and F_SETSIG can make it any signal. So a
 * process may name only itself. F_SETOWN_EX has its target in memory that another thread can
 * change.
 */
SEC("lsm/file_fcntl")
int BPF_PROG(set_owner, struct file *file, unsigned int command, unsigned long target)
{
	if (command != F_SETOWN && command != F_SETOWN_EX)
		return 0;
	struct slot *slot = current_sandbox();

	if (!slot || (command == F_SETOWN && (!(int)target || (int)target == own_pid())))
		return 0;
	return hook_result(
		refuse_number(slot, OP_SIGNAL, REASON_OUTSIDE, command == F_SETOWN ? target : 0));
}

INLINE int forbid(enum operation operation, __u32 number)
{
	struct slot *slot = current_sandbox();

	return slot ? hook_result(refuse_number(slot, operation, REASON_NEVER_INSIDE, number)) : 0;
}

/* An O_PATH descriptor names the target cgroup, so no file hook sees this. */
SEC("lsm/task_alloc")
int BPF_PROG(clone, struct task_struct *task, __u64 flags)
{
	return flags & CLONE_INTO_CGROUP ? forbid(OP_LEAVE, 0) : 0;
}

/* Fetching a pin opens no file either. */
SEC("lsm/bpf")
int BPF_PROG(use_bpf, int command)
{
	return forbid(OP_BPF, command);
}

SEC("lsm/uring_override_creds")
int BPF_PROG(borrow)
{
	return forbid(OP_BORROW_CREDENTIALS, 0);
}

/* By the numbers that keyctl() has for 64-bit and for 32-bit programs. */
INLINE bool is_in_keyctl(void)
{
	enum {
		X32_BIT = 0x40000000
	};
	void *registers = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	struct pt_regs___x86 *x86 = registers;
	struct pt_regs___arm64 *arm64 = registers;
	int call;

	if (bpf_core_field_exists(x86->orig_ax)) {
		call = BPF_CORE_READ(x86, orig_ax) & ~X32_BIT;
		return call == 250 || call == 288;
	}
	call = BPF_CORE_READ(arm64, syscallno);
	return call == 219 || call == 311;
}

/*
 * Keyrings hold the user's Kerberos tickets and disk keys. Encrypted filesystems search them in
 * the task's name, but to keyctl() the right to search is also one to invalidate and to sign. After
 * EACCES, unlike EPERM, the kernel would let a possessor read anyway.
 */
SEC("lsm/key_permission")
int BPF_PROG(use_key, void *key, const struct cred *cred, enum key_need_perm need)
{
	if ((need == bpf_core_enum_value(enum key_need_perm, KEY_NEED_SEARCH) && !is_in_keyctl()) ||
	    acting_for_mounter())
		return 0;
	struct slot *slot = current_sandbox();
	return slot ? hook_result(refuse_number(slot, OP_KEYRING, REASON_OUTSIDE, 0)) : 0;
}

/* System V objects that a sandbox made, by address. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, __u64);
	__type(value, __u64);
} ipc_makers SEC(".maps");

INLINE int note_ipc(struct kern_ipc_perm *object)
{
	struct slot *slot = current_sandbox();
	__u64 key = (__u64)object;

	return slot && bpf_map_update_elem(&ipc_makers, &key, &slot->cgroup, BPF_ANY) ? -ENOSPC : 0;
}

INLINE int forget_ipc(struct kern_ipc_perm *object)
{
	__u64 key = (__u64)object;

	bpf_map_delete_elem(&ipc_makers, &key);
	return 0;
}

/* Requests for system-wide figures come with no object. */
INLINE int check_ipc(struct kern_ipc_perm *object)
{
	struct slot *slot = current_sandbox();
	__u64 key = address_of(object);

	if (!slot || !key)
		return 0;
	const __u64 *maker = bpf_map_lookup_elem(&ipc_makers, &key);
	if (maker && *maker == slot->cgroup)
		return 0;
	return hook_result(refuse_number(slot, OP_IPC, REASON_OUTSIDE, BPF_CORE_READ(object, id)));
}

#define IPC_HOOK(hook, handler)                                                                    \
	SEC("lsm/" #hook)                                                                          \
	int BPF_PROG(hook, struct kern_ipc_perm *object)                                           \
	{                                                                                          \
		return handler(object);                                                            \
	}

IPC_HOOK(shm_free_security, forget_ipc)
IPC_HOOK(sem_free_security, forget_ipc)
IPC_HOOK(msg_queue_free_security, forget_ipc)
IPC_HOOK(shm_alloc_security, note_ipc)
IPC_HOOK(sem_alloc_security, note_ipc)
IPC_HOOK(msg_queue_alloc_security, note_ipc)
IPC_HOOK(ipc_permission, check_ipc)
IPC_HOOK(shm_shmctl, check_ipc)
IPC_HOOK(sem_semctl, check_ipc)
IPC_HOOK(msg_queue_msgctl, check_ipc)
