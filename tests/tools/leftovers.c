/* Prints whatever the host holds for sandboxes: nothing, once they have all ended. */
#include <bpf/bpf.h>
#include <glob.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/loaded.h"

#define PINNED_MAPS "/sys/fs/bpf/paddock/v1/maps/"

static void list(const char *pattern, void (*visit)(const char *path))
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		visit(found.gl_pathv[i]);
	globfree(&found);
}

static void print_path(const char *path)
{
	puts(path);
}

static void print_entries(const char *pin)
{
	AUTO_CLOSE int map = bpf_obj_get(pin);
	struct bpf_map_info info = {0};
	uint32_t size = sizeof(info), count = 0;
	bool is_slots = equals(basename(pin), "sandboxes");

	if (map < 0 || bpf_obj_get_info_by_fd(map, &info, &size)) {
		printf("%s cannot be read\n", pin);
		return;
	}
	/* Other arrays have a fixed size, and unmounts are the host's. */
	if ((info.type == BPF_MAP_TYPE_ARRAY && !is_slots) || equals(basename(pin), "unmounts") ||
	    info.type == BPF_MAP_TYPE_ARRAY_OF_MAPS)
		return;
	AUTO_FREE char *key = xcalloc(1, info.key_size);
	AUTO_FREE void *value = xcalloc(1024, info.value_size);
	for (char *after = NULL; bpf_map_get_next_key(map, after, key) == 0; after = key)
		count += bpf_map_lookup_elem(map, key, value) == 0 &&
			 (!is_slots || ((struct slot *)value)->cgroup);
	if (count)
		printf("%s has %u entries\n", basename(pin), count);
}

/* By name, since Linux 6.1 takes some 20 ms for each look-up in a map of maps. */
static size_t count_tables(void)
{
	size_t count = 0;

	for (uint32_t id = 0; bpf_map_get_next_id(id, &id) == 0;) {
		AUTO_CLOSE int map = bpf_map_get_fd_by_id(id);
		struct bpf_map_info info = {0};
		uint32_t size = sizeof(info);

		count += bpf_obj_get_info_by_fd(map, &info, &size) == 0 &&
			 equals(info.name, "paddock_table");
	}
	return count;
}

/* A running daemon keeps a few as spares, each with its file. */
static void print_policies(void)
{
	AUTO_STRINGS files = {0};
	size_t tables = count_tables();

	(void)folder_list(POLICY_FOLDER, &files);
	if (tables != files.count ||
	    tables > (access(CONTROL_SOCKET, F_OK) ? 0 : MAX_SPARE_POLICIES))
		printf("%zu tables, and %zu files of policies\n", tables, files.count);
}

int main(void)
{
	print_policies();
	list(PINNED_MAPS "*", print_entries);
	list("/sys/fs/cgroup" PARENT_CGROUP "/*/", print_path);
	list(RECORD_FOLDER "/*", print_path);
	list(SPOOL_FOLDER "/*", print_path);
	list(TEMP_FOLDER "/*", print_path);
	return 0;
}
