#include "policy/loopback.h"

#include "base/text.h"
#include "policy/builder.h"

bool is_localhost_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return equals(dot ? dot + 1 : name, "localhost");
}

/* Only a pattern with no wildcard in its name has that name as its prefix. */
static bool is_named_outright(const struct policy *policy, const char *host, uint16_t port)
{
	AUTO_FREE char *input = xformat("%s:%u", host, port);
	struct trace trace;

	FOR_EACH(pattern, &policy->patterns) {
		if (pattern->input != INPUT_HOST || !equals(pattern->prefix, host))
			continue;
		trace_input(&(struct patterns){pattern, 1, 1}, INPUT_HOST, input, &trace);
		if (trace.marks & MARK_HOST_ALLOW)
			return true;
	}
	return false;
}

bool policy_lists(const struct policy *policy, const char *host, uint16_t port)
{
	return policy_host(policy, host, port) == HOST_ALLOWED &&
	       (policy_host(policy, "unlisted.invalid", port) != HOST_ALLOWED ||
		is_named_outright(policy, host, port));
}

struct explanation explain_connection(const struct policy *policy, const char *host, uint16_t port)
{
	static const char *const spellings[] = {"localhost", "127.0.0.1", "::1"};
	bool is_name = is_localhost_name(host);
	struct explanation own = explain_host(policy, host, port);

	if ((!is_name && !equals(host, spellings[1]) && !equals(host, spellings[2])) ||
	    policy_host(policy, host, port) == HOST_DENIED || policy_lists(policy, host, port))
		return own;
	/* The name covers both addresses, but one address does not cover the other. */
	for (size_t i = 0; i < (is_name ? COUNT_OF(spellings) : 1); i++)
		if (policy_lists(policy, spellings[i], port))
			return explain_host(policy, spellings[i], port);
	if (!own.allowed)
		return own;
	return (struct explanation){.rule = "a wildcard does not cover this host's own services",
				    .source = "default",
				    .hint = "list it in sandbox.network.allowedDomains"};
}
