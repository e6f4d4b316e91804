#include "audit/mask.h"

#include <ctype.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/text.h"

#define MASK "***"
/* Stands between arguments during the scan, since an argument may hold spaces. */
#define BREAK "\x1f"
#define BLANKS " \t\n" BREAK
#define QUOTES "\"'"
#define MAX_NAME_SIZE 96
#define MIN_TOKEN_SIZE 20

/* Names are compared in lower case, with "-" for "_" and ".", and with a "-" in front. */
static const char *const secret_parts[] = {"password",   "passwd",     "passphrase",    "secret",
					   "token",      "credential", "apikey",        "accesskey",
					   "privatekey", "cookie",     "authorization", NULL};
static const char *const secret_endings[] = {"-key", "-auth", "-pass",      "-pwd",    "-pat",
					     "-sig", "-jwt",  "-signature", "-bearer", NULL};
static const char *const harmless_endings[] = {"file",    "path",   "dir",       "-stdin",
					       "-helper", "tokens", "tokenizer", "-name",
					       "-id",     "-jar",   NULL};
static const char *const token_prefixes[] = {
	"sk-",         "sk_live_", "sk_test_", "rk_live_", "ghp_",  "gho_",  "ghs_", "ghu_", "ghr_",
	"github_pat_", "glpat-",   "xoxb-",    "xoxp-",    "xoxa-", "xapp-", "AKIA", "ASIA", "AIza",
	"ya29.",       "npm_",     "pypi-",    "hf_",      "hvs.",  "eyJ",   NULL};

/* After these words, that short option takes a password. */
static const struct {
	const char *word, *option;
} password_options[] = {
	{"mysql", "-p"},   {"mysqldump", "-p"}, {"mysqladmin", "-p"}, {"mariadb", "-p"},
	{"sshpass", "-p"}, {"login", "-p"},     {"mongosh", "-p"},    {"redis-cli", "-a"},
};

struct scan {
	const char *text, *copied;
	struct buffer out;
	const char *password_option;
};

struct name {
	const char *start, *end;
	char plain[MAX_NAME_SIZE + 2];
};

static bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || is_one_of(byte, "_-.");
}

static bool name_is(const struct name *name, const char *word)
{
	return (size_t)(name->end - name->start) == strlen(word) && starts_with(name->start, word);
}

static bool ends_with_any(const char *text, const char *const *endings)
{
	for (size_t size = strlen(text); *endings; endings++)
		if (size >= strlen(*endings) && equals(text + size - strlen(*endings), *endings))
			return true;
	return false;
}

static bool names_a_secret(const struct name *name)
{
	bool found = ends_with_any(name->plain, secret_endings);

	for (const char *const *part = secret_parts; *part && !found; part++)
		found = strstr(name->plain, *part);
	return found && !ends_with_any(name->plain, harmless_endings) && !name_is(name, "PWD");
}

static bool is_token(const struct name *name)
{
	/* Real ones have a capital or a digit, which npm_config_registry lacks. */
	bool is_mixed = false;

	if (name->end - name->start < MIN_TOKEN_SIZE)
		return false;
	for (const char *at = name->start; at < name->end; at++)
		is_mixed |= isupper((unsigned char)*at) || isdigit((unsigned char)*at);
	for (const char *const *prefix = token_prefixes; *prefix && is_mixed; prefix++)
		if (starts_with(name->start, *prefix))
			return true;
	return false;
}

/* Returns where the scan goes on. */
static const char *hide(struct scan *scan, const char *start, const char *end)
{
	if (start == end)
		return end;
	buffer_append(&scan->out, scan->copied, (size_t)(start - scan->copied));
	buffer_append(&scan->out, MASK, strlen(MASK));
	return scan->copied = end;
}

/* Whether an argument starts here that is not a script, as it is after `sh -c`. */
static bool starts_plain_argument(const struct scan *scan, const char *at)
{
	if (at == scan->text || at[-1] != *BREAK)
		return false;
	const char *before = at - 1;
	while (before > scan->text && isalpha((unsigned char)before[-1]))
		before--;
	return !(before > scan->text && before[-1] == '-' && at[-2] == 'c');
}

/* Where the secret that belongs to `name` ends, if it starts at `value` with no quote. */
static const char *value_end(const struct scan *scan, const struct name *name, const char *value)
{
	const char *before = name->start > scan->text ? name->start - 1 : " ";
	bool is_header = *name->end == ':' &&
			 (strstr(name->plain, "authorization") || strstr(name->plain, "cookie"));

	if (value[-1] == *BREAK || starts_plain_argument(scan, name->start))
		return value + strcspn(value, BREAK);
	if (is_header || (is_one_of(*before, QUOTES) && *name->end != *before))
		return value + strcspn(value, QUOTES "\n" BREAK);
	return value + strcspn(value, is_one_of(*before, "?&") ? BLANKS QUOTES "&" : BLANKS);
}

static const char *hide_value(struct scan *scan, const struct name *name, const char *value)
{
	const char *quote = value + (*value == '\\');

	if (!is_one_of(*quote, QUOTES))
		return hide(scan, value, value_end(scan, name, value));
	const char *end = quote + 1;
	while (*end && *end != *BREAK && (*end != *quote || (quote == value && end[-1] == '\\')))
		end++;
	return hide(scan, quote + 1, end);
}

/* NAME=VALUE, NAME: VALUE, "NAME":"VALUE", --NAME VALUE or SOME_NAME VALUE. */
static const char *value_of(const struct name *name)
{
	const char *sign = name->end + strspn(name->end, QUOTES "\\");
	const char *next = name->end + strspn(name->end, BLANKS);
	bool takes_next = *name->start == '-' || equals(name->plain, "-bearer") ||
			  memchr(name->start, '_', (size_t)(name->end - name->start));

	if (*sign == '=')
		return sign + 1;
	if (*sign == ':')
		return sign + 1 + strspn(sign + 1, " ");
	return takes_next && next > name->end && *next != '-' ? next : NULL;
}

/* SCHEME://USER:PASSWORD@HOST. Over HTTP, a user name alone is a token. */
static const char *scan_url(struct scan *scan, const struct name *scheme)
{
	const char *user = scheme->end + strlen("://");
	const char *end = memrchr(user, '@', strcspn(user, BLANKS QUOTES "/"));
	const char *colon = end ? memchr(user, ':', (size_t)(end - user)) : NULL;

	if (end && starts_with(scheme->plain, "-http"))
		return hide(scan, user, end);
	return colon ? hide(scan, colon + 1, end) : user;
}

/* -u USER:PASSWORD, -pPASSWORD and -p PASSWORD. Returns NULL for any other name. */
static const char *scan_short_option(struct scan *scan, const struct name *name)
{
	const char *next = name->end + strspn(name->end, BLANKS "=");
	bool is_joined = starts_with(name->start, "-u") && *name->end == ':';

	if (is_joined || name_is(name, "-u") || name_is(name, "--user") ||
	    name_is(name, "--proxy-user")) {
		const char *colon = next + strcspn(next, BLANKS ":");
		bool is_user_and_group =
			colon > next && strspn(next, "0123456789") == (size_t)(colon - next);

		if (*colon != ':' || is_user_and_group || starts_with(colon, "://"))
			return NULL;
		return hide(scan, colon + 1,
			    colon + strcspn(colon, starts_plain_argument(scan, name->start)
							   ? BREAK
							   : BLANKS QUOTES));
	}
	if (!scan->password_option || !starts_with(name->start, scan->password_option))
		return NULL;
	if (!name_is(name, scan->password_option) || next == name->end)
		return hide_value(scan, name, name->start + strlen(scan->password_option));
	return *next == '-' ? NULL : hide_value(scan, name, next);
}

static const char *scan_name(struct scan *scan, const struct name *name)
{
	if (is_token(name))
		return hide(scan, name->start, name->end);
	if (starts_with(name->end, "://"))
		return scan_url(scan, name);
	if (name_is(name, "PRIVATE") && starts_with(name->end, " KEY-----")) {
		const char *key = name->end + strlen(" KEY-----");

		return hide(scan, key, key + strcspn(key, QUOTES BREAK));
	}
	for (size_t i = 0; i < COUNT_OF(password_options); i++)
		if (name_is(name, password_options[i].word))
			scan->password_option = password_options[i].option;

	const char *after = scan_short_option(scan, name);
	if (after)
		return after;
	const char *value = names_a_secret(name) ? value_of(name) : NULL;
	return value ? hide_value(scan, name, value) : name->end;
}

static void read_name(const char *at, struct name *name)
{
	size_t size = 0;

	name->start = at;
	name->plain[size++] = '-';
	for (; is_name_byte(*at); at++)
		if (size <= MAX_NAME_SIZE)
			name->plain[size++] =
				is_one_of(*at, "_.") ? '-' : (char)tolower((unsigned char)*at);
	name->plain[size] = '\0';
	name->end = at;
}

char *mask_text(const char *text)
{
	struct scan scan = {.text = text, .copied = text};
	struct name name;

	for (const char *at = text; *at;) {
		read_name(at, &name);
		at = name.end > at ? scan_name(&scan, &name) : at + 1;
	}
	buffer_append(&scan.out, scan.copied, strlen(scan.copied));
	for (char *at = scan.out.data; (at = strchr(at, *BREAK));)
		*at = ' ';
	return scan.out.data;
}

char *mask_words(char *const *words, size_t count)
{
	AUTO_BUFFER joined = {0};

	buffer_append(&joined, "", 0);
	for (size_t i = 0; i < count; i++) {
		buffer_append(&joined, BREAK, i > 0);
		buffer_append(&joined, words[i], strlen(words[i]));
	}
	return mask_text(joined.data);
}
