/* Names the rule behind a verdict. The verdict itself always comes from the table. */
#include "base/text.h"
#include "policy/rules.h"

static struct explanation by_default(bool allowed, const char *text, const char *hint)
{
	return (struct explanation){
		.allowed = allowed, .rule = text, .source = "default", .hint = hint};
}

static struct explanation by_rule(const struct policy *policy, bool allowed,
				  const struct pattern *pattern)
{
	const struct rule *rule = &policy->rules.items[pattern->rule];
	/* "true" would say little. */
	bool is_switch = kind_is_switch(rule->kind) && rule->key;

	return (struct explanation){.allowed = allowed,
				    .rule = is_switch ? rule->key : rule->text,
				    .key = rule->key,
				    .source = rule->source,
				    .line = rule->line,
				    .hint = allowed ? NULL : rule->hint};
}

static uint32_t table_verdict(const struct policy *policy, enum table_header start,
			      const char *input)
{
	const struct table *table = &policy->table;

	return automaton_verdict(table, automaton_run(table, table_cell(table, start), input,
						      (uint32_t)strlen(input)));
}

static struct explanation explain_grant(const struct policy *policy, const struct trace *trace,
					uint32_t access)
{
	uint32_t verdict = standing_verdict(trace->standing, trace->marks);
	const struct pattern *grant = trace_last(trace, MARK_READ_OPEN);

	if ((access & ACCESS_OWN && verdict & VERDICT_OWN) ||
	    (access == ACCESS_READ && trace->marks & MARK_SHARED))
		grant = trace_last(trace, MARK_SHARED);
	else if (trace->marks & MARK_LISTED)
		grant = trace_last(trace, MARK_LISTED);
	else if (access & ACCESS_DEVICE)
		grant = trace_last(trace, MARK_DEVICE) ?: trace_last(trace, MARK_DEVICE_GRANT);
	else if (access & ACCESS_SOCKET)
		grant = trace_last(trace, MARK_SOCKET);
	else if (access & ACCESS_WRITE)
		grant = trace_last(trace, MARK_WRITE_GRANT);
	else if (trace_last(trace, MARK_STORE_DENY))
		grant = trace_last(trace, MARK_STORE_OPEN);

	return grant ? by_rule(policy, true, grant)
		     : by_default(true, "reads are open unless denied", NULL);
}

static struct explanation explain_refusal(const struct policy *policy, const struct trace *trace,
					  uint32_t access)
{
	uint32_t obstacle = standing_obstacle(trace->standing, trace->marks, access);
	const struct pattern *deny = trace_last(trace, obstacle);

	if (deny) {
		struct explanation explanation = by_rule(policy, false, deny);

		if (obstacle == MARK_FOLDER_ONLY)
			explanation.hint =
				"this name leads to what that rule covers, so only a folder may be made here";
		explanation.credential = trace_last(trace, MARK_STORE_DENY) ||
					 policy->rules.items[deny->rule].flags & RULE_CREDENTIAL;
		return explanation;
	}
	if (access & ACCESS_SOCKET)
		return by_default(false, "other programs' sockets are closed unless listed",
				  "list it in sandbox.network.allowUnixSockets");
	return by_default(false,
			  access & ACCESS_DEVICE ? "devices are closed unless listed"
						 : "writes are closed unless granted",
			  "list it in sandbox.filesystem.allowWrite");
}

static uint32_t path_verdict(const struct table *table, uint32_t start, const char *path)
{
	return automaton_verdict(table, automaton_path(table, start, path));
}

/* A file with no name in the policy's own namespace is left to the bindings in the other. */
static bool allows(const struct policy *policy, const struct strings *names,
		   const struct strings *far_names, uint32_t access)
{
	const struct table *table = &policy->table;
	uint32_t joined = names->count ? 0 : FILE_GRANTS;

	FOR_EACH(name, names)
		joined |= path_verdict(table, table_cell(table, TABLE_PATH_START), *name);
	FOR_EACH(name, far_names)
		joined |= path_verdict(table, table_far_start(table), *name);
	return decide(join_namespaces(joined), access);
}

static struct explanation explain_own_rule(const struct policy *policy, const struct strings *names,
					   uint32_t access)
{
	const struct table *table = &policy->table;
	const uint32_t denials = access & ACCESS_SOCKET ? VERDICT_SOCKET_DENIED
				 : access & ACCESS_WRITE
					 ? VERDICT_WRITE_DENIED | VERDICT_FOLDER_ONLY
					 : VERDICT_READ_DENIED;
	size_t granting = 0, denying = 0;
	uint32_t joined = 0;
	struct trace trace;

	if (!names->count)
		return explain_guard(REASON_NO_NAME);
	for (size_t i = names->count; i-- > 0;) {
		uint32_t verdict =
			path_verdict(table, table_cell(table, TABLE_PATH_START), names->items[i]);

		joined |= verdict;
		if (decide(verdict, access))
			granting = i;
		else if (verdict & denials)
			denying = i;
	}
	bool allowed = decide(joined, access);
	size_t name = allowed ? granting : denying;

	policy_trace(policy, INPUT_PATH, names->items[name], &trace);
	struct explanation explanation = allowed ? explain_grant(policy, &trace, access)
						 : explain_refusal(policy, &trace, access);
	explanation.name = name;
	explanation.open_to_client = !allowed && decide_for_client(joined, access);
	return explanation;
}

/* The outermost binding that refuses has the rule. */
struct explanation explain_nested_file(const struct policy *policy, const struct strings *names,
				       const struct strings *far_names, uint32_t access)
{
	const struct strings *in[] = {names, far_names};
	bool is_far = false;

	for (; policy->outer; policy = policy->outer) {
		bool outer_is_far =
			is_far != !!(table_cell(&policy->table, TABLE_FLAGS) & TABLE_OUTER_IS_FAR);

		if (allows(policy->outer, in[outer_is_far], in[!outer_is_far], access))
			break;
		is_far = outer_is_far;
	}
	struct explanation explanation = explain_own_rule(policy, in[is_far], access);

	explanation.name = is_far ? 0 : explanation.name;
	return explanation;
}

struct explanation explain_file(const struct policy *policy, const struct strings *names,
				uint32_t access)
{
	return explain_nested_file(policy, names, &(struct strings){0}, access);
}

struct explanation explain_host(const struct policy *policy, const char *host, uint16_t port)
{
	AUTO_FREE char *input = xformat("%s:%u", host, port);
	bool allowed = policy_host(policy, host, port) == HOST_ALLOWED;
	struct trace trace;

	while (policy->outer && policy_host(policy->outer, host, port) != HOST_ALLOWED)
		policy = policy->outer;
	policy_trace(policy, INPUT_HOST, input, &trace);
	const struct pattern *pattern =
		trace_last(&trace, allowed ? MARK_HOST_ALLOW : MARK_HOST_DENY);
	bool open_to_client = !allowed && policy_client_host(policy, host, port) == HOST_ALLOWED;
	struct explanation explanation =
		pattern ? by_rule(policy, allowed, pattern)
			: by_default(allowed,
				     open_to_client ? "this host is open to the client alone"
						    : "hosts are closed unless listed",
				     "list it in sandbox.network.allowedDomains");

	explanation.open_to_client = open_to_client;
	return explanation;
}

struct explanation explain_program(const struct policy *policy, const char *name,
				   const char *arguments)
{
	uint32_t verdict = table_verdict(policy, TABLE_PROGRAM_START, name);
	bool denied = verdict & VERDICT_PROGRAM_DENIED;
	struct trace trace = {0};

	while (verdict && policy->outer &&
	       table_verdict(policy->outer, TABLE_PROGRAM_START, name) == verdict)
		policy = policy->outer;
	if (denied) {
		policy_trace(policy, INPUT_PROGRAM, name, &trace);
	} else if (verdict & VERDICT_PROGRAM_RECORDED) {
		/* Only a star matches the byte that stands in for unknown arguments. */
		AUTO_FREE char *command = xformat(
			"%s%s%s", name, !arguments || *arguments ? " " : "", arguments ?: "\x01");

		policy_trace(policy, INPUT_COMMAND, command, &trace);
	}
	const struct pattern *pattern =
		trace_last(&trace, denied ? MARK_PROGRAM_DENY : MARK_PROGRAM_RECORD);
	return pattern ? by_rule(policy, !denied, pattern) : by_default(!denied, NULL, NULL);
}

struct explanation explain_guard(enum reason reason)
{
	static const char always[] = "no setting lifts this guard";
	static const struct {
		const char *text, *hint;
	} guards[] = {
		[REASON_KERNEL_FILESYSTEM] = {"files that steer the kernel are never writable",
					      always},
		[REASON_RAW_DEVICE] = {"disks and memory devices are never opened", always},
		[REASON_UNKNOWN_FILESYSTEM] =
			{"the filesystem was not mounted where the sandbox started",
			 "mount it outside the sandbox"},
		[REASON_NO_NAME] = {"the file has no name that rules could judge", always},
		[REASON_CHANGES_RULES] = {"the new name would fall under different rules",
					  "copy it instead, as mv does by itself"},
		[REASON_OUTSIDE] = {"processes outside the sandbox are out of reach", always},
		[REASON_CLIENT] = {"the client is out of reach of the programs that it starts",
				   always},
		[REASON_NEVER_INSIDE] = {"this operation could end the confinement", always},
		[REASON_SOCKET_KIND] = {"only plain TCP and UDP may be used", always},
		[REASON_FOREIGN_SOCKET] = {"the socket was made outside the sandbox",
					   "pass the data through a pipe"},
		[REASON_DATAGRAM] = {"UDP stays on loopback, except for DNS", always},
		[REASON_LOCAL_ADDRESS] = {"a name does not open a local or link-local address",
					  "list the address in sandbox.network.allowedDomains"},
		[REASON_INBOUND] =
			{"connections from outside the sandbox are closed",
			 "sandbox.network.allowLocalBinding admits those from this host"},
		[REASON_NO_HOST] = {"TLS and HTTP must name their host",
				    "list the address in sandbox.network.allowedDomains"},
		[REASON_UNREADABLE_HOST] = {"the host name is malformed or ambiguous", always},
		[REASON_NO_TUNNEL] = {"a proxy may only be used through CONNECT", "use https://"},
		[REASON_QUERY_RATE] = {"too many DNS queries in a short time", always},
	};

	if ((size_t)reason >= COUNT_OF(guards) || !guards[reason].text)
		return by_default(false, "a guard of the sandbox", always);
	return by_default(false, guards[reason].text, guards[reason].hint);
}
