/* staged-log FOLDER: for each line "SANDBOX OPERATION TARGET" on stdin, logs a refusal in
 * FOLDER/log. */
#include "base/text.h"
#include "support/stage.h"

static enum operation operation_named(const char *name)
{
	return equals(name, "read") ? OP_READ : equals(name, "write") ? OP_WRITE : OP_RESOLVE;
}

int main(int argc, char **argv)
{
	struct sandbox *sandbox = NULL;
	char name[16], last_name[16] = "", operation[16], target[1024];
	struct staged_report staged;
	uint32_t sandboxes = 0;

	if (argc != 2)
		return 2;
	struct stage *stage =
		stage_open(argv[1], "{\"sandbox\": {\"filesystem\": {\"denyRead\": [\"/\"]}}}");

	stage->keeper.trail->share = UINT64_MAX;
	log_set_limit(stage->keeper.trail->log, 0);
	while (scanf("%15s %15s %1023[^\n]", name, operation, target) == 3) {
		if (!sandbox || !equals(name, last_name)) {
			if (sandbox)
				stage_end(sandbox);
			sandbox = stage_sandbox(stage, ++sandboxes, false);
			memcpy(last_name, name, sizeof(name));
		}
		stage_report(&staged, operation_named(operation), target);
		stage_deliver(sandbox, &staged);
	}
	if (sandbox)
		stage_end(sandbox);
	stage_close(stage);
	return 0;
}
