/*
 * The boundary suite. A driver outside any sandbox sets each case up and has it tried three times:
 * with no sandbox, where it must succeed; in one, where it must fail and change nothing; and as
 * its allowed twin, in the same sandbox.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* Rows end after their last field that matters. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define MAX_WORDS 5
#define WORD_SIZE 128

/* Stands in for an errno where the kernel gives none: a dropped descriptor, a missing core dump. */
#define WITHHELD ENOMSG

/* What a case needs of the user, the filesystem and the kernel. It runs wherever all are met. */
enum need {
	ROOT = 1 << 0,
	NOT_ROOT = 1 << 1,
	TMPFS = 1 << 2, /* also for cases to which the filesystem means nothing */
	EXT4 = 1 << 3,
	BTRFS = 1 << 4,
	NOT_OVERLAY = 1 << 5,
	NOT_LOWER = 1 << 6,
	USER_XATTRS = 1 << 7,
	TMPFILES = 1 << 8,
	REFLINKS = 1 << 9,
	USERNS_HANDLES = 1 << 10,
};

/* One try at a case, as it travels from the driver to the agent. */
struct attempt {
	size_t subject, row;
	bool twin;
	char word[MAX_WORDS][WORD_SIZE];
	long number; /* the row's */
	long value;  /* from its set-up */
	void *address;
	int fd;       /* from its set-up, passed to the agent; or -1 */
	bool dropped; /* the kernel withheld that descriptor */
};

/* Runs in the agent, and returns as a system call does. Its descriptors are closed for it. */
typedef long probe_function(const struct attempt *attempt);
/* Runs in the driver, as root. */
typedef void setup_function(struct attempt *attempt);

/*
 * `refused` and `allowed` are lists of words. Those in one of the areas of settings.json are made
 * afresh for each attempt: "NAME" as a file, "NAME/" as a folder, "NAME>TARGET" as a symbolic
 * link, and of "+NAME" only the folders above it.
 */
struct row {
	const char *name;
	probe_function *probe;
	long number;
	const char *refused;
	int error;
	const char *allowed;
	unsigned needs;
	setup_function *setup;
	probe_function *twin; /* if it is not `probe` */
};

struct subject {
	const char *name;
	const struct row *rows;
	size_t count;
	unsigned needs;
	bool forks;  /* its probes change the process, so each gets a new one */
	bool shifts; /* files change during its probes, so they are not compared */
};

#define SUBJECT(subject_name, ...)                                                                 \
	const struct subject subject_name##_subject = {                                            \
		.name = #subject_name, .rows = rows, .count = COUNT_OF(rows), __VA_ARGS__}

extern const struct subject *const subjects[];
extern const size_t subject_count;

/* A step that has to work. If it does not, the case fails, whatever the errno. */
#define MUST(call) must((long)(call), #call)
long must(long result, const char *step);

/* agent.c */

struct outcome {
	int error;
	char failed_step[160];
};

struct agent {
	pid_t child; /* paddock run, or the agent itself */
	pid_t pid;
	int channel;
};

int agent_main(const char *root);
struct agent agent_start(bool confined);
struct outcome agent_try(const struct agent *agent, const struct attempt *attempt);
void agent_stop(const struct agent *agent);

/* world.c */

struct world {
	const char *root;  /* the working directory of driver and probes */
	const char *upper; /* if not NULL, files start in the lower layer of an overlay */
	const char *lower;
	const char *settings;
	const char *home;
	uid_t uid;
	gid_t gid;
	pid_t neighbour; /* the same user's process in another sandbox */
};

extern struct world world;

void world_enter(void);
void world_build(const char *words, struct attempt *attempt);
uint64_t world_fingerprint(void);
void world_clear(void);

void make_file(int folder, const char *name);
/* For set-up that makes something which the user must own. */
void act_as_user(void);
void act_as_root(void);
void become_user(void);
/* Runs at world_clear(), latest first. */
void defer(void (*undo)(const struct attempt *attempt), const struct attempt *attempt);
/* Forks a process that lives until world_clear(). Returns 0 in it. */
pid_t fork_for_attempt(void);
/* Returns the descriptor, which stays open until world_clear(). */
int hold(long fd);

/* probes.c: what several subjects use. */

/* The result lasts for the next few calls. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);
bool word_is(const struct attempt *attempt, const char *word);
int reopen(int fd, int flags);
long ioctl_32bit(int fd, unsigned request, int argument);
pid_t daemon_pid(void);
struct file_handle *handle_of(const char *path);
/* Forks, and returns only in the child. The parent ends as the child does. */
void continue_in_child(void);

/* Each acts on the first word, with the row's number as flags or mode. */
probe_function open_with, open_to_read, make_folder, make_node, remove_with, take_descriptor;
setup_function pass_file;
