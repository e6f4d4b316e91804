#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "base/paths.h"
#include "base/text.h"
#include "cli/run/client.h"
#include "cli/why/why.h"
#include "policy/loopback.h"
#include "policy/places.h"

int inquiry_open(const struct policy *policy, struct inquiry *inquiry)
{
	*inquiry = (struct inquiry){.policy = policy, .cwd = policy->cwd};
	return mounts_read_own(&inquiry->mounts);
}

void inquiry_clear(struct inquiry *inquiry)
{
	mounts_free(inquiry->mounts);
	free(inquiry->exact_folder);
}

/* Of the file, or of the nearest folder above it that exists. */
static uint32_t filesystem_of(const char *path)
{
	AUTO_FREE char *existing = xstrdup(path);
	struct statfs status;

	while (statfs(*existing ? existing : "/", &status))
		if (!path_go_up(existing))
			return 0;
	return (uint32_t)status.f_type;
}

static void add_file_facts(const struct inquiry *inquiry, struct question *question)
{
	const char *path = question->subject;
	const struct mount *mount = mounts_find(inquiry->mounts, path);
	struct stat status;

	question->guard = process_guard(inquiry, path);
	if (mount && (equals(mount->type, "nfs") || equals(mount->type, "nfs4")))
		question->guard = REASON_NO_NAME;
	if (question->guard || describes_own_process(inquiry, path))
		return;

	bool exists = stat(path, &status) == 0;
	if (!exists && question->access & ACCESS_WRITE)
		question->access |= ACCESS_OWN;
	if (!exists || !S_ISDIR(status.st_mode))
		question->access |= ACCESS_NOT_FOLDER;
	if (exists && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) {
		question->access |= ACCESS_DEVICE;
		if (is_raw_device(S_ISBLK(status.st_mode), major(status.st_rdev),
				  minor(status.st_rdev)))
			question->guard = REASON_RAW_DEVICE;
	} else if (question->access & ACCESS_WRITE && steers_kernel(filesystem_of(path))) {
		question->guard = REASON_KERNEL_FILESYSTEM;
	}
}

/* Rules know a process's folder by its number, and the private $TMPDIR by one name for all. */
static void find_names(struct inquiry *inquiry, struct question *question)
{
	const char *own = path_below(question->subject, "/proc/self");
	AUTO_FREE char *path =
		own ? xformat("/proc/%d%s", getpid(), own) : xstrdup(question->subject);
	AUTO_FREE char *temp =
		inquiry->sandbox ? xformat(TEMP_FOLDER "/%s", inquiry->sandbox) : NULL;

	mounts_aliases(inquiry->mounts, path, &question->names);
	FOR_EACH(name, &question->names)
		if (temp && path_below(*name, temp))
			free(EXCHANGE(*name, xformat(OWN_TEMP_NAME "%s", path_below(*name, temp))));
	find_folded_names(inquiry, question);
}

static int read_file(struct inquiry *inquiry, const char *path, uint32_t access,
		     struct question *question)
{
	AUTO_FREE char *absolute =
		*path == '/' ? xstrdup(path) : xformat("%s/%s", inquiry->cwd, path);

	if (!*path)
		return fail(-EINVAL, "the path is empty");
	question->subject = resolve_through_proc(inquiry, absolute);
	question->access = access;
	add_file_facts(inquiry, question);
	find_names(inquiry, question);
	return 0;
}

static int read_program(struct inquiry *inquiry, int count, char **words, struct question *question)
{
	AUTO_FREE char *path = command_locate(words[0]) ?: xformat("/usr/bin/%s", words[0]);
	struct buffer arguments = {0};

	buffer_append(&arguments, "", 0);
	for (int i = 1; i < count; i++)
		buffer_format(&arguments, "%s%s", i > 1 ? " " : "", words[i]);
	question->arguments = arguments.data;
	question->typed_name = xstrdup(basename(path));
	return read_file(inquiry, path, ACCESS_READ, question);
}

static int read_host(const char *text, struct question *question)
{
	struct domain *host = &question->host;

	if (domain_read(text, false, host))
		return fail(-EINVAL, "%s: %s", text, last_error());
	if (strchr(host->host, '*'))
		return fail(-EINVAL, "%s: name one host, with no wildcard", text);
	host->port = host->port ?: 443;
	question->subject =
		xformat(strchr(host->host, ':') ? "[%s]:%u" : "%s:%u", host->host, host->port);
	return 0;
}

int question_read(struct inquiry *inquiry, int count, char **operands, struct question *question)
{
	const char *operation = operands[0], *target = operands[1];

	if (equals(operation, "exec"))
		return read_program(inquiry, count - 1, operands + 1, question);
	if (count > 2)
		return fail(-EINVAL, "unexpected \"%s\"; options go before the operation",
			    operands[2]);
	if (equals(operation, "read"))
		return read_file(inquiry, target, ACCESS_READ, question);
	if (equals(operation, "write"))
		return read_file(inquiry, target, ACCESS_WRITE, question);
	if (!equals(operation, "connect"))
		return fail(-EINVAL, "no operation \"%s\"; use read, write, exec or connect",
			    operation);
	if (*target == '/' || starts_with(target, "./") || starts_with(target, "../"))
		return read_file(inquiry, target, ACCESS_SOCKET, question);
	return read_host(target, question);
}

void question_clear(struct question *question)
{
	free(question->subject);
	strings_clear(&question->names);
	strings_clear(&question->folded);
	free(question->typed_name);
	free(question->arguments);
}

static struct explanation allowed_by(const struct rule *rule, const char *hint)
{
	return (struct explanation){.allowed = true,
				    .rule = rule->text,
				    .key = rule->key,
				    .source = rule->source,
				    .line = rule->line,
				    .hint = hint};
}

/* The rule that lets a sandbox make the file, where it may change no other; or NULL. */
static const struct rule *leave_to_create(const struct policy *policy, const struct strings *names)
{
	const struct pattern *grant = NULL;
	uint32_t verdict = 0;
	struct trace trace;

	FOR_EACH(name, names) {
		policy_trace(policy, INPUT_PATH, *name, &trace);
		verdict |= standing_verdict(trace.standing, trace.marks);
		grant = grant ?: trace_last(&trace, MARK_OWN_FILES);
	}
	return grant && verdict_has(verdict, VERDICT_OWN_FILES, VERDICT_WRITE_DENIED)
		       ? &policy->rules.items[grant->rule]
		       : NULL;
}

static struct explanation ask_about_file(const struct policy *policy,
					 const struct question *question)
{
	AUTO_STRINGS spellings = {0};
	struct explanation why = explain_guard(REASON_NO_NAME);

	why.hint = "its folder ignores case, and not all of its spellings can be followed";
	if (!list_spellings(policy, question, &spellings))
		return why;
	why = explain_file(policy, &spellings, question->access);
	const struct rule *leave = !why.allowed && question->access & ACCESS_OWN
					   ? leave_to_create(policy, &spellings)
					   : NULL;
	return leave ? allowed_by(leave, "a sandbox may change only the files that it made here")
		     : why;
}

/* The way to the proxy is open unless its address is denied, as it is by "*". */
static struct explanation ask_about_host(const struct policy *policy, const struct domain *host)
{
	struct explanation own = explain_connection(policy, host->host, host->port);

	if (own.allowed || !policy->proxy || !equals(policy->proxy, host->host) ||
	    policy->proxy_port != host->port ||
	    policy_host(policy, host->is_address ? host->host : "::", host->port) == HOST_DENIED)
		return own;
	FOR_EACH(rule, &policy->rules)
		if (rule->kind == KIND_PROXY && rule_counts(rule))
			return allowed_by(
				rule, "this is the proxy, and takes only tunnels to allowed hosts");
	return own;
}

struct explanation question_ask(const struct policy *policy, const void *context)
{
	const struct question *question = context;

	if (question->guard)
		return explain_guard(question->guard);
	if (question->host.port)
		return ask_about_host(policy, &question->host);
	struct explanation file = ask_about_file(policy, question);
	if (!question->typed_name || !file.allowed)
		return file;

	struct explanation typed =
		explain_program(policy, question->typed_name, question->arguments);
	struct explanation real =
		explain_program(policy, basename(question->subject), question->arguments);
	if (!typed.allowed || (typed.rule && real.allowed))
		return typed;
	real.rule = real.rule ?: "programs run unless denied";
	return real;
}

struct rule question_opposite(const struct question *question, struct explanation now,
			      struct rules *pool)
{
	struct rule rule = {.flags = RULE_LITERAL, .text = question->subject};
	bool writes = question->access & (ACCESS_WRITE | ACCESS_DEVICE);

	if (question->host.port) {
		rule.kind = now.allowed ? KIND_DENY_HOST : KIND_ALLOW_HOST;
		rule.key = now.allowed ? "sandbox.network.deniedDomains"
				       : "sandbox.network.allowedDomains";
	} else if (question->typed_name && now.allowed) {
		rule.kind = KIND_DENY_PROGRAM;
		rule.flags = RULE_PERMISSION;
		rule.key = "permissions.deny";
		rule.value = rules_keep(pool, xformat("%s *", question->typed_name));
		rule.text = rules_keep(pool, xformat("Bash(%s)", rule.value));
	} else if (question->access & ACCESS_SOCKET) {
		rule.kind = now.allowed ? KIND_NONE : KIND_ALLOW_SOCKET;
		rule.key = "sandbox.network.allowUnixSockets";
	} else if (writes) {
		rule.kind = now.allowed ? KIND_DENY_WRITE : KIND_ALLOW_WRITE;
		rule.key = now.allowed ? "sandbox.filesystem.denyWrite"
				       : "sandbox.filesystem.allowWrite";
	} else {
		rule.kind = now.allowed ? KIND_DENY_READ : KIND_ALLOW_READ;
		rule.key = now.allowed ? "sandbox.filesystem.denyRead"
				       : "sandbox.filesystem.allowRead";
	}
	return rule;
}
