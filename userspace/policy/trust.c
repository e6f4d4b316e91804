#include "policy/trust.h"

#include <sodium.h>

#include "base/file.h"
#include "base/text.h"
#include "policy/builder.h"
#include "policy/formats/strict_json.h"

#define TRUST_FORMAT 1

static char *record_path(const char *home, const char *cwd)
{
	unsigned char digest[crypto_hash_sha256_BYTES];
	char name[2 * sizeof(digest) + 1];

	crypto_hash_sha256(digest, (const unsigned char *)cwd, strlen(cwd));
	sodium_bin2hex(name, sizeof(name), digest, sizeof(digest));
	return xformat("%s/" USER_STATE_FOLDER "/trust/%s.json", home, name);
}

static char *grant_name(const struct rule *rule)
{
	return xformat("%s%s %s", rule->key, rule->flags & RULE_LITERAL ? ":literal" : "",
		       rule->text);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool may_need_trust(const struct rule *rule)
{
	return rule_from_repository(rule) && rule->kind != KIND_NONE && !rule_restricts(rule);
}

bool trust_may_be_needed(const struct policy_request *request)
{
	struct policy_request repository = {
		.cwd = request->cwd, .home = request->home, .config_dir = request->config_dir};
	AUTO(policy) *policy = xcalloc(1, sizeof(*policy));
	struct builder builder = {.inputs = &(struct policy_inputs){.request = &repository},
				  .policy = policy};
	bool needed = false;

	if (!places_find(&repository, &builder.places) && !gather_rules(&builder))
		FOR_EACH(rule, &policy->rules)
			needed |= may_need_trust(rule) && !(rule->flags & RULE_ACCEPTED);
	places_clear(&builder.places);
	return needed;
}

int trust_mark_accepted(const char *home, const char *cwd, struct rules *rules)
{
	AUTO_STRINGS grants = {0};
	AUTO_JSON *record = NULL;
	bool needed = false;

	FOR_EACH(rule, rules)
		needed |= may_need_trust(rule);
	if (!home || !needed)
		return 0;
	AUTO_FREE char *path = record_path(home, cwd);
	int err = strict_json_read(path, &record);
	if (err == -ENOENT || err == -EACCES)
		return 0;
	if (!err && json_number(record, "format") != TRUST_FORMAT)
		err = fail(-EINVAL, "%s: written by another version of paddock", path);
	if (err)
		return fail(err, "%s\nTo start afresh: paddock trust --revoke", last_error());
	json_strings(record, "grants", &grants);
	if (!grants.count)
		return 0;
	qsort(grants.items, grants.count, sizeof(char *), compare_names);
	FOR_EACH(rule, rules) {
		AUTO_FREE char *name = may_need_trust(rule) ? grant_name(rule) : NULL;

		if (name &&
		    bsearch(&name, grants.items, grants.count, sizeof(char *), compare_names))
			rule->flags |= RULE_ACCEPTED;
	}
	return 0;
}

int trust_accept(const char *home, const struct policy *policy)
{
	AUTO_FREE char *path = record_path(home, policy->cwd);
	AUTO_FREE char *folder = xstrdup(path);
	AUTO_JSON *record = cJSON_CreateObject();
	AUTO_STRINGS grants = {0};

	FOR_EACH(rule, &policy->rules)
		if (rule->flags & RULE_WIDENS)
			*PUSH(&grants) = grant_name(rule);
	cJSON_AddNumberToObject(record, "format", TRUST_FORMAT);
	json_add_text(record, "folder", policy->cwd);
	json_add_strings(record, "grants", &grants);
	AUTO_FREE char *text = json_print(record);
	path_go_up(folder);
	return folder_create(folder, 0700) ?: file_replace(path, 0600, text, strlen(text));
}

int trust_revoke(const char *home, const char *cwd)
{
	AUTO_FREE char *path = record_path(home, cwd);

	return unlink(path) ? fail_errno("cannot remove %s", path) : 0;
}
