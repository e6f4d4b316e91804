#include "hub/accounts.h"

#include <sodium.h>

#include "base/text.h"
#include "hub/bounds.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_@"

static char *hex(const unsigned char *bytes, size_t size)
{
	return sodium_bin2hex(xcalloc(2 * size + 1, 1), 2 * size + 1, bytes, size);
}

static char *new_secret(void)
{
	unsigned char bytes[16];

	randombytes_buf(bytes, sizeof(bytes));
	return hex(bytes, sizeof(bytes));
}

/* Random secrets need no slow hash. */
static char *digest(const char *first, const char *second)
{
	AUTO_FREE char *secret = xformat("%s %s", first, second);
	unsigned char bytes[crypto_generichash_BYTES];

	crypto_generichash(bytes, sizeof(bytes), (unsigned char *)secret, strlen(secret), NULL, 0);
	return hex(bytes, sizeof(bytes));
}

static int check_name(const char *name)
{
	if (!*name || strlen(name) > MAX_NAME_BYTES || name[strspn(name, NAME_BYTES)])
		return fail(-EINVAL, "a name has 1 to %d letters, digits and . - _ @",
			    MAX_NAME_BYTES);
	return 0;
}

static int hash_password(char hash[crypto_pwhash_STRBYTES], const char *password)
{
	if (crypto_pwhash_str(hash, password, strlen(password), crypto_pwhash_OPSLIMIT_INTERACTIVE,
			      crypto_pwhash_MEMLIMIT_INTERACTIVE))
		return fail(-ENOMEM, "not enough memory to hash a password");
	return 0;
}

static int end_sessions(struct db *db, const char *user)
{
	return db_run(db, "DELETE FROM sessions WHERE username = ?", VALUES(TEXT(user)));
}

static int set_password(struct db *db, const char *name, char **password)
{
	char hash[crypto_pwhash_STRBYTES];

	*password = new_secret();
	return hash_password(hash, *password)
		       ?: db_run(db,
				 "INSERT INTO users (name, password) VALUES (?, ?)"
				 " ON CONFLICT (name) DO UPDATE SET password = excluded.password",
				 VALUES(TEXT(name), TEXT(hash)))
		       ?: end_sessions(db, name);
}

int user_add(struct db *db, const char *name, char **password)
{
	return check_name(name) ?: db_end(db, db_begin(db) ?: set_password(db, name, password));
}

int user_add_first(struct db *db, char **password)
{
	AUTO_JSON *someone = NULL;
	int err = db_begin(db) ?: db_row(db, &someone, "SELECT name FROM users LIMIT 1", NO_VALUES);

	return db_end(db, err || someone ? err : set_password(db, "admin", password));
}

int host_add(struct db *db, const char *name, char **token)
{
	*token = new_secret();
	AUTO_FREE char *hash = digest(*token, "");

	return check_name(name)
		       ?: db_run(db,
				 "INSERT INTO hosts (name, token) VALUES (?, ?)"
				 " ON CONFLICT (name) DO UPDATE SET token = excluded.token",
				 VALUES(TEXT(name), TEXT(hash)));
}

static int change_one(struct db *db, const char *kind, const char *sql, const char *name)
{
	AUTO_JSON *row = NULL;
	int err = db_row(db, &row, sql, VALUES(TEXT(name)));

	return err || row ? err : fail(-ENOENT, "there is no %s named \"%s\"", kind, name);
}

int user_remove(struct db *db, const char *name)
{
	const char *sql = "DELETE FROM users WHERE name = ? RETURNING name";

	return db_end(db,
		      db_begin(db) ?: change_one(db, "user", sql, name) ?: end_sessions(db, name));
}

int host_revoke(struct db *db, const char *name)
{
	return change_one(db, "host", "UPDATE hosts SET token = '' WHERE name = ? RETURNING name",
			  name);
}

int host_accept_chain(struct db *db, const char *name)
{
	const char *sql = "UPDATE hosts SET fault = '' WHERE name = ? RETURNING name";

	return db_end(db, db_begin(db) ?: change_one(db, "host", sql, name));
}

static int find_name(struct db *db, char **name, const char *sql, const struct value *values,
		     size_t count)
{
	AUTO_JSON *row = NULL;
	int err = db_row(db, &row, sql, values, count);

	if (err || !row)
		return err ?: -EACCES;
	*name = xstrdup(json_text(row, "name"));
	return 0;
}

int host_identify(struct db *db, const char *token, char **name)
{
	AUTO_FREE char *hash = digest(token, "");

	return find_name(db, name, "SELECT name FROM hosts WHERE token = ?", VALUES(TEXT(hash)));
}

int session_identify(struct db *db, const char *cookie, const char *key, char **user)
{
	AUTO_FREE char *hash = digest(cookie, key);

	return find_name(db, user,
			 "SELECT username AS name FROM sessions WHERE token = ? AND expires > ?",
			 VALUES(TEXT(hash), NUMBER(now())));
}

/* Counted before the password is checked, so that guesses sent at once all count. */
static int count_attempt(struct db *db, const char *address)
{
	AUTO_JSON *row = NULL;
	int64_t cutoff = now() - MINUTE;
	int err = db_row(
		db, &row,
		"INSERT INTO logins (address, since, attempts) VALUES (?, ?, 1)"
		" ON CONFLICT (address) DO UPDATE SET"
		" attempts = CASE WHEN logins.since > ? THEN logins.attempts + 1 ELSE 1 END,"
		" since = CASE WHEN logins.since > ? THEN logins.since ELSE excluded.since END"
		" RETURNING attempts",
		VALUES(TEXT(address), NUMBER(now()), NUMBER(cutoff), NUMBER(cutoff)));

	return err ?: json_number(row, "attempts") > LOGINS_PER_MINUTE ? -EUSERS : 0;
}

static int check_password(struct db *db, const char *user, const char *password)
{
	AUTO_FREE char *stored = NULL;
	char unused[crypto_pwhash_STRBYTES];
	int err = check_name(user) ? -EACCES
				   : find_name(db, &stored,
					       "SELECT password AS name FROM users WHERE name = ?",
					       VALUES(TEXT(user)));

	if (err == -EACCES) /* An unknown name takes as long as a wrong password. */
		return hash_password(unused, password) ?: err;
	return err ?: crypto_pwhash_str_verify(stored, password, strlen(password)) ? -EACCES : 0;
}

int session_open(struct db *db, const char *address, const char *user, const char *password,
		 char **cookie, char **key)
{
	int err = count_attempt(db, address) ?: check_password(db, user, password);

	if (err)
		return err;
	*cookie = new_secret();
	*key = new_secret();
	AUTO_FREE char *hash = digest(*cookie, *key);
	return db_run(db, "UPDATE logins SET attempts = attempts - 1 WHERE address = ?",
		      VALUES(TEXT(address)))
		       ?: db_run(db,
				 "INSERT INTO sessions (token, username, expires) VALUES (?, ?, ?)",
				 VALUES(TEXT(hash), TEXT(user), NUMBER(now() + SESSION_LIFE)));
}

int session_close(struct db *db, const char *cookie, const char *key)
{
	AUTO_FREE char *hash = digest(cookie, key);

	return db_run(db, "DELETE FROM sessions WHERE token = ?", VALUES(TEXT(hash)));
}
