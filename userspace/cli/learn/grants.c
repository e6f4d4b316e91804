#include <sys/stat.h>

#include "base/sorted.h"
#include "base/text.h"
#include "cli/learn/learn.h"
#include "policy/places.h"

#define MAX_GRANTS 1000
#define MAX_WITHHELD 20

/* Folders that many programs share, beside the home folder and all that is at the top. */
static const char *const shared_at_home[] = {"/.cache",       "/.config",      "/.local",
					     "/.local/share", "/.local/state", "/.local/bin",
					     "/bin",          "/.claude"};
static const char *const shared_elsewhere[] = {
	"/var/tmp",   "/var/lib", "/var/cache",     "/var/log", "/usr/local", "/usr/lib",
	"/usr/share", "/usr/bin", "/usr/local/bin", "/dev/shm", "/run/user"};

static bool is_shared(const struct proposal *proposal, const char *folder)
{
	return !*folder || !strchr(folder + 1, '/') || path_below(proposal->home, folder) ||
	       is_among(path_below(folder, proposal->home), shared_at_home,
			COUNT_OF(shared_at_home)) ||
	       is_among(folder, shared_elsewhere, COUNT_OF(shared_elsewhere));
}

/* A default, or a deny that closes everything so that the rest can be listed. */
static bool is_meant_to_be_lifted(struct explanation why)
{
	static const char *const broad[] = {"/", "//", "/**", "~", "~/", "~/**"};

	if (why.credential)
		return false;
	if (!why.key)
		return why.hint && starts_with(why.hint, "list it in");
	return strstr(why.key, "blockReadsOutside") ||
	       (equals(why.key, "sandbox.filesystem.denyRead") &&
		is_among(why.rule, broad, COUNT_OF(broad)));
}

/* Fails if the target cannot be read. */
static int ask(struct inquiry *inquiry, const char *operation, const char *target,
	       struct explanation *why)
{
	AUTO_QUESTION question = {0};
	char *operands[] = {(char *)operation, (char *)target};
	int err = question_read(inquiry, 2, operands, &question);

	if (!err)
		*why = question_ask(inquiry->policy, &question);
	return err;
}

/* Under a broad deny, the explanation would hide that the name is protected too. */
static bool is_write_protected(const struct policy *policy, const char *path)
{
	struct trace trace;

	policy_trace(policy, INPUT_PATH, path, &trace);
	return trace_last(&trace, MARK_WRITE_DENY);
}

static bool may_grant(struct proposal *proposal, enum grant_list list, const char *path)
{
	struct explanation why;

	return !ask(&proposal->inquiry, list == GRANTS_READ ? "read" : "write", path, &why) &&
	       (why.allowed || is_meant_to_be_lifted(why)) &&
	       (list == GRANTS_READ || !is_write_protected(proposal->inquiry.policy, path));
}

static bool covers(const struct strings *grants, const char *path)
{
	AUTO_FREE char *folder = xstrdup(path);

	while (!sorted_contain(grants, folder))
		if (!path_go_up(folder))
			return false;
	return true;
}

static void drop_below(struct strings *grants, const char *folder)
{
	size_t kept = 0;

	FOR_EACH(grant, grants) {
		if (path_below(*grant, folder))
			free(*grant);
		else
			grants->items[kept++] = *grant;
	}
	grants->count = kept;
}

static bool has_grant_in(const struct strings *grants, const char *folder)
{
	FOR_EACH(grant, grants) {
		const char *rest = path_below(*grant, folder);

		if (rest && *rest && !strchr(rest + 1, '/'))
			return true;
	}
	return false;
}

/* A file that has gone again will have another name next time: /tmp/tool.x8Ka2 gives tool.*. */
static char *with_any_ending(const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	size_t stem = *name ? 1 + strcspn(name + 1, ".-_") : 0;

	return name[stem] ? xformat("%.*s*", (int)((size_t)(name - path) + stem + 1), path)
			  : xstrdup(path);
}

/* Two names in one folder, or one that was only temporary, stand for the folder. */
static void add_path_grant(struct proposal *proposal, enum grant_list list, const char *target)
{
	struct strings *grants = &proposal->grants[list];
	AUTO_FREE char *path = xstrdup(target);
	struct stat status;

	for (;;) {
		AUTO_FREE char *folder = xstrdup(path);
		bool has_gone = list == GRANTS_WRITE && lstat(path, &status) && errno == ENOENT;

		path_go_up(folder);
		if (is_shared(proposal, folder) || !may_grant(proposal, list, folder)) {
			if (has_gone)
				free(EXCHANGE(path, with_any_ending(path)));
			break;
		}
		if (!has_gone && !has_grant_in(grants, folder))
			break;
		free(EXCHANGE(path, MOVE(folder)));
	}
	drop_below(grants, path);
	sorted_add(grants, path);
}

static void withhold(struct proposal *proposal, const char *operation, const char *target,
		     const char *reason)
{
	if (proposal->withheld.count == MAX_WITHHELD ||
	    strings_contain(&proposal->withheld_rules, reason))
		return;
	strings_add(&proposal->withheld_rules, reason);
	*PUSH(&proposal->withheld) = xformat("%s %.200s: %s", operation, target, reason);
}

/* GRANT_LISTS if no setting grants such a thing. */
static enum grant_list list_for(const char *operation, const char *target)
{
	static const char *const reads[] = {"read", "watch", "get-attributes"};
	static const char *const writes[] = {"write", "create",   "remove",        "rename",
					     "link",  "truncate", "set-attributes"};
	static const char *const connections[] = {"resolve", "connect", "request"};

	if (is_among(operation, connections, COUNT_OF(connections)))
		return GRANTS_HOST;
	if (*target != '/')
		return GRANT_LISTS;
	if (is_among(operation, reads, COUNT_OF(reads)))
		return GRANTS_READ;
	if (is_among(operation, writes, COUNT_OF(writes)))
		return GRANTS_WRITE;
	return equals(operation, "connect-unix") ? GRANTS_SOCKET : GRANT_LISTS;
}

/* A name is granted on every port, and an address on the one that was used. */
static void add_host_grant(struct strings *grants, const char *target)
{
	struct domain domain;
	const char *entry =
		domain_read(target, false, &domain) || domain.is_address ? target : domain.host;

	sorted_add(grants, entry);
}

/* Why no grant is proposed for something that the policy refuses, or NULL. */
static const char *objection(const struct proposal *proposal, enum grant_list list,
			     const char *target, struct explanation why)
{
	if (why.credential)
		return "a credential store";
	if (list == GRANTS_WRITE && is_write_protected(proposal->inquiry.policy, target))
		return "a protected name, or a write deny";
	if (!is_meant_to_be_lifted(why))
		return why.rule;
	if (list != GRANTS_HOST && strpbrk(target, "\\*?["))
		return "settings cannot spell this name";
	if (list <= GRANTS_WRITE && is_shared(proposal, target))
		return "too much lies below this folder";
	return NULL;
}

int proposal_add_event(struct proposal *proposal, const cJSON *event)
{
	static const char *const questions[] = {"read", "write", "connect", "connect"};
	const cJSON *own = cJSON_GetObjectItemCaseSensitive(event, "unmapped");
	const char *operation = json_text(own, "operation"), *target = json_text(own, "target");
	const char *rule = json_text(cJSON_GetObjectItemCaseSensitive(own, "rule"), "text");
	struct explanation why;

	if (!operation || !target || !rule || json_flag(own, "muted"))
		return 0;
	enum grant_list list = list_for(operation, target);
	if (list == GRANT_LISTS || ask(&proposal->inquiry, questions[list], target, &why)) {
		withhold(proposal, operation, target, rule);
		return 0;
	}
	struct strings *grants = &proposal->grants[list];
	if (why.allowed)
		return 0;
	const char *reason = objection(proposal, list, target, why);
	if (reason)
		withhold(proposal, operation, target, reason);
	else if (list == GRANTS_HOST)
		add_host_grant(grants, target);
	else if (list == GRANTS_SOCKET && !covers(grants, target))
		sorted_add(grants, target);
	else if (!covers(grants, target))
		add_path_grant(proposal, list, target);
	return grants->count > MAX_GRANTS
		       ? fail(-E2BIG,
			      "this would take more than %d grants; learn from less work at a time",
			      MAX_GRANTS)
		       : 0;
}

void proposal_finish(struct proposal *proposal)
{
	FOR_EACH(grant, &proposal->grants[GRANTS_WRITE])
		drop_below(&proposal->grants[GRANTS_READ], *grant);
}

void proposal_clear(struct proposal *proposal)
{
	for (size_t list = 0; list < GRANT_LISTS; list++)
		strings_clear(&proposal->grants[list]);
	inquiry_clear(&proposal->inquiry);
	strings_clear(&proposal->withheld);
	strings_clear(&proposal->withheld_rules);
}
