/*
 * Usage: sample-log FOLDER [COUNT]
 * Adds one record of every kind to the log in FOLDER/log, or else a sandbox with COUNT refusals.
 * $LOG_BYTES limits the size of the log.
 */
#include "sandbox/binding/binding.h"
#include "support/stage.h"

static void add_every_operation(struct sandbox *sandbox)
{
	struct staged_report staged;

	for (int operation = OP_READ; operation <= OP_RESOLVE; operation++) {
		bool is_file = operation < OP_EXEC || operation == OP_GET_ATTRIBUTES;

		stage_report(&staged, operation,
			     operation > OP_SOCKET ? "unlisted.test"
			     : is_file             ? "/home/ann/app/secrets/plan.txt"
						   : NULL);
		staged.report.peer =
			(struct peer){.address = {[10] = 255, 255, 192, 0, 2, 7}, .port = 443};
		if (operation == OP_EXEC)
			stage_command(&staged, "/usr/bin/nc", "nc|");
		stage_deliver(sandbox, &staged);
	}
}

static void add_odd_ones(struct sandbox *sandbox)
{
	static const char *const paths[] = {"/home/ann/.ssh/id_ed25519",
					    "/home/ann/app/secrets/muted",
					    "/home/ann/app/secrets/\"\\\n\033[2J\xff]é"};
	struct staged_report staged;

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		stage_report(&staged, OP_READ, paths[i]);
		stage_deliver(sandbox, &staged);
	}
	stage_report(&staged, OP_RESOLVE, "_not a host");
	stage_deliver(sandbox, &staged);
	stage_command(&staged, "/usr/bin/git", "git|git|push|https://ann:SECRET@git.test/app|");
	stage_deliver(sandbox, &staged);
	stage_report(&staged, OP_READ, "/home/ann/app/.env");
	for (int i = 0; i < SHOWN_REPEATS + 57; i++)
		stage_deliver(sandbox, &staged);
	sandbox->slot->refused += sandbox->slot->lost = 3;
}

static void add_every_kind(struct stage *stage)
{
	struct trail *trail = stage->keeper.trail;

	trail_host_state(trail, "daemon-start", "the daemon started", NULL, NULL);
	struct sandbox *first = stage_sandbox(stage, 2, false);
	struct sandbox *second = stage_sandbox(stage, 3, false);
	add_every_operation(first);
	add_odd_ones(first);
	struct binding binding = {
		.container =
			cJSON_Parse("{\"id\": \"1f\", \"name\": \"dev\", \"image\": \"tiny:1\"}")};
	second->binding = &binding;
	stage_flood(second, 1);
	cJSON_Delete(MOVE(second->binding)->container);
	sandbox_report_approval(first, "example.test");
	sandbox_report_policy(first, true);
	sandbox_notice(first, "policy-error", "the last good policy stays in force: a comma");
	sandbox_notice(first, "mcp-servers-changed", "mcpServers changed during the run");
	trail_host_state(trail, "heartbeat", "the daemon is running", NULL, NULL);
	trail_host_state(trail, "settings-changed", "settings changed", NULL, "a comma");
	stage_end(first);
	stage_end(second);
	trail_host_state(trail, "daemon-stop", "the daemon stopped", NULL, NULL);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	struct stage *stage = stage_open(argv[1], STAGE_SETTINGS);
	const char *limit = getenv("LOG_BYTES");

	stage->keeper.trail->share = UINT64_MAX;
	log_set_limit(stage->keeper.trail->log, limit ? strtoull(limit, NULL, 10) : 0);
	if (argc > 2) {
		struct sandbox *sandbox = stage_sandbox(stage, 4, false);

		stage_flood(sandbox, strtoull(argv[2], NULL, 10));
		stage_end(sandbox);
	} else {
		add_every_kind(stage);
	}
	stage_close(stage);
	return 0;
}
