#include <sys/stat.h>

#include "base/paths.h"
#include "base/sorted.h"
#include "base/text.h"
#include "cli/report/report.h"
#include "cli/why/why.h"

#define MAX_CLAIMS 2000
#define STAND_IN "paddock-probe"

struct drawing {
	struct inquiry inquiry;
	struct claims *claims;
	struct strings known; /* sorted */
};

static bool is_new(struct drawing *drawing, const struct claim *claim)
{
	AUTO_FREE char *key = xformat("%d %d %s", claim->topic, claim->of_client, claim->subject);

	return sorted_add(&drawing->known, key);
}

/* `own` is a rule for the client alone, or NULL. */
static void add_claim(struct drawing *drawing, enum topic topic, const char *target,
		      const struct rule *own)
{
	static const char *const operations[] = {"read", "write", "connect", "exec"};
	AUTO_QUESTION question = {0};
	char *operands[] = {(char *)operations[topic], (char *)target};

	if (question_read(&drawing->inquiry, 2, operands, &question))
		return;
	struct claim claim = {
		topic, topic == TOPIC_PROGRAM ? question.typed_name : question.subject, own != NULL,
		question_ask(drawing->inquiry.policy, &question), FINDING_NONE};

	if (own && !claim.why.open_to_client)
		return;
	if (own)
		claim.why = (struct explanation){
			.allowed = true, .rule = own->text, .key = own->key, .source = own->source};
	if (!is_new(drawing, &claim))
		return;
	claim.subject = xstrdup(claim.subject);
	*PUSH(drawing->claims) = claim;
}

/* One name that the pattern is likely to match. The claim is about that name in any case. */
static char *sample_of(const char *prefix, const char *glob)
{
	struct buffer sample = {0};

	buffer_format(&sample, "%s", prefix);
	for (const char *at = glob; *at; at++) {
		if (starts_with(at, "/**/"))
			at += 2;
		else if (*at == '*' && at[1] != '*')
			buffer_format(&sample, STAND_IN);
		else if (*at != '*' && *at != '\\')
			buffer_append(&sample, at, 1);
	}
	if (!sample.size)
		buffer_format(&sample, "/");
	return sample.data;
}

/* Of the long built-in lists, only what is on this host says anything about it. */
static void claim_path(struct drawing *drawing, const struct pattern *pattern)
{
	const struct rule *rule = &drawing->inquiry.policy->rules.items[pattern->rule];
	AUTO_FREE char *path = sample_of(pattern->prefix, pattern->tail);
	bool reads = rule->kind == KIND_DENY_READ || rule->kind == KIND_ALLOW_READ ||
		     rule->kind == KIND_BLOCK_READS;
	bool of_client = pattern->effect.marks & MARKS_CLIENT;
	struct stat status;

	if (!(pattern->effect.marks &
	      (MARKS_DENYING_WRITE | MARK_READ_OPEN | MARK_WRITE_GRANT | MARKS_CLIENT)) ||
	    path_below(path, OWN_TEMP_NAME))
		return;
	if (rule->scope >= SCOPE_DEFAULT && lstat(path, &status))
		return;
	if (rule->scope == SCOPE_PROFILE && !rule_restricts(rule) && !of_client)
		return;
	add_claim(drawing, reads ? TOPIC_READ : TOPIC_WRITE, path, NULL);
	if (of_client)
		add_claim(drawing, TOPIC_WRITE, path, rule);
}

static void claim_host(struct drawing *drawing, const struct rule *rule)
{
	AUTO_FREE char *host = sample_of("", equals(rule->value, "*") ? "*.invalid" : rule->value);

	add_claim(drawing, TOPIC_HOST, host, NULL);
	if (rule->flags & RULE_CLIENT)
		add_claim(drawing, TOPIC_HOST, host, rule);
}

int claims_draw(const struct policy *policy, struct claims *claims)
{
	const char *const places[] = {policy->cwd, getenv("HOME") ?: "/", "/etc", "/tmp"};
	struct drawing drawing = {.claims = claims};
	int err = inquiry_open(policy, &drawing.inquiry);

	if (err)
		return err;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		add_claim(&drawing, TOPIC_READ, places[i], NULL);
		add_claim(&drawing, TOPIC_WRITE, places[i], NULL);
	}
	add_claim(&drawing, TOPIC_HOST, "unlisted.invalid", NULL);
	add_claim(&drawing, TOPIC_HOST, "192.0.2.1", NULL);
	FOR_EACH(pattern, &policy->patterns) {
		if (claims->count >= MAX_CLAIMS)
			break;
		if (pattern->input == INPUT_PATH) {
			claim_path(&drawing, pattern);
		} else if (pattern->input == INPUT_HOST) {
			claim_host(&drawing, &policy->rules.items[pattern->rule]);
		} else if (pattern->effect.marks & MARK_PROGRAM_DENY && *pattern->prefix) {
			add_claim(&drawing, TOPIC_PROGRAM, pattern->prefix, NULL);
		}
	}
	inquiry_clear(&drawing.inquiry);
	strings_clear(&drawing.known);
	return claims->count < MAX_CLAIMS
		       ? 0
		       : fail(-E2BIG,
			      "a report holds fewer than %d claims; `paddock check` lists every rule",
			      MAX_CLAIMS);
}

void claims_clear(struct claims *claims)
{
	FOR_EACH(claim, claims)
		free(claim->subject);
	free(claims->items);
}
