#include "enforcer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "objects.h"

/* Changes with any pinned map's layout. See docs/architecture.md before changing it. */
#define PIN_LAYOUT "v1"
#define BINDINGS_PIN "bindings-cgroup_appears"
#define SLOTS_SIZE (SLOT_COUNT * sizeof(struct slot))

struct pinned_map {
	char *name;
	int fd;
};

struct enforcer {
	char *pin_root, *map_folder, *link_folder;
	ARRAY(struct pinned_map) maps;
	struct slot *slots;
	bool follows_bindings;
};

struct attachment {
	char *pin;
	struct bpf_link *link; /* NULL if the pinned link was given the new program */
};

struct attachments {
	struct attachment *items;
	size_t count, capacity;
};

static void attachments_clear(struct attachments *attachments)
{
	FOR_EACH(attachment, attachments) {
		free(attachment->pin);
		bpf_link__destroy(attachment->link);
	}
	free(attachments->items);
}

/* A cgroup link changes its program in one step, so no packet is judged twice. */
static bool update_link(const char *pin, const struct bpf_program *program)
{
	AUTO_CLOSE int link = bpf_obj_get(pin);

	return link >= 0 && bpf_link_update(link, bpf_program__fd(program), NULL) == 0;
}

static int attach(struct enforcer *enforcer, struct bpf_object *object, int cgroup_fd,
		  struct attachments *attachments)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		if (!bpf_program__autoload(program))
			continue;
		struct attachment *attachment = PUSH(attachments);
		bool on_cgroup = starts_with(bpf_program__section_name(program), "cgroup");

		/* A link cannot move to another cgroup, so the two have different pins. */
		attachment->pin = xformat("%s/%s-%s%s", enforcer->link_folder,
					  bpf_object__name(object), bpf_program__name(program),
					  on_cgroup && enforcer->follows_bindings ? "-host" : "");
		if (!on_cgroup)
			attachment->link = bpf_program__attach(program);
		else if (update_link(attachment->pin, program))
			continue;
		else
			attachment->link = bpf_program__attach_cgroup(program, cgroup_fd);
		if (!attachment->link)
			return fail_errno("cannot attach %s", bpf_program__section_name(program));
	}
	return 0;
}

static int pin_links(struct enforcer *enforcer, const struct attachments *attachments)
{
	AUTO_FREE char *draft = xformat("%s/next", enforcer->link_folder);
	AUTO_STRINGS present = {0};

	(void)unlink(draft);
	FOR_EACH(attachment, attachments)
		if (attachment->link && (bpf_obj_pin(bpf_link__fd(attachment->link), draft) ||
					 rename(draft, attachment->pin)))
			return fail_errno("cannot pin %s", attachment->pin);

	int err = folder_list(enforcer->link_folder, &present);
	FOR_EACH(name, &present) {
		AUTO_FREE char *pin = xformat("%s/%s", enforcer->link_folder, *name);
		bool current = false;

		FOR_EACH(attachment, attachments)
			current = current || equals(attachment->pin, pin);
		if (!current)
			(void)unlink(pin);
	}
	return err;
}

static int open_maps(struct enforcer *enforcer)
{
	AUTO_STRINGS names = {0};
	int err = folder_list(enforcer->map_folder, &names);

	if (err)
		return err;
	FOR_EACH(name, &names) {
		AUTO_FREE char *pin = xformat("%s/%s", enforcer->map_folder, *name);
		int fd = bpf_obj_get(pin);

		if (fd < 0)
			return fail_errno("cannot open %s", pin);
		*PUSH(&enforcer->maps) = (struct pinned_map){xstrdup(*name), fd};
	}
	void *slots = mmap(NULL, SLOTS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			   enforcer_map(enforcer, "sandboxes"), 0);
	if (slots == MAP_FAILED)
		return fail_errno("cannot map the table of sandboxes");
	enforcer->slots = slots;
	/* Children read what users wrote, so they must not be able to write here. */
	return madvise(slots, SLOTS_SIZE, MADV_DONTFORK) ? fail_errno("cannot keep maps private")
							 : 0;
}

static int replace_programs(struct enforcer *enforcer, int cgroup_fd)
{
	__attribute__((cleanup(attachments_clear))) struct attachments attachments = {0};
	AUTO(objects) *objects = NULL;
	AUTO_CLOSE int scope = openat(cgroup_fd, enforcer->follows_bindings ? ".." : ".",
				      O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err = scope < 0 ? fail_errno("cannot open the cgroup to attach to")
			    : objects_load(enforcer->map_folder, enforcer->follows_bindings,
					   &objects);

	if (!err)
		FOR_EACH(object, objects)
			err = err ?: attach(enforcer, *object, scope, &attachments);
	err = err ?: folder_create(enforcer->link_folder, 0700);
	return err ?: pin_links(enforcer, &attachments);
}

int enforcer_follow_bindings(struct enforcer *enforcer, const char *cgroup)
{
	if (EXCHANGE(enforcer->follows_bindings, true))
		return 0;
	AUTO_CLOSE int cgroup_fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int err = replace_programs(enforcer, cgroup_fd);

	enforcer->follows_bindings = !err;
	return err;
}

int enforcer_start(const char *bpffs, int cgroup_fd, bool bindings, struct enforcer **out)
{
	AUTO(enforcer) *enforcer = xcalloc(1, sizeof(*enforcer));

	enforcer->pin_root = xformat("%s/paddock", bpffs);
	enforcer->map_folder = xformat("%s/" PIN_LAYOUT "/maps", enforcer->pin_root);
	enforcer->link_folder = xformat("%s/" PIN_LAYOUT "/links", enforcer->pin_root);
	AUTO_FREE char *bindings_pin = xformat("%s/" BINDINGS_PIN, enforcer->link_folder);
	bool first = access(enforcer->link_folder, F_OK) != 0;

	enforcer->follows_bindings = bindings || access(bindings_pin, F_OK) == 0;
	int err =
		folder_create(enforcer->map_folder, 0700) ?: replace_programs(enforcer, cgroup_fd);
	err = err ?: open_maps(enforcer);
	if (err && first)
		enforcer_unpin(enforcer);
	if (!err)
		*out = MOVE(enforcer);
	return err;
}

void enforcer_free(struct enforcer *enforcer)
{
	if (!enforcer)
		return;
	if (enforcer->slots)
		munmap(enforcer->slots, SLOTS_SIZE);
	FOR_EACH(map, &enforcer->maps) {
		free(map->name);
		close(map->fd);
	}
	free(enforcer->maps.items);
	free(enforcer->pin_root);
	free(enforcer->map_folder);
	free(enforcer->link_folder);
	free(enforcer);
}

void enforcer_unpin(struct enforcer *enforcer)
{
	(void)folder_remove(enforcer->pin_root);
}

int enforcer_map(const struct enforcer *enforcer, const char *name)
{
	FOR_EACH(map, &enforcer->maps)
		if (equals(map->name, name))
			return map->fd;
	return -EBADF;
}

struct slot *enforcer_slot(const struct enforcer *enforcer, uint64_t cgroup)
{
	return &enforcer->slots[slot_of(cgroup)];
}

struct slot *enforcer_slot_at(const struct enforcer *enforcer, uint32_t index)
{
	return &enforcer->slots[index];
}
