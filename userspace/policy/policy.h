/* Settings in, rules and their automaton out. Needs no privilege and no BPF. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "automaton.h"
#include "base/cleanup.h"
#include "base/json.h"
#include "binding_records.h"
#include "decide.h"

/* What the caller says of itself. Nothing in it can remove or move a managed rule. */
struct policy_request {
	char *cwd;               /* absolute, with links resolved */
	char *home;              /* $HOME, or NULL; the passwd home follows from getuid() */
	char *config_dir;        /* $CLAUDE_CONFIG_DIR, or NULL */
	char *proxy;             /* $https_proxy and its kin, or NULL */
	char *ssh_auth_sock;     /* $SSH_AUTH_SOCK, or NULL */
	bool has_client;         /* the first process is Claude Code, and its profile counts */
	char *client_program;    /* its file, or NULL */
	char *api_url;           /* $ANTHROPIC_BASE_URL, or NULL */
	struct strings settings; /* each --settings: a file, or JSON text */
	struct strings approved; /* domains approved for this sandbox alone */
	/* For a binding: the file that `settings` holds the text of. No other scope is read. */
	char *bound_to;
	cJSON *outer; /* the request of the binding around it, which must allow too, or NULL */
	bool is_far;  /* its paths are those of another mount namespace than the innermost one's */
	bool in_container;
};

/* Fills in what the environment and the working directory say. */
int policy_request_from_environment(struct policy_request *request);
/* Adds a --settings value. A pipe or /dev/fd file is read now, as nobody else can read it. */
int policy_request_add_settings(struct policy_request *request, const char *value);
cJSON *policy_request_to_json(const struct policy_request *request);
int policy_request_from_json(const cJSON *json, struct policy_request *request);
void policy_request_clear(struct policy_request *request);
#define AUTO_REQUEST __attribute__((cleanup(policy_request_clear))) struct policy_request

/* The managed file and its drop-ins. Reading fails unless each of them is usable. */
struct managed;
int managed_read(const char *folder, struct managed **out);
/* Changes whenever managed_read() might give something else. Costs a few stat calls. */
uint64_t managed_stamp(const char *folder);
void managed_free(struct managed *managed);
DEFINE_AUTO(managed)

#define HOST_TEXT_SIZE 512

#define MAX_BINDING_DEPTH 4 /* of bindings */
#define MAX_HOST_BINDINGS 64
#define MAX_SANDBOX_ONLY 32

/* A policy for the cgroups that match a pattern. `folder` and `home` may be "". */
struct binding_terms {
	char cgroup[HOST_TEXT_SIZE], settings[HOST_TEXT_SIZE];
	char folder[HOST_TEXT_SIZE], home[HOST_TEXT_SIZE];
	bool audit_mode;
};

struct host_lists {
	struct binding_terms bindings[MAX_HOST_BINDINGS];
	char sandbox_only[MAX_SANDBOX_ONLY][PROGRAM_NAME_SIZE];
	size_t binding_count, sandbox_only_count;
};

/* `source` names the JSON in messages. */
int binding_terms_read(const char *source, const cJSON *json, struct binding_terms *terms);
cJSON *binding_terms_to_json(const struct binding_terms *terms);

/* /etc/paddock/paddock.json. A missing file gives the defaults. */
struct host_config {
	bool allow_audit_mode;       /* for users other than root */
	bool allow_ssh_agent;        /* grants $SSH_AUTH_SOCK */
	uint32_t sandboxes_per_user; /* default 1024 */
	uint32_t log_megabytes, log_megabytes_per_sandbox;
	/* Where events go. Each is "" unless it is set. */
	char otlp_endpoint[HOST_TEXT_SIZE], otlp_token_file[HOST_TEXT_SIZE];
	char syslog_address[HOST_TEXT_SIZE], export_ca_file[HOST_TEXT_SIZE];
	char journal_socket[HOST_TEXT_SIZE], metrics_address[HOST_TEXT_SIZE];
};
int host_config_read(const char *path, struct host_config *config);
/* The options that are lists. host_config_read() checks them too, and leaves them out. */
int host_lists_read(const char *path, struct host_lists *lists);

struct policy;

/* What a running sandbox's policy becomes when it is built again. */
enum policy_update {
	POLICY_KEEP_FILES, /* other scopes stay as they were read; managed and `approved` are new */
	POLICY_TIGHTEN,    /* and of edits to other scopes, only what takes rights away counts */
	POLICY_REREAD,     /* the user has confirmed: all files count as they are now */
};

struct policy_inputs {
	const struct policy_request *request;
	const struct managed *managed;
	const struct host_config *host;
	const struct policy *previous; /* NULL for a new sandbox */
	enum policy_update update;     /* with `previous` only */
	/* One that this program has built before, and that may well be the result again. */
	const struct policy *likely;
	/* Moves this process to where an outer binding's paths are. May be NULL. */
	int (*enter)(const void *context, bool is_far);
	const void *context;
};

/*
 * Reads the other scopes with the caller's rights, merges them and compiles the result. If that
 * would be `likely` again, it spares the compiling and returns -EALREADY.
 */
int policy_build(const struct policy_inputs *inputs, struct policy **out);
void policy_free(struct policy *policy);
DEFINE_AUTO(policy)

/* Equal policies pack to equal bytes. Unpacking checks every bound and touches no file. */
void policy_pack(const struct policy *policy, struct buffer *out);
int policy_unpack(const void *bytes, size_t size, struct policy **out);

const struct table *policy_table(const struct policy *policy);
/* Variables that the command must not inherit. */
const struct strings *policy_hidden_variables(const struct policy *policy);
/* Files of the other scopes, present or not, whose edits should reach a running sandbox. */
const struct strings *policy_watched_files(const struct policy *policy);
/* What the user must hear at start: rules that look active and are not. One line each. */
const struct strings *policy_notices(const struct policy *policy);
/* Whether ignoreViolations keeps this refusal out of the summary. */
bool policy_mutes(const struct policy *policy, const char *command, const char *target);
/* Whether a profile expects this refusal as a matter of routine. */
bool policy_expects(const struct policy *policy, const char *target, bool by_client);
/* Whether a rule or a guard denies it, which no other name of the file can outweigh. */
bool policy_denies_write(const struct policy *policy, const char *path);

/*
 * Hosts. `host` is a lower-case name with no final dot, or an address as inet_ntop() writes it,
 * with no brackets and never v4-mapped. Port 0 stands for every port that no rule names.
 */
enum host_verdict {
	HOST_UNLISTED,
	HOST_ALLOWED,
	HOST_DENIED,
};
enum host_verdict policy_host(const struct policy *policy, const char *host, uint16_t port);
/* The same for the client's own rights, which it has beside those. */
enum host_verdict policy_client_host(const struct policy *policy, const char *host, uint16_t port);
/* The ports that rules name, each once. Returns their number. */
size_t policy_ports(const struct policy *policy, const uint16_t **ports);
/* The addresses that allow and deny rules name, each once. "localhost" is a name. */
const struct strings *policy_addresses(const struct policy *policy);
/* The proxy that the sandbox may use, or NULL. */
const char *policy_proxy(const struct policy *policy, uint16_t *port);
/* False under strictAllowlist and allowManagedDomainsOnly. */
bool policy_may_ask(const struct policy *policy);

/* The deciding rule. Its strings live as long as the policy. */
struct explanation {
	bool allowed;
	const char *rule;    /* as written; for a default or a guard, a short description */
	const char *key;     /* such as "permissions.deny"; NULL for a default */
	const char *source;  /* a file, "--settings", "base profile" or "default" */
	unsigned line;       /* 0 where there is none */
	const char *hint;    /* how to lift a guard, or NULL */
	bool open_to_client; /* though denied to the rest */
	size_t name;         /* for a file: the index of the name that decided */
	bool credential;     /* the refused file is in a credential store, or is listed as one */
};

/* `names` are all the absolute names of one file, and `access` is a set of enum access. */
struct explanation explain_file(const struct policy *policy, const struct strings *names,
				uint32_t access);
/* The same where bindings nest. `name` is 0 if one of the `far_names` decided. */
struct explanation explain_nested_file(const struct policy *policy, const struct strings *names,
				       const struct strings *far_names, uint32_t access);
struct explanation explain_host(const struct policy *policy, const char *host, uint16_t port);
/*
 * `name` is a base name and `arguments` the rest of the command, joined by spaces, or NULL if
 * unknown. `rule` is NULL if none matches; with a rule, `allowed` means "recorded only".
 */
struct explanation explain_program(const struct policy *policy, const char *name,
				   const char *arguments);
/* A refusal that no rule is behind: any reason but REASON_NONE and REASON_POLICY. */
struct explanation explain_guard(enum reason reason);
