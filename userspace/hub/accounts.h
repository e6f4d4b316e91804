/* People who may read, and hosts that may write. The database holds only hashes of secrets. */
#pragma once

#include "hub/db.h"

/* Each replaces the secret of one that exists. The caller frees the new secret. */
int user_add(struct db *db, const char *name, char **password);
int host_add(struct db *db, const char *name, char **token);
/* Adds "admin" if there is no user. Otherwise it leaves `password` alone. */
int user_add_first(struct db *db, char **password);

int user_remove(struct db *db, const char *name);
/* Its events stay. */
int host_revoke(struct db *db, const char *name);
/* Clears the alarm about its chain. The events that tell of the break stay. */
int host_accept_chain(struct db *db, const char *name);

/* These three fail with -EACCES for wrong credentials. */
int host_identify(struct db *db, const char *token, char **name);
int session_identify(struct db *db, const char *cookie, const char *key, char **user);
/*
 * A browser sends a cookie to every port of a host, and for other sites. So a session also needs
 * a key that the page keeps. Fails with -EUSERS if `address` has tried too often.
 */
int session_open(struct db *db, const char *address, const char *user, const char *password,
		 char **cookie, char **key);
int session_close(struct db *db, const char *cookie, const char *key);
