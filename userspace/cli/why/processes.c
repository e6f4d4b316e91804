/* /proc/PID: whose process it describes, and which entries the kernel guards as it does ptrace. */
#include <limits.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/why/why.h"
#include "policy/bounds.h"
#include "policy/places.h"

#define MAX_PROC_FILE (1 << 16)
#define STACK_START_FIELD 28 /* of /proc/PID/stat */

/* A final slash spares the folder itself. */
static const char *const guarded_entries[] = {
	"/auxv",      "/cwd",   "/environ",      "/exe",   "/fd/",       "/fdinfo",  "/io",
	"/map_files", "/maps",  "/mem",          "/ns/",   "/numa_maps", "/pagemap", "/personality",
	"/root",      "/smaps", "/smaps_rollup", "/stack", "/syscall"};

struct entry {
	unsigned long pid;
	const char *rest; /* below the process's or the thread's folder; NULL for any other path */
};

/* What follows "/NUMBER", or NULL. */
static const char *after_number(const char *text, unsigned long *number)
{
	size_t digits = text && *text ? strspn(text + 1, "0123456789") : 0;

	if (!digits || (text[1 + digits] && text[1 + digits] != '/'))
		return NULL;
	*number = strtoul(text + 1, NULL, 10);
	return text + 1 + digits;
}

static struct entry entry_at(const char *path)
{
	struct entry entry = {(unsigned long)getpid(),
			      path_below(path, "/proc/self")
				      ?: path_below(path, "/proc/thread-self")};
	unsigned long thread;

	entry.rest = entry.rest ?: after_number(path_below(path, "/proc"), &entry.pid);
	if (entry.rest)
		entry.rest = after_number(path_below(entry.rest, "/task"), &thread) ?: entry.rest;
	return entry;
}

static bool read_about(unsigned long pid, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = xformat("/proc/%lu/%s", pid, name);

	return file_read(path, MAX_PROC_FILE, text) == 0 && text->size;
}

/* Asked from outside, this process stands for the sandbox's, and no other does. */
static bool is_inside(const struct inquiry *inquiry, unsigned long pid)
{
	AUTO_BUFFER groups = {0};

	if (pid == (unsigned long)getpid() || !inquiry->sandbox)
		return pid == (unsigned long)getpid();
	AUTO_FREE char *own = xformat(PARENT_CGROUP "/%s", inquiry->sandbox);
	return read_about(pid, "cgroup", &groups) && strstr(groups.data, own);
}

/* The kernel blanks the stack's address for whoever may not trace a process, and raises no event.
 */
static bool is_client(const struct inquiry *inquiry, unsigned long pid)
{
	AUTO_BUFFER status = {0};
	bool has_client = false;

	FOR_EACH(rule, &inquiry->policy->rules)
		has_client |= rule->flags & RULE_CLIENT && rule_counts(rule);
	const char *at =
		has_client && read_about(pid, "stat", &status) ? strrchr(status.data, ')') : NULL;
	for (int field = 2; at && field < STACK_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at && starts_with(at, " 0 ");
}

bool describes_own_process(const struct inquiry *inquiry, const char *path)
{
	struct entry entry = entry_at(path);

	return entry.rest && is_inside(inquiry, entry.pid);
}

enum reason process_guard(const struct inquiry *inquiry, const char *path)
{
	struct entry entry = entry_at(path);

	for (size_t i = 0; entry.rest && i < COUNT_OF(guarded_entries); i++) {
		const char *guarded = guarded_entries[i];

		if (strchr(guarded + 1, '/') ? !starts_with(entry.rest, guarded)
					     : !path_below(entry.rest, guarded))
			continue;
		if (!is_inside(inquiry, entry.pid))
			return REASON_OUTSIDE;
		return is_client(inquiry, entry.pid) ? REASON_CLIENT : REASON_NONE;
	}
	return REASON_NONE;
}

/* The path with its link in /proc/PID replaced, or NULL. Standard input and output stay open. */
static char *follow_link(const struct inquiry *inquiry, const char *path)
{
	struct entry entry = entry_at(path);
	unsigned long fd = UINT_MAX;
	char target[PATH_MAX] = "";

	if (!entry.rest || process_guard(inquiry, path))
		return NULL;
	const char *below = path_below(entry.rest, "/cwd") ?: path_below(entry.rest, "/root")
		?: path_below(entry.rest, "/exe") ?: after_number(path_below(entry.rest, "/fd"), &fd);
	if (!below || (fd <= STDERR_FILENO && !*below && entry.pid == (unsigned long)getpid()))
		return NULL;
	AUTO_FREE char *link = xstrndup(path, (size_t)(below - path));
	return readlink(link, target, sizeof(target) - 1) > 0 && *target == '/'
		       ? xformat("%s%s", target, below)
		       : NULL;
}

char *resolve_through_proc(const struct inquiry *inquiry, const char *path)
{
	AUTO_FREE char *now = xstrdup(path);

	for (int links = 0; links < MAX_LINKS; links++) {
		/* Before resolving too, which would take ".." after such a link by its spelling. */
		AUTO_FREE char *resolved = path_resolve(now);
		char *next = follow_link(inquiry, now) ?: follow_link(inquiry, resolved);

		if (!next)
			return MOVE(resolved);
		free(EXCHANGE(now, next));
	}
	return path_resolve(now);
}
