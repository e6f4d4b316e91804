#include "audit/ancestry.h"

#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"

#define MAX_STAT_SIZE 4096
#define REUSE_NANOSECONDS 1000000000

/* "PID (NAME) STATE PARENT ...", where the name may hold anything. Returns the parent, or 0. */
static uint32_t read_process(uint32_t pid, struct ancestor *out)
{
	AUTO_FREE char *path = xformat("/proc/%u/stat", pid);
	AUTO_BUFFER stat = {0};

	if (file_read(path, MAX_STAT_SIZE, &stat))
		return 0;
	const char *start = strchr(stat.data, '('), *end = strrchr(stat.data, ')');
	if (!start || !end || strlen(end) < strlen(") S 1"))
		return 0;
	out->pid = pid;
	snprintf(out->name, sizeof(out->name), "%.*s", (int)(end - start - 1), start + 1);
	return (uint32_t)strtoul(end + strlen(") S "), NULL, 10);
}

void ancestry_look_up(struct report *report, uint32_t last)
{
	/* A flood comes from one parent, and must not cost six files for each report. */
	static struct report known;

	if (known.actor.parent == report->actor.parent &&
	    report->time - known.time < REUSE_NANOSECONDS) {
		memcpy(report->ancestors, known.ancestors, sizeof(known.ancestors));
		return;
	}
	uint32_t pid = report->actor.parent;
	for (size_t i = 0; i < MAX_ANCESTORS && pid; i++) {
		uint32_t parent = read_process(pid, &report->ancestors[i]);

		pid = pid == last ? 0 : parent;
	}
	known = *report;
}
