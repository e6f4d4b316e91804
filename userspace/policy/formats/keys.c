#include "policy/formats/keys.h"

#include <ctype.h>

#include "base/text.h"

#define PERMISSIONS "permissions."
#define SANDBOX "sandbox."
#define FILES "sandbox.filesystem."
#define NETWORK "sandbox.network."
#define CREDENTIALS "sandbox.credentials."

#define UNUSED(section, name, note)                                                                \
	{                                                                                          \
		section, name, SHAPE_UNUSED, KIND_NONE, note                                       \
	}

static const char prompts[] = "steers the agent's prompts, not the kernel";
static const char built_in[] = "only for the agent's built-in sandbox";
static const char macos[] = "only for macOS";
static const char masking[] = "only for masking, and paddock denies instead";

const struct key settings_keys[] = {
	{"", "permissions", SHAPE_SECTION, KIND_NONE, NULL},
	{"", "sandbox", SHAPE_SECTION, KIND_NONE, NULL},
	{"", "env", SHAPE_ENVIRONMENT, KIND_PROXY, NULL},
	{"", "allowManagedPermissionRulesOnly", SHAPE_SWITCH, KIND_MANAGED_RULES_ONLY, NULL},
	UNUSED("", "policyHelper", "paddock runs no policy helper and reads only the files"),

	{PERMISSIONS, "allow", SHAPE_PERMISSIONS, KIND_ALLOW_WRITE, NULL},
	{PERMISSIONS, "deny", SHAPE_PERMISSIONS, KIND_DENY_WRITE, NULL},
	{PERMISSIONS, "ask", SHAPE_LIST, KIND_NONE, prompts},
	{PERMISSIONS, "additionalDirectories", SHAPE_LIST, KIND_ALLOW_WRITE, NULL},
	{PERMISSIONS, "blockReadsOutsideWorkingDirectories", SHAPE_SWITCH, KIND_BLOCK_READS, NULL},
	UNUSED(PERMISSIONS, "blockWritesOutsideWorkingDirectories",
	       "binds the agent's edit tools only; writes are closed by default anyway"),
	UNUSED(PERMISSIONS, "defaultMode", prompts),
	UNUSED(PERMISSIONS, "disableBypassPermissionsMode", prompts),
	UNUSED(PERMISSIONS, "disableAutoMode", prompts),

	{SANDBOX, "filesystem", SHAPE_SECTION, KIND_NONE, NULL},
	{SANDBOX, "network", SHAPE_SECTION, KIND_NONE, NULL},
	{SANDBOX, "credentials", SHAPE_SECTION, KIND_NONE, NULL},
	{SANDBOX, "allowUnsandboxedCommands", SHAPE_SWITCH, KIND_UNSANDBOXED_COMMANDS, NULL},
	{SANDBOX, "ignoreViolations", SHAPE_MUTES, KIND_MUTE, NULL},
	{SANDBOX, "excludedCommands", SHAPE_LIST, KIND_NONE,
	 "nothing is exempt; grant what the command needs with allowWrite, allowedDomains or allowUnixSockets"},
	UNUSED(SANDBOX, "enabled", "paddock enforces whatever this says"),
	UNUSED(SANDBOX, "enabledPlatforms", "paddock enforces whatever this says"),
	UNUSED(SANDBOX, "failIfUnavailable", "paddock never runs a command unconfined"),
	UNUSED(SANDBOX, "autoAllowBashIfSandboxed", prompts),
	UNUSED(SANDBOX, "enableWeakerNestedSandbox", built_in),
	UNUSED(SANDBOX, "allowNestedUserNamespaces", "the rules hold in user namespaces too"),
	UNUSED(SANDBOX, "enableWeakerNetworkIsolation", macos),
	UNUSED(SANDBOX, "allowAppleEvents", macos),
	UNUSED(SANDBOX, "allowPty", macos),
	UNUSED(SANDBOX, "ripgrep", built_in),
	UNUSED(SANDBOX, "bwrapPath", built_in),
	UNUSED(SANDBOX, "socatPath", built_in),
	UNUSED(SANDBOX, "mandatoryDenySearchDepth", built_in),

	{FILES, "denyRead", SHAPE_LIST, KIND_DENY_READ, NULL},
	{FILES, "allowRead", SHAPE_LIST, KIND_ALLOW_READ, NULL},
	{FILES, "denyWrite", SHAPE_LIST, KIND_DENY_WRITE, NULL},
	{FILES, "allowWrite", SHAPE_LIST, KIND_ALLOW_WRITE, NULL},
	{FILES, "allowManagedReadPathsOnly", SHAPE_SWITCH, KIND_MANAGED_READS_ONLY, NULL},
	{FILES, "allowGitConfig", SHAPE_SWITCH, KIND_GIT_CONFIG, NULL},
	{FILES, "disabled", SHAPE_SWITCH, KIND_FILES_DISABLED, NULL},

	{NETWORK, "allowedDomains", SHAPE_LIST, KIND_ALLOW_HOST, NULL},
	{NETWORK, "deniedDomains", SHAPE_LIST, KIND_DENY_HOST, NULL},
	{NETWORK, "deniedResolvedAddresses", SHAPE_LIST, KIND_DENY_HOST, NULL},
	{NETWORK, "strictAllowlist", SHAPE_SWITCH, KIND_STRICT_ALLOWLIST, NULL},
	{NETWORK, "allowManagedDomainsOnly", SHAPE_SWITCH, KIND_MANAGED_DOMAINS_ONLY, NULL},
	{NETWORK, "allowUnixSockets", SHAPE_LIST, KIND_ALLOW_SOCKET, NULL},
	{NETWORK, "allowAllUnixSockets", SHAPE_SWITCH, KIND_ALL_SOCKETS, NULL},
	{NETWORK, "allowLocalBinding", SHAPE_SWITCH, KIND_LOCAL_BINDING, NULL},
	{NETWORK, "httpProxyPort", SHAPE_PORT, KIND_PROXY, NULL},
	UNUSED(NETWORK, "socksProxyPort", "paddock cannot check names in SOCKS; use httpProxyPort"),
	UNUSED(NETWORK, "parentProxy", "set HTTPS_PROXY instead"),
	UNUSED(NETWORK, "allowMachLookup", macos),
	UNUSED(NETWORK, "tlsTerminate", masking),

	{CREDENTIALS, "files", SHAPE_CREDENTIALS, KIND_DENY_READ, NULL},
	{CREDENTIALS, "envVars", SHAPE_CREDENTIALS, KIND_HIDE_VARIABLE, NULL},
	UNUSED(CREDENTIALS, "allowPlaintextInject", masking),
	UNUSED(CREDENTIALS, "awsPairs", masking),
	UNUSED(CREDENTIALS, "sigv4", masking),
};

const size_t settings_key_count = COUNT_OF(settings_keys);

const struct key *key_find(const char *section, const char *name)
{
	for (const struct key *key = settings_keys; key < settings_keys + settings_key_count; key++)
		if (equals(key->name, name) && equals(key->section, section))
			return key;
	return NULL;
}

/* A slip is a letter added, dropped, changed, or swapped with the next. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than `slips`
static bool within_slips(const char *a, const char *b, unsigned slips)
{
	for (;; a++, b++) {
		a += strspn(a, "_- ");
		if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			break;
	}
	if (!*a || !*b)
		return strlen(a) + strlen(b) <= slips;
	if (!slips--)
		return false;
	return within_slips(a + 1, b, slips) || within_slips(a, b + 1, slips) ||
	       within_slips(a + 1, b + 1, slips) ||
	       (a[0] == b[1] && a[1] == b[0] && within_slips(a + 2, b + 2, slips));
}

bool is_near_miss(const char *written, const char *name)
{
	size_t length = strlen(name);

	return within_slips(written, name, length < 4 ? 0 : length < 8 ? 1 : 2);
}

const struct key *key_resembling(const char *section, const char *name)
{
	static const char *const synonyms[][2] = {
		{"denied", "deny"},
		{"deniedRead", "denyRead"},
		{"deniedWrite", "denyWrite"},
		{"denyDomains", "deniedDomains"},
		{"blockedDomains", "deniedDomains"},
	};
	const struct key *misplaced = NULL;

	for (size_t i = 0; i < COUNT_OF(synonyms); i++)
		if (equals(name, synonyms[i][0]))
			name = synonyms[i][1];
	/* The dotted names that documentation uses are not keys either. */
	const char *dot = strrchr(name, '.');
	for (const struct key *key = settings_keys; key < settings_keys + settings_key_count;
	     key++) {
		if (equals(key->section, section) && is_near_miss(name, key->name))
			return key;
		if (strcasecmp(dot ? dot + 1 : name, key->name) == 0)
			misplaced = key;
	}
	return misplaced;
}
