/*
 * The daemon's way from a report to the log, with no kernel: reports are made here as the kernel
 * would make them. It is a header so that unit tests can compile it with their sanitizers.
 */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "sandbox/loaded.h"
#include "sandbox/reporting.h"
#include "sandbox/space.h"

#define STAGE_DEVICE (8U << 20 | 1)
#define STAGE_SETTINGS                                                                             \
	"{\"permissions\": {\"deny\": [\"Read(.env)\", \"Read(secrets/**)\", \"Bash(nc *)\","      \
	" \"Bash(git push *)\"]}, \"sandbox\": {\"ignoreViolations\": {\"*\": [\"/muted\"]}}}"

struct stage {
	char *folder;
	struct keeper keeper;
	struct loaded loaded;
	struct space space;
};

struct staged_sandbox {
	struct sandbox sandbox;
	struct slot slot;
};

struct staged_report {
	struct report report;
	char text[REPORT_TEXT_SIZE];
};

static inline void stage_require(int err)
{
	if (err) {
		say("%s", last_error());
		exit(1);
	}
}

/* The log is FOLDER/log. */
static inline struct stage *stage_open(const char *folder, const char *settings)
{
	struct stage *stage = xcalloc(1, sizeof(*stage));
	AUTO_FREE char *log = xformat("%s/log", folder);
	AUTO_FREE char *counters = xformat("%s/counters", folder);
	AUTO(policy) *built = NULL;
	AUTO_BUFFER packed = {0};
	const struct policy_request request = {.cwd = "/home/ann/app",
					       .home = "/home/ann",
					       .settings = {(char **)&settings, 1, 1}};

	stage->folder = xstrdup(folder);
	stage->loaded = (struct loaded){.table = 1, .hash = "5f1c0de5a7e2b94d63a08c71e4f2d9b0"};
	stage_require(folder_create(folder, 0755));
	stage_require(trail_open(log, counters, &stage->keeper.trail));
	stage_require(mounts_parse("1 0 8:1 / / rw - ext4 /dev/sda1 rw\n", &stage->space.mounts));
	/* The daemon has a policy only as it comes from the process that built it. */
	stage_require(policy_build(&(struct policy_inputs){.request = &request}, &built));
	policy_pack(built, &packed);
	stage_require(policy_unpack(packed.data, packed.size, &stage->loaded.policy));
	return stage;
}

static inline void stage_close(struct stage *stage)
{
	trail_free(stage->keeper.trail);
	mounts_free(stage->space.mounts);
	policy_free(stage->loaded.policy);
	free(stage->folder);
	free(stage);
}

/* Its id is the number in twelve digits, and its spool is FOLDER/ID. */
static inline struct sandbox *stage_sandbox(struct stage *stage, uint32_t number, bool adopted)
{
	struct staged_sandbox *staged = xcalloc(1, sizeof(*staged));
	struct sandbox *sandbox = &staged->sandbox;

	*sandbox = (struct sandbox){.keeper = &stage->keeper,
				    .charter = {.identity.uid = 1000 + number % 2,
						.user = number % 2 ? "bob" : "ann",
						.command = "claude --resume",
						.request = "{\"cwd\": \"/home/ann/app\"}"},
				    .temp_path = "/var/lib/paddock/tmp/staged",
				    .slot = &staged->slot,
				    .space = &stage->space,
				    .loaded = &stage->loaded};
	snprintf(sandbox->id, sizeof(sandbox->id), "%012x", number);
	AUTO_FREE char *spool = xformat("%s/%s", stage->folder, sandbox->id);
	stage_require(
		recorder_open(&sandbox->recorder, stage->keeper.trail, number, spool, adopted));
	if (!adopted)
		sandbox_report_start(sandbox);
	return sandbox;
}

static inline void stage_end(struct sandbox *sandbox)
{
	sandbox_report_end(sandbox);
	recorder_close(&sandbox->recorder);
	free(sandbox);
}

static inline uint16_t stage_components(char *text, const char *path)
{
	size_t size = 0;

	for (const char *end = path + strlen(path), *slash; end > path; end = slash) {
		slash = memrchr(path, '/', (size_t)(end - path));
		size += (size_t)sprintf(text + size, "%.*s", (int)(end - slash - 1), slash + 1) + 1;
	}
	return (uint16_t)size;
}

/* By cat, under bash and claude. `target` is a path, a name or NULL. */
static inline void stage_report(struct staged_report *out, enum operation operation,
				const char *target)
{
	struct report *report = &out->report;

	*report = (struct report){.time = clock_ns(CLOCK_BOOTTIME),
				  .actor = {812, 811, 1000, "cat"},
				  .ancestors = {{811, "bash"}, {790, "claude"}},
				  .table = 1,
				  .detail_device = STAGE_DEVICE,
				  .access = operation == OP_READ ? ACCESS_READ : ACCESS_WRITE,
				  .operation = operation,
				  .reason = target ? REASON_POLICY : REASON_OUTSIDE};
	if (target && *target == '/') {
		report->device = STAGE_DEVICE;
		report->target_size = stage_components(out->text, target);
	} else if (target) {
		report->target_size = (uint16_t)sprintf(out->text, "%s", target);
	}
	report->detail_size = stage_components(out->text + report->target_size, "/usr/bin/cat");
}

/* `words` has "|" after the name that was typed, and after each argument. */
static inline void stage_command(struct staged_report *out, const char *path, const char *words)
{
	stage_report(out, OP_EXEC, path);
	out->report.flags = REPORT_ALLOWED;
	out->report.detail_size = (uint16_t)strlen(words);
	for (char *at = out->text + out->report.target_size; *words; words++)
		*at++ = *words == '|' ? '\0' : *words;
}

static inline void stage_deliver(struct sandbox *sandbox, const struct staged_report *staged)
{
	sandbox->slot->refused++;
	sandbox_report(sandbox, &staged->report, staged->text);
}

/* Each is of another file, so that none is folded. */
static inline void stage_flood(struct sandbox *sandbox, uint64_t count)
{
	struct staged_report staged;
	char path[64];

	for (uint64_t i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "/home/ann/app/secrets/%llu.txt",
			 (unsigned long long)i);
		stage_report(&staged, OP_READ, path);
		stage_deliver(sandbox, &staged);
	}
}
