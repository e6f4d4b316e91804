#include "audit/chain.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "base/text.h"

#define OPENING ",\"log\":{\"format\":"
#define ENDING "\"}}}"
#define MAX_LINK_SIZE 384
/* So many digits fit a JSON number exactly. */
#define MAX_NUMBER_DIGITS 15

static void hash_text(const char *bytes, size_t size, char text[HASH_DIGITS + 1])
{
	unsigned char hash[HASH_DIGITS / 2];

	crypto_generichash(hash, sizeof(hash), (const unsigned char *)bytes, size, NULL, 0);
	sodium_bin2hex(text, HASH_DIGITS + 1, hash, sizeof(hash));
}

int chain_prepare(void)
{
	return sodium_init() < 0 ? fail(-EIO, "cannot start libsodium") : 0;
}

void chain_start(struct link *head)
{
	unsigned char random[LOG_ID_DIGITS / 2];

	*head = (struct link){0};
	randombytes_buf(random, sizeof(random));
	sodium_bin2hex(head->log, sizeof(head->log), random, sizeof(random));
	memset(head->hash, '0', HASH_DIGITS);
}

void chain_append(struct link *head, const char *event, size_t size, struct buffer *out)
{
	size_t start = out->size;
	char text[MAX_LINK_SIZE];

	memcpy(head->previous, head->hash, sizeof(head->previous));
	int length = snprintf(text, sizeof(text),
			      OPENING "%d,\"id\":\"%s\",\"sequence\":%" PRIu64
				      ",\"previous\":\"%s\",\"hash\":\"",
			      LOG_FORMAT, head->log, ++head->sequence, head->previous);
	buffer_append(out, event, size - strlen("}}"));
	buffer_append(out, text, (size_t)length);
	hash_text(out->data + start, out->size - start, head->hash);
	buffer_append(out, head->hash, HASH_DIGITS);
	buffer_append(out, ENDING "\n", strlen(ENDING "\n"));
}

struct span {
	const char *at, *end;
};

static bool take_text(struct span *in, const char *text)
{
	size_t size = strlen(text);

	if ((size_t)(in->end - in->at) < size || memcmp(in->at, text, size) != 0)
		return false;
	in->at += size;
	return true;
}

static bool take_number(struct span *in, uint64_t *number)
{
	const char *first = in->at;

	for (*number = 0; in->at < in->end && in->at - first < MAX_NUMBER_DIGITS &&
			  *in->at >= '0' && *in->at <= '9';)
		*number = *number * 10 + (uint64_t)(*in->at++ - '0');
	return in->at > first && *first != '0';
}

static bool take_hex(struct span *in, char *text, size_t digits)
{
	if ((size_t)(in->end - in->at) < digits)
		return false;
	memcpy(text, in->at, digits);
	text[digits] = '\0';
	in->at += digits;
	return strspn(text, "0123456789abcdef") == digits;
}

int chain_parse(const char *line, size_t size, struct link *link)
{
	size_t tail = size < MAX_LINK_SIZE ? size : MAX_LINK_SIZE;
	struct span in = {memmem(line + size - tail, tail, OPENING, strlen(OPENING)), line + size};
	uint64_t format = 0;
	struct link read;
	bool opens = in.at && take_text(&in, OPENING) && take_number(&in, &format);

	if (opens && format != LOG_FORMAT)
		return fail(-EPROTO, "the record has format %" PRIu64 ", of a later release",
			    format);
	if (!opens || size > MAX_LINE_SIZE || !take_text(&in, ",\"id\":\"") ||
	    !take_hex(&in, read.log, LOG_ID_DIGITS) || !take_text(&in, "\",\"sequence\":") ||
	    !take_number(&in, &read.sequence) || !take_text(&in, ",\"previous\":\"") ||
	    !take_hex(&in, read.previous, HASH_DIGITS) || !take_text(&in, "\",\"hash\":\"") ||
	    !take_hex(&in, read.hash, HASH_DIGITS) || !take_text(&in, ENDING) || in.at != in.end)
		return fail(-EBADMSG, "the line is not a record");
	*link = read;
	return 0;
}

int chain_check(const char *line, size_t size, struct link *link)
{
	char hash[HASH_DIGITS + 1];
	int err = chain_parse(line, size, link);

	if (err)
		return err;
	hash_text(line, size - strlen(ENDING) - HASH_DIGITS, hash);
	if (!equals(hash, link->hash))
		return fail(-EILSEQ, "record %" PRIu64 " was edited", link->sequence);
	return 0;
}

bool chain_follows(const struct link *before, const struct link *after)
{
	return equals(before->log, after->log) && before->sequence + 1 == after->sequence &&
	       equals(before->hash, after->previous);
}
