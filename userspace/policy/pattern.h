/*
 * What rules are reduced to, and what they mean together.
 *
 * A path is judged from the root down. At each name, the patterns that match the path so far
 * leave marks, and the marks change a standing that everything below inherits. So the deeper
 * entry wins, and a state of the automaton needs to remember only the standing.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

enum mark {
	MARK_READ_DENY = 1 << 0,
	MARK_READ_OPEN = 1 << 1,  /* loses against a deny of the same path */
	MARK_READ_NAMED = 1 << 2, /* wins against it */
	MARK_FINAL_DENY = 1 << 3, /* a managed read deny, which only MARK_FINAL_OPEN reopens */
	MARK_FINAL_OPEN = 1 << 4,
	MARK_FINAL_NAMED = 1 << 5,
	MARK_STORE_DENY = 1 << 6, /* a credential store, which only MARK_STORE_OPEN reopens */
	MARK_STORE_OPEN = 1 << 7,
	MARK_WRITE_GRANT = 1 << 8,
	MARK_WRITE_DENY = 1 << 9,
	MARK_WRITE_RESET = 1 << 10, /* outlives write denies of the folders above */
	MARK_GUARD_READ = 1 << 11,
	MARK_GUARD_WRITE = 1 << 12,
	MARK_UNGUARD = 1 << 13,
	MARK_ROOT = 1 << 14, /* the denies here are of "/", and only withhold */
	MARK_DEVICE = 1 << 15,
	MARK_DEVICE_GRANT = 1 << 16, /* devices open wherever writing is allowed */
	MARK_SHARED = 1 << 17,       /* a folder that lists, and holds other programs' things */
	MARK_SOCKET = 1 << 18,
	MARK_SOCKET_DENY = 1 << 19,
	/* Nothing inherits these. */
	MARK_FOLDER_ONLY = 1 << 20,
	MARK_HOST_ALLOW = 1 << 21,
	MARK_HOST_DENY = 1 << 22,
	MARK_PROGRAM_DENY = 1 << 23,
	MARK_PROGRAM_RECORD = 1 << 24,
	MARK_LISTED = 1 << 25,    /* the folder itself can be opened */
	MARK_OWN_FILES = 1 << 26, /* see VERDICT_OWN_FILES */
	/* These are inherited again. */
	MARK_PLACEHOLDERS = 1 << 27,
	MARK_CLIENT = 1 << 28,       /* open to the client, unless the administrator denies it */
	MARK_CLIENT_FINAL = 1 << 29, /* even then: no user chose this place or host */
	MARK_MANAGED_DENY = 1 << 30, /* of writing or of a host, where there is a client */
};

#define MARK_COUNT 31
#define MARKS_CLIENT (MARK_CLIENT | MARK_CLIENT_FINAL)
/* Beside MARK_HOST_DENY, which never meets a program's marks: see VERDICT_HOST_NAMED. */
#define MARK_HOST_NAMED MARK_PROGRAM_RECORD
#define MARKS_NAMED (MARK_READ_NAMED | MARK_FINAL_NAMED)
#define MARKS_DENYING_READ (MARK_READ_DENY | MARK_FINAL_DENY | MARK_STORE_DENY)
#define MARKS_DENYING_WRITE (MARKS_DENYING_READ | MARK_WRITE_DENY | MARK_GUARD_WRITE)
#define MARKS_DENYING (MARKS_DENYING_WRITE | MARK_SOCKET_DENY)

/* Verdicts that only userspace reads. */
#define VERDICT_HOST_DENIED (1U << 31)
#define VERDICT_HOST_NAMED (1U << 30) /* denied by more than "*", so for the client too */

/* The other bits go to negated rules, such as Read(!x). */
#define EXEMPT_ESSENTIAL 1U

struct effect {
	uint32_t marks;
	/* The marks do not count where another match `exempts` one of the `exempt_by` bits. */
	uint32_t exempt_by, exempts;
};

enum input {
	INPUT_PATH,
	INPUT_HOST,
	INPUT_PROGRAM,
	INPUT_COMMAND, /* a program and its arguments, which only userspace matches */
};

#define AUTOMATON_INPUTS 3

struct pattern {
	uint32_t rule; /* an index */
	enum input input;
	struct effect effect;
	const char *prefix; /* plain bytes; for a path, whole names, and "" is the root */
	const char *tail;   /* a glob for the rest */
};

struct patterns {
	struct pattern *items;
	size_t count, capacity;
};

/* A wildcard that opens reading stops at a deny that it meets on its way down. */
static inline bool pattern_stops_at_denies(const struct pattern *pattern)
{
	return pattern->effect.marks & (MARK_READ_OPEN | MARK_STORE_OPEN);
}

/* The folders that lead to a denied path must stay folders. */
static inline bool pattern_pins_ancestors(const struct pattern *pattern)
{
	return pattern->effect.marks & MARKS_DENYING_WRITE;
}

static inline uint32_t effect_marks(const struct effect *effect, uint32_t exemptions)
{
	return effect->exempt_by & exemptions ? 0 : effect->marks;
}

/* The standing below a path with these marks. The standing above the root is 0. */
uint32_t standing_after(uint32_t standing, uint32_t marks);
/* Whether no further deny could change a verdict below. */
bool standing_is_closed(uint32_t standing);
/* A set of enum verdict, given the standing above an input and the marks on it. */
uint32_t standing_verdict(uint32_t standing, uint32_t marks);
/* The mark to blame if the same input refuses `access`, or 0 if nothing granted it. */
uint32_t standing_obstacle(uint32_t standing, uint32_t marks, uint32_t access);

/* One input judged pattern by pattern, which tells who decided. */
struct trace {
	uint32_t standing, marks;               /* as standing_verdict() takes them */
	const struct pattern *last[MARK_COUNT]; /* the deepest pattern to leave each mark */
};

void trace_input(const struct patterns *patterns, enum input input, const char *text,
		 struct trace *trace);

static inline const struct pattern *trace_last(const struct trace *trace, uint32_t mark)
{
	return mark ? trace->last[__builtin_ctz(mark)] : NULL;
}
