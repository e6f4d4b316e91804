#include "policy/glob.h"

#include "base/cleanup.h"
#include "base/text.h"

/* Words of a byte_set: UTF-8 continuation bytes, then the bytes that lead a character. */
enum {
	CONTINUATION_WORD = 4,
	LEAD_WORD = 6,
};

static uint8_t take_byte(const char **at)
{
	if (**at == '\\' && (*at)[1])
		++*at;
	return (uint8_t) * (*at)++;
}

static struct byte_set take_set(const char **at, char closer)
{
	struct byte_set set = {0};
	bool negated = **at == '^';

	for (*at += negated; **at && **at != closer;) {
		uint8_t first = take_byte(at), last = first;

		if (**at == '-' && (*at)[1] && (*at)[1] != closer) {
			++*at;
			last = take_byte(at);
		}
		for (unsigned byte = first; byte <= last; byte++)
			byte_set_add(&set, (uint8_t)byte);
	}
	*at += **at == closer;
	/* A set works on bytes, so one letter beyond ASCII stands for them all. */
	bool wide = negated || set.words[LEAD_WORD] || set.words[LEAD_WORD + 1];
	for (size_t i = 0; i < COUNT_OF(set.words); i++) {
		if (i >= CONTINUATION_WORD)
			set.words[i] = wide ? ~0U : 0;
		else if (negated)
			set.words[i] = ~set.words[i];
	}
	return set;
}

static struct byte_set set_of(const char *members)
{
	return take_set(&members, '}');
}

static void add_character(struct tokens *tokens, struct byte_set set)
{
	struct token rest = {.type = TOKEN_MANY};

	set.words['/' / 32] &= ~(1U << '/' % 32);
	for (size_t i = CONTINUATION_WORD; i < LEAD_WORD; i++)
		rest.set.words[i] = EXCHANGE(set.words[i], 0);
	*PUSH(tokens) = (struct token){.type = TOKEN_ONE, .set = set};
	if (rest.set.words[CONTINUATION_WORD])
		*PUSH(tokens) = rest;
}

void glob_tokens(const char *glob, struct tokens *tokens)
{
	tokens->count = 0;
	for (const char *at = glob; *at;) {
		size_t stars = strspn(at, "*");

		if (stars > 1 && at > glob && at[-1] == '/' && at[stars] == '/') {
			PUSH(tokens)->type = TOKEN_FOLDERS;
			at += stars + 1;
		} else if (stars) {
			*PUSH(tokens) =
				(struct token){TOKEN_MANY, 0, set_of(stars > 1 ? "^" : "^/")};
			at += stars;
		} else if (*at == '{') {
			at++;
			*PUSH(tokens) = (struct token){TOKEN_MANY, 0, take_set(&at, '}')};
		} else if (*at == '[' || *at == '?') {
			add_character(tokens, *at++ == '?' ? set_of("^") : take_set(&at, ']'));
		} else {
			PUSH(tokens)->byte = take_byte(&at);
		}
	}
}

static bool token_takes(const struct token *token, char byte)
{
	return token->type == TOKEN_BYTE ? token->byte == (uint8_t)byte
					 : byte_set_has(&token->set, (uint8_t)byte);
}

/* Moves every match in `ends` past one more token. Returns whether any is left. */
static bool advance(const struct token *token, const char *text, size_t length, bool *ends)
{
	bool any = false;

	if (token->type == TOKEN_BYTE || token->type == TOKEN_ONE) {
		for (size_t n = length; n > 0; n--)
			any |= ends[n] = ends[n - 1] && token_takes(token, text[n - 1]);
		ends[0] = false;
		return any;
	}
	for (size_t n = 1; n <= length; n++) {
		any |= ends[n - 1];
		ends[n] |= token->type == TOKEN_FOLDERS
				   ? any && text[n - 1] == '/'
				   : ends[n - 1] && token_takes(token, text[n - 1]);
	}
	return true;
}

void glob_match_ends(const char *glob, const char *text, size_t length, bool *ends)
{
	struct tokens tokens = {0};

	glob_tokens(glob, &tokens);
	memset(ends, 0, length + 1);
	ends[0] = true;
	FOR_EACH(token, &tokens)
		if (!advance(token, text, length, ends))
			break;
	free(tokens.items);
}

bool glob_matches(const char *glob, const char *text)
{
	size_t length = strlen(text);
	AUTO_FREE bool *ends = xcalloc(length + 1, sizeof(bool));

	glob_match_ends(glob, text, length, ends);
	return ends[length];
}

void glob_append_literal(struct buffer *glob, const char *bytes, size_t length)
{
	buffer_append(glob, "", 0);
	for (size_t i = 0; i < length; i++) {
		if (strchr("\\*?[{", bytes[i]))
			buffer_append(glob, "\\", 1);
		buffer_append(glob, &bytes[i], 1);
	}
}
