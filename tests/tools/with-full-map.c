/* with-full-map PIN COMMAND...: runs the command while a pinned hash map has no room left. */
#include <bpf/bpf.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/memory.h"

int main(int argc, char **argv)
{
	AUTO_CLOSE int map = argc > 2 ? bpf_obj_get(argv[1]) : -1;
	struct bpf_map_info info = {0};
	uint32_t size = sizeof(info);
	int status = 0;
	pid_t child;

	if (map < 0 || bpf_obj_get_info_by_fd(map, &info, &size))
		return 2;
	uint32_t count = info.max_entries + 1;
	AUTO_FREE char *keys = xcalloc(count, info.key_size);
	AUTO_FREE char *values = xcalloc(count, info.value_size);

	for (uint32_t i = 0; i < count; i++) {
		uint32_t unused = ~i;

		memcpy(keys + (size_t)i * info.key_size, &unused, sizeof(unused));
	}
	int filled = bpf_map_update_batch(map, keys, values, &count, NULL) == -E2BIG;
	if (!filled || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) ||
	    waitpid(child, &status, 0) < 0)
		status = W_EXITCODE(2, 0);
	return bpf_map_delete_batch(map, keys, &count, NULL) ? 2 : WEXITSTATUS(status);
}
