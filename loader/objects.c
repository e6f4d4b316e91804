#include "objects.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "bindings.skel.h"
#include "files.skel.h"
#include "files_bound.skel.h"
#include "hooks.h"
#include "host.h"
#include "network.skel.h"
#include "network_bound.skel.h"
#include "programs.skel.h"
#include "programs_bound.skel.h"
#include "tasks.skel.h"
#include "tasks_bound.skel.h"

static const struct image {
	const char *name;
	const void *(*bytes[2])(size_t *size); /* without and with bindings */
} images[] = {
	{"bindings", {NULL, bindings_bpf__elf_bytes}},
	{"files", {files_bpf__elf_bytes, files_bound_bpf__elf_bytes}},
	{"network", {network_bpf__elf_bytes, network_bound_bpf__elf_bytes}},
	{"programs", {programs_bpf__elf_bytes, programs_bound_bpf__elf_bytes}},
	{"tasks", {tasks_bpf__elf_bytes, tasks_bound_bpf__elf_bytes}},
};

/* Where one of these is missing, so is the operation, or an older hook sees it. */
static const char *const optional_hooks[] = {
	"inode_set_acl",        "inode_remove_acl", "inode_file_setattr",
	"uring_override_creds", "key_permission",
};

static int print_log(enum libbpf_print_level level, const char *format, va_list args)
{
	(void)level;
	return getenv("PADDOCK_BPF_LOG") ? vfprintf(stderr, format, args) : 0;
}

static bool is_optional(const char *hook)
{
	for (size_t i = 0; i < COUNT_OF(optional_hooks); i++)
		if (equals(hook, optional_hooks[i]))
			return true;
	return false;
}

/* A program named NAME_of_N is for kernels in which its hook has N arguments. */
static int variant_arguments(const struct bpf_program *program)
{
	const char *suffix = strstr(bpf_program__name(program), "_of_");

	return suffix ? (int)strtol(suffix + strlen("_of_"), NULL, 10) : 0;
}

static bool has_variant(const struct bpf_object *object, const char *section, int arguments)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
		if (equals(bpf_program__section_name(program), section) &&
		    variant_arguments(program) == arguments)
			return true;
	return false;
}

static int choose_programs(struct bpf_object *object, const struct btf *kernel)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		const char *section = bpf_program__section_name(program);

		if (!starts_with(section, "lsm"))
			continue;
		const char *hook = strchr(section, '/') + 1;
		int arguments = hook_arguments(kernel, hook), wanted = variant_arguments(program);

		if (arguments < 0 ? !is_optional(hook)
				  : wanted && !has_variant(object, section, arguments))
			return fail(
				-ENOTSUP,
				"this kernel's %s hook is missing or has changed\n"
				"Fix: install a newer paddock, or boot your distribution's stock kernel.",
				hook);
		if (arguments < 0 || (wanted && wanted != arguments))
			bpf_program__set_autoload(program, false);
	}
	return 0;
}

static int set_seed(struct bpf_object *object)
{
	struct bpf_map *constants = bpf_object__find_map_by_name(object, ".rodata.seed");
	uint64_t seed;

	if (!constants)
		return 0;
	if (getrandom(&seed, sizeof(seed), 0) < 0 ||
	    bpf_map__set_initial_value(constants, &seed, sizeof(seed)))
		return fail_errno("cannot seed the folder cache");
	return 0;
}

static int load(const struct image *image, bool bindings, const struct btf *kernel,
		const char *map_folder, struct objects *objects)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = image->name,
		    .pin_root_path = map_folder,
		    .kernel_log_level = (int)strtol(getenv("PADDOCK_BPF_LOG") ?: "0", NULL, 10));
	size_t size;
	const void *bytes = image->bytes[bindings](&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, &options);

	if (!object)
		return fail_errno("cannot open the built-in %s programs", image->name);
	*PUSH(objects) = object;
	int err = choose_programs(object, kernel) ?: set_seed(object);
	if (err)
		return err;
	err = bpf_object__load(object);
	if (err && !host_lists_lsms())
		return host_fail_inactive();
	if (err)
		return fail(err,
			    "the kernel does not accept the %s programs: %s\n"
			    "Run `sudo PADDOCK_BPF_LOG=1 paddock daemon` for its reasons.",
			    image->name, strerror(-err));
	return 0;
}

/* The images are most of this program's file, and would stay in memory for nothing. */
static void release_images(void)
{
	uintptr_t page = (uintptr_t)getpagesize();

	for (size_t i = 0; i < 2 * COUNT_OF(images); i++) {
		size_t size = 0;
		const char *bytes =
			images[i / 2].bytes[i % 2] ? images[i / 2].bytes[i % 2](&size) : NULL;
		size_t skipped = -(uintptr_t)bytes % page;

		if (size > skipped)
			(void)madvise((char *)bytes + skipped, (size - skipped) / page * page,
				      MADV_DONTNEED);
	}
}

int objects_load(const char *map_folder, bool bindings, struct objects **out)
{
	AUTO(objects) *objects = xcalloc(1, sizeof(*objects));

	libbpf_set_print(print_log);
	struct btf *kernel = btf__load_vmlinux_btf();
	int err = kernel ? hooks_check(kernel) : fail_errno("cannot read the kernel's BTF");

	for (size_t i = 0; !err && i < COUNT_OF(images); i++)
		if (images[i].bytes[bindings])
			err = load(&images[i], bindings, kernel, map_folder, objects);
	btf__free(kernel);
	release_images();
	if (!err)
		*out = MOVE(objects);
	return err;
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	FOR_EACH(object, objects)
		bpf_object__close(*object);
	free(objects->items);
	free(objects);
}
