/* Notes on rules that do less, or more, than they seem to, and the notices for `run`. */
#include "base/text.h"
#include "policy/builder.h"

#define MAX_WARNING_NOTICES 5
/* Reached only where thousands of patterns have no plain text to tell them apart. */
#define MAX_COMPARISONS 5000000

static const char *danger_of_socket(const char *path)
{
	static const char *const engines[] = {"docker.sock", "containerd.sock", "podman.sock",
					      "crio.sock", "libvirt-sock"};

	for (size_t i = 0; i < COUNT_OF(engines); i++)
		if (equals(basename(path), engines[i]))
			return "DANGER: whoever reaches this socket can start anything on the host, outside the sandbox";
	if (equals(path, "/") || equals(path, "/run") || equals(path, "/var/run"))
		return "DANGER: covers sockets such as docker.sock and D-Bus, which can start anything outside the sandbox";
	return NULL;
}

/* Text copied from a web page brings these along, and then matches nothing. */
static bool has_unseen_character(const char *text)
{
	static const char *const unseen[] = {"\t",     "\n",     "\r",    "\u00a0",
					     "\u200b", "\u202f", "\ufeff"};

	for (size_t i = 0; i < COUNT_OF(unseen); i++)
		if (strstr(text, unseen[i]))
			return true;
	return false;
}

static void remark_on(const struct builder *builder, struct rule *rule)
{
	if (rule->kind == KIND_ALLOW_SOCKET)
		rule->warning = danger_of_socket(rule->value) ?: rule->warning;
	if (!rule_counts(rule))
		return;
	if (!kind_is_switch(rule->kind) && has_unseen_character(rule->value))
		rule->warning =
			"holds an invisible character, such as a no-break space; type it again";
	if (rule->flags & RULE_MASK)
		rule->note = "mask is treated as deny";
	else if (rule->kind == KIND_DENY_WRITE && starts_with(rule->text, "Write("))
		rule->note = "Claude Code itself ignores Write(path); Edit(path) binds both";
	else if (rule->flags & RULE_PERMISSION && rule->scope != SCOPE_MANAGED &&
		 builder->switches[KIND_MANAGED_RULES_ONLY] && !rule->note)
		rule->note =
			"Claude Code drops it under allowManagedPermissionRulesOnly; paddock drops no deny";
	else if (rule->kind == KIND_MUTE)
		rule->note = "mutes the summary, never the audit record";
	else if (rule->kind == KIND_ALL_SOCKETS && rule->flags & RULE_ON)
		rule->warning = danger_of_socket("/");
	else if (rule->kind == KIND_FILES_DISABLED && rule->flags & RULE_ON)
		rule->warning = "no path rule holds, and credential stores are open";
	else if (rule->kind == KIND_UNSANDBOXED_COMMANDS && rule->flags & RULE_ON)
		rule_settle(
			rule, FATE_NOT_APPLICABLE,
			"nothing is exempt; grant what a command needs with allowWrite, allowedDomains or allowUnixSockets");
	else if (rule->kind == KIND_UNSANDBOXED_COMMANDS && rule->scope <= SCOPE_FLAG)
		rule->note = "also keeps repositories from granting anything";
}

/* The pattern that leaves nothing of a rule's only pattern, or NULL. */
static const struct pattern *overriding(const struct policy *policy, const struct pattern *pattern,
					size_t *tried)
{
	const struct rule *rule = &policy->rules.items[pattern->rule];
	uint32_t access = rule->kind == KIND_ALLOW_WRITE    ? ACCESS_WRITE
			  : rule->kind == KIND_ALLOW_SOCKET ? ACCESS_SOCKET
							    : ACCESS_READ;
	struct trace trace;

	if (rule->kind == KIND_ALLOW_HOST && *pattern->prefix) {
		AUTO_FREE char *host = xformat("%s%s", pattern->prefix,
					       strchr(pattern->tail, '{') ? ":0" : pattern->tail);

		*tried += policy_trace(policy, INPUT_HOST, host, &trace);
		return trace_last(&trace, MARK_HOST_DENY);
	}
	if (pattern->input != INPUT_PATH || *pattern->tail || rule->flags & RULE_NEGATION ||
	    rule->kind == KIND_DENY_WRITE || kind_is_switch(rule->kind))
		return NULL;
	*tried += policy_trace(policy, INPUT_PATH, pattern->prefix, &trace);
	bool allowed = decide(standing_verdict(trace.standing, trace.marks), access);
	if (rule->kind == KIND_DENY_READ)
		return allowed ? trace_last(&trace, MARK_READ_NAMED) : NULL;
	return allowed ? NULL
		       : trace_last(&trace, standing_obstacle(trace.standing, trace.marks, access));
}

/* Changes what `check` says, and nothing that is enforced. */
static void find_overridden(struct builder *builder)
{
	struct policy *policy = builder->policy;
	size_t tried = 0;
	bool reopens = false;

	FOR_EACH(rule, &policy->rules)
		reopens |= rule->kind == KIND_ALLOW_READ && rule->scope < SCOPE_DEFAULT;
	for (size_t i = 0; i < policy->patterns.count && tried < MAX_COMPARISONS; i++) {
		const struct pattern *pattern = &policy->patterns.items[i];
		struct rule *rule = &policy->rules.items[pattern->rule];

		if (rule->scope == SCOPE_PROFILE || (i && pattern[-1].rule == pattern->rule) ||
		    (rule_restricts(rule) &&
		     (!reopens || rule->kind != KIND_DENY_READ || !rule->key)))
			continue;
		const struct pattern *winner = overriding(policy, pattern, &tried);
		if (winner)
			override_rule(builder, rule, winner->rule + 1);
	}
}

static void add_notices(struct policy *policy)
{
	size_t warnings = 0, untrusted = 0, excluded = 0;

	FOR_EACH(rule, &policy->rules) {
		untrusted += rule->fate == FATE_UNTRUSTED;
		excluded += rule->key && equals(rule->key, "sandbox.excludedCommands");
		if (!rule->warning || rule->fate == FATE_UNTRUSTED ||
		    rule->fate == FATE_OVERRIDDEN || ++warnings > MAX_WARNING_NOTICES)
			continue;
		AUTO_FREE char *place = rule_place(rule);
		bool keyed = kind_is_switch(rule->kind) || (rule->kind == KIND_NONE && rule->key);
		AUTO_FREE char *notice =
			xformat("%s: %s%s%.100s: %s", place, keyed ? rule->key : "",
				keyed ? " " : "", rule->text, rule->warning);

		*PUSH(&policy->notices) = text_escape(notice);
	}
	if (warnings > MAX_WARNING_NOTICES)
		*PUSH(&policy->notices) = xformat("%zu more like these; see paddock check",
						  warnings - MAX_WARNING_NOTICES);
	if (excluded)
		strings_add(&policy->notices,
			    "sandbox.excludedCommands exempts nothing here; see paddock check");
	if (untrusted)
		*PUSH(&policy->notices) = xformat(
			"%zu of this repository's grants %s left out until you run paddock trust",
			untrusted, untrusted == 1 ? "is" : "are");
}

void add_remarks(struct builder *builder)
{
	policy_index(builder->policy);
	find_overridden(builder);
	FOR_EACH(rule, &builder->policy->rules)
		if (rule->scope < SCOPE_DEFAULT)
			remark_on(builder, rule);
	add_notices(builder->policy);
}
