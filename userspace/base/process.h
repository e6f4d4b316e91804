#pragma once

#include <stddef.h>
#include <sys/types.h>

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	size_t group_count;
};

/* Takes on the identity for good. Afterwards its owner cannot trace this process. */
int become(const struct identity *identity);

/* Becomes the user that owns nothing, if this process is root's. It can gain no privilege again. */
int become_nobody(void);

/*
 * Forks a child of the daemon, with default signals, no environment, and no descriptors but
 * 0 to 2 and those in `keep`. Returns as fork() does, with a negative errno on failure.
 */
pid_t fork_helper(const int *keep, size_t count);

/* The path of one of paddock's other programs, which all lie in one folder. NULL on failure. */
char *program_beside(const char *name);
/* What a program that only paddock starts tells a person. Returns the exit status. */
int describe_helper(const char *name, const char *argument, const char *usage);
