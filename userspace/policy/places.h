/* Where things are for one request: homes, git's folders, and the targets of links. */
#pragma once

#include "policy/policy.h"

struct places {
	const char *cwd;
	char *home;         /* $HOME, or else the passwd home; NULL if there is neither */
	char *passwd_home;  /* or NULL */
	char *config;       /* the folder of the user's settings, or NULL */
	bool cwd_is_broad;  /* a home folder, or above one */
	char *git_top;      /* the top of the checkout that holds `cwd`, or NULL */
	char *git_folder;   /* shared by all its worktrees; NULL unless it checks out */
	char *git_pointee;  /* what a .git file names, whether or not it checks out */
	char *local_folder; /* holds .claude/settings.local.json */
};

int places_find(const struct policy_request *request, struct places *places);
void places_clear(struct places *places);

/* NULL if the user has no entry. */
char *passwd_home(void);
/* Cuts off the last name. Returns false for "", the root. */
bool path_go_up(char *path);

struct hop {
	char *link;     /* with no links above it */
	char *spelling; /* the link, then the rest of the path */
};

struct route {
	ARRAY(struct hop) hops;
	char *target;
};

/* Spares system calls between paths that begin alike. */
struct link_cache {
	struct buffer plain;   /* a path that has no links */
	struct buffer missing; /* one that does not exist */
};

/* Follows the links in an absolute path as far as it exists. The root is "". */
void route_find(const char *path, struct link_cache *cache, struct route *route);
void route_clear(struct route *route);
#define AUTO_ROUTE __attribute__((cleanup(route_clear))) struct route
void link_cache_clear(struct link_cache *cache);
/* The target alone. The root is "/". */
char *path_resolve(const char *path);
