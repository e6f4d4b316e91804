/* The inside of a policy: every entry of every source, and what became of it. */
#pragma once

#include "policy/pattern.h"
#include "policy/policy.h"
#include "policy/shortlist.h"

/* Best rank first. */
enum scope {
	SCOPE_MANAGED,
	SCOPE_FLAG,
	SCOPE_LOCAL,
	SCOPE_PROJECT,
	SCOPE_USER,
	SCOPE_SESSION, /* approvals, the environment and the host configuration */
	SCOPE_DEFAULT,
	SCOPE_PROFILE,
	SCOPE_COUNT,
};

extern const char *const scope_names[SCOPE_COUNT];

enum kind {
	KIND_NONE, /* has no effect; the note says why */
	KIND_DENY_READ,
	KIND_ALLOW_READ,
	KIND_DENY_WRITE,
	KIND_ALLOW_WRITE,
	KIND_DENY_HOST,
	KIND_ALLOW_HOST,
	KIND_DENY_SOCKET,
	KIND_ALLOW_SOCKET,
	KIND_DENY_PROGRAM,
	KIND_HIDE_VARIABLE,
	KIND_MUTE,
	KIND_PROXY,
	KIND_PROTECT,
	KIND_PROFILE_DATA,
	KIND_RUNTIME_FILE, /* stands for a sandbox-runtime file as a whole */
	/* Switches that restrict when they are on. */
	KIND_MANAGED_RULES_ONLY,
	KIND_MANAGED_READS_ONLY,
	KIND_MANAGED_DOMAINS_ONLY,
	KIND_STRICT_ALLOWLIST,
	KIND_BLOCK_READS,
	/* Switches that grant. */
	KIND_UNSANDBOXED_COMMANDS,
	KIND_FILES_DISABLED,
	KIND_GIT_CONFIG,
	KIND_ALL_SOCKETS,
	KIND_LOCAL_BINDING,
	KIND_COUNT,
};

enum fate {
	FATE_ENFORCED,
	FATE_RECORDED,
	FATE_OVERRIDDEN,
	FATE_UNTRUSTED, /* a repository's grant that the user has not accepted */
	FATE_NOT_APPLICABLE,
	FATE_COUNT,
};

enum rule_flag {
	RULE_ON = 1 << 0,         /* a switch's value */
	RULE_PERMISSION = 1 << 1, /* written as Tool(value) */
	RULE_CREDENTIAL = 1 << 2,
	RULE_MASK = 1 << 3,
	RULE_LITERAL = 1 << 4,  /* a path with no wildcards */
	RULE_NEGATION = 1 << 5, /* Read(!x) */
	RULE_ACCEPTED = 1 << 6, /* the user trusts this grant of a repository */
	RULE_WIDENS = 1 << 7,   /* it counts only if so */
	RULE_SCALAR = 1 << 8,   /* the whole value of its key, not an entry of a list */
	RULE_CLIENT = 1 << 9,   /* for the first process alone */
};

struct rule {
	enum kind kind;
	enum scope scope;
	enum fate fate;
	uint32_t flags, line;
	const char *source, *key;
	const char *text;    /* as written */
	const char *value;   /* the path, host, command or name within `text` */
	const char *note;    /* the reason for its fate, or NULL */
	const char *warning; /* a likely mistake, or NULL */
	const char *hint;    /* how to lift it, or NULL */
};

struct rules {
	struct rule *items;
	size_t count, capacity;
	struct strings pool; /* owns the text of the rules and of their patterns */
};

struct managed {
	struct rules rules;
};

struct policy {
	struct rules rules; /* in order of rank */
	struct patterns patterns;
	struct shortlister *shortlister; /* NULL for few patterns */
	ARRAY(struct rule) mutes;        /* copies, since every event is compared with these */
	struct table table;
	struct strings hidden_variables, watched_files, notices, addresses;
	ARRAY(uint16_t) ports;
	const char *cwd, *proxy;
	uint16_t proxy_port;
	bool may_ask;
	struct policy *outer; /* if set, `table` allows only what that allows too */
};

/* Hands `text` to the pool. */
const char *rules_keep(struct rules *rules, char *text);
/* Copies the rule and its text. The result is valid until the next call. */
struct rule *rules_add(struct rules *rules, const struct rule *rule);
void rules_clear(struct rules *rules);
#define AUTO_RULES __attribute__((cleanup(rules_clear))) struct rules

/* Compares all but the table, which follows from the rest. False for nested policies. */
bool policy_rules_equal(const struct policy *a, const struct policy *b);

/* Whether taking the rule away could give a sandbox more. */
bool rule_restricts(const struct rule *rule);
/* "FILE:LINE", or the source alone. */
char *rule_place(const struct rule *rule);

/* Once its rules and patterns are complete. */
void policy_index(struct policy *policy);

/* Returns how many patterns that took. */
static inline size_t policy_trace(const struct policy *policy, enum input input, const char *text,
				  struct trace *trace)
{
	return trace_shortlisted(policy->shortlister, &policy->patterns, input, text, trace);
}

static inline bool kind_is_switch(enum kind kind)
{
	return kind >= KIND_MANAGED_RULES_ONLY;
}

static inline bool rule_counts(const struct rule *rule)
{
	return rule->fate <= FATE_RECORDED;
}

static inline bool rule_from_repository(const struct rule *rule)
{
	return rule->scope == SCOPE_LOCAL || rule->scope == SCOPE_PROJECT;
}

static inline void rule_settle(struct rule *rule, enum fate fate, const char *note)
{
	rule->fate = fate;
	rule->note = note;
}
