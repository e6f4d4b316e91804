#include "cli/report/report.h"

#include <pwd.h>
#include <stdio.h>

#include "base/sorted.h"
#include "base/text.h"
#include "cli/check/check.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reach.h"

static const char usage[] =
	"Usage: paddock report [--settings FILE|JSON]... [--profile claude-code] [--json] [--no-probes]\n"
	"Says in Markdown what an agent can read, write and reach, for this user and project, and\n"
	"which rules are managed. Each claim is tried in a real sandbox, without reading a file or\n"
	"contacting a host. Exits 1 if a probe contradicts a claim, and 2 on an error.\n"
	"With --no-probes it needs no daemon, and tries nothing.\n";

static const struct {
	const char *key, *heading;
} topics[TOPIC_COUNT] = {
	{"read", "Read"}, {"write", "Write"}, {"connect", "Reach"}, {"exec", "Run"}};

enum outcome {
	CONFIRMED,
	CONTRADICTED,
	NOT_PROBED,
};

static const char *const outcome_names[] = {"confirmed", "contradicted", "not probed"};

static enum outcome outcome_of(const struct claim *claim)
{
	if (claim->finding == FINDING_NONE)
		return NOT_PROBED;
	return claim->why.allowed == (claim->finding == FINDING_ALLOWED) ? CONFIRMED : CONTRADICTED;
}

static size_t count_outcomes(const struct claims *claims, enum outcome outcome)
{
	size_t count = 0;

	FOR_EACH(claim, claims)
		count += outcome_of(claim) == outcome;
	return count;
}

static void add_place(cJSON *json, const char *source, unsigned line)
{
	AUTO_FREE char *place = rule_place(&(struct rule){.source = source, .line = line});

	json_add_text(json, "source", place);
}

static cJSON *describe_claim(const struct strings *managed_files, const struct claim *claim)
{
	cJSON *json = cJSON_CreateObject();

	json_add_text(json, "target", claim->subject);
	cJSON_AddStringToObject(json, "who", claim->of_client ? "the client alone" : "any process");
	cJSON_AddStringToObject(json, "verdict", claim->why.allowed ? "allowed" : "denied");
	json_add_text(json, "rule", claim->why.rule);
	add_place(json, claim->why.source, claim->why.line);
	cJSON_AddBoolToObject(json, "managed", sorted_contain(managed_files, claim->why.source));
	cJSON_AddStringToObject(json, "probe", outcome_names[outcome_of(claim)]);
	return json;
}

static cJSON *describe_rule(const struct rule *rule)
{
	cJSON *json = cJSON_CreateObject();

	json_add_text(json, "key", rule->key);
	json_add_text(json, "rule", rule->text);
	add_place(json, rule->source, rule->line);
	cJSON_AddStringToObject(json, "fate", fate_names[rule->fate]);
	return json;
}

/* No probe can try these without using them. */
static bool is_other_opening(const struct rule *rule)
{
	return rule->scope < SCOPE_DEFAULT && rule_counts(rule) && !rule_restricts(rule) &&
	       (rule->kind == KIND_ALLOW_SOCKET || rule->kind == KIND_PROXY ||
		rule->kind >= KIND_FILES_DISABLED);
}

static cJSON *describe(const struct policy *policy, const struct claims *claims)
{
	const struct passwd *user = getpwuid(getuid());
	cJSON *json = cJSON_CreateObject();
	AUTO_STRINGS managed_files = {0};

	FOR_EACH(rule, &policy->rules)
		if (rule->scope == SCOPE_MANAGED)
			sorted_add(&managed_files, rule->source);
	json_add_text(json, "user", user ? user->pw_name : "unknown");
	json_add_text(json, "project", policy->cwd);
	cJSON *counts = cJSON_AddObjectToObject(json, "probes");
	for (enum outcome outcome = 0; outcome <= NOT_PROBED; outcome++)
		cJSON_AddNumberToObject(counts, outcome_names[outcome],
					(double)count_outcomes(claims, outcome));
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
		cJSON *list = cJSON_AddArrayToObject(json, topics[topic].key);

		FOR_EACH(claim, claims)
			if (claim->topic == topic)
				cJSON_AddItemToArray(list, describe_claim(&managed_files, claim));
	}
	cJSON *openings = cJSON_AddArrayToObject(json, "otherOpenings");
	cJSON *managed = cJSON_AddArrayToObject(json, "managedRules");
	FOR_EACH(rule, &policy->rules) {
		if (is_other_opening(rule))
			cJSON_AddItemToArray(openings, describe_rule(rule));
		if (rule->scope == SCOPE_MANAGED)
			cJSON_AddItemToArray(managed, describe_rule(rule));
	}
	return json;
}

/* Names come from a repository, and must not become markup or links. */
static void print_text(const char *text)
{
	for (; *text; text++)
		printf(strchr("\\`*_[]<>|&~!#@", *text) ? "\\%c" : "%c", *text);
}

/* A row for each object in the list, and a column for each member. */
static void print_table(const char *heading, const cJSON *rows)
{
	const cJSON *row, *cell;

	printf("\n## %s\n\n%s", heading, rows->child ? "|" : "None.\n");
	if (!rows->child)
		return;
	cJSON_ArrayForEach(cell, rows->child)
		printf(" %s |", cell->string);
	printf("\n|");
	cJSON_ArrayForEach(cell, rows->child)
		printf("---|");
	cJSON_ArrayForEach(row, rows) {
		printf("\n|");
		cJSON_ArrayForEach(cell, row) {
			putchar(' ');
			print_text(cJSON_GetStringValue(cell) ?: cJSON_IsTrue(cell) ? "yes" : "no");
			printf(" |");
		}
	}
	putchar('\n');
}

static void print_markdown(const cJSON *report, const struct claims *claims, bool unprobed)
{
	printf("# What an agent can do as ");
	print_text(json_text(report, "user"));
	printf(" in ");
	print_text(json_text(report, "project"));
	printf("\n\nProbes in a sandbox confirmed %zu claims and contradicted %zu. Another %zu were not\n"
	       "probed: %s.\n"
	       "A folder's verdict holds for what is below it, unless a deeper row differs. Whatever no row\n"
	       "allows cannot be written or reached, but for a private `$TMPDIR` and devices such as `/dev/null`.\n",
	       count_outcomes(claims, CONFIRMED), count_outcomes(claims, CONTRADICTED),
	       count_outcomes(claims, NOT_PROBED),
	       unprobed
		       ? "no sandbox was started"
		       : "the file is missing or closed by its mode, or only a real connection would tell");
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
		print_table(topics[topic].heading, cJSON_GetObjectItem(report, topics[topic].key));
	print_table("Other openings, not probed", cJSON_GetObjectItem(report, "otherOpenings"));
	print_table("Managed rules", cJSON_GetObjectItem(report, "managedRules"));
}

static bool may_probe(int argc, char **argv)
{
	return !is_among("--no-probes", (const char *const *)argv, (size_t)argc);
}

int command_report(int argc, char **argv)
{
	__attribute__((cleanup(claims_clear))) struct claims claims = {0};
	AUTO_REQUEST request = {0};
	AUTO_PREVIEW preview = {0};
	bool as_json = false, unprobed = false;
	/* Before root is given up, since only root can start a daemon. */
	AUTO_CLOSE int daemon =
		geteuid() == 0 && getenv("SUDO_UID") && may_probe(argc, argv) ? daemon_reach() : -1;
	int status = preview_flags(argc, argv, usage, (struct preview_flag){"json", &as_json},
				   (struct preview_flag){"no-probes", &unprobed}, &request);

	if (status >= 0)
		return status;
	if (optind < argc) {
		say("unexpected \"%s\"; see `paddock report --help`", argv[optind]);
		return EXIT_UNUSABLE;
	}
	if (preview_build(&request, &preview) || claims_draw(preview.policy, &claims))
		return preview_failed();
	daemon = daemon < 0 && !unprobed ? daemon_reach() : daemon;
	if (!unprobed && (daemon < 0 || claims_probe(daemon, &request, &claims)))
		return preview_failed();

	AUTO_JSON *report = describe(preview.policy, &claims);
	AUTO_FREE char *text = as_json ? json_print(report) : NULL;
	if (text)
		puts(text);
	else
		print_markdown(report, &claims, unprobed);
	return count_outcomes(&claims, CONTRADICTED) != 0;
}
