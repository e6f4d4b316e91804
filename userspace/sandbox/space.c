#include "sandbox/space.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include "rule_maps.h"
#include "sandbox/sandbox.h"

static int read_mounts(struct space *space)
{
	struct mounts *mounts = NULL;
	uint32_t clock = 0;
	int err = unmount_clock(space->keeper->enforcer, &clock)
			  ?: mounts_read(space->mountinfo_fd, &mounts);

	if (err)
		return err;
	mounts_free(EXCHANGE(space->mounts, mounts));
	space->clock = clock;
	return 0;
}

static void follow_change(struct space *space)
{
	/* Reports that are waiting belong to the table as it was. */
	keeper_read_reports(space->keeper);
	if (read_mounts(space)) {
		say("%s", last_error());
		return;
	}
	LIST_EACH(sandbox, &space->keeper->sandboxes, link)
		if (sandbox->space == space || sandbox->far_space == space)
			sandbox_follow_mounts(sandbox);
}

static int on_change(sd_event_source *source, int fd, uint32_t events, void *data)
{
	(void)source;
	(void)fd;
	(void)events;
	follow_change(data);
	return 0;
}

void space_catch_up(struct space *space)
{
	struct pollfd changed = {.fd = space->mountinfo_fd, .events = POLLPRI};

	if (!space->keeper->adopting && poll(&changed, 1, 0) > 0)
		follow_change(space);
}

static bool same_space(const struct surroundings *a, const struct surroundings *b)
{
	return a->mount_namespace == b->mount_namespace && a->root_device == b->root_device &&
	       a->root_inode == b->root_inode;
}

int space_get(struct keeper *keeper, int proc_fd, const struct surroundings *surroundings,
	      struct space **out)
{
	LIST_EACH(known, &keeper->spaces, link) {
		if (same_space(&known->surroundings, surroundings)) {
			space_catch_up(known);
			*out = space_hold(known);
			return 0;
		}
	}

	AUTO(space) *space = xcalloc(1, sizeof(*space));
	*space = (struct space){
		.keeper = keeper,
		.surroundings = *surroundings,
		.namespace_fd = openat(proc_fd, "ns/mnt", O_RDONLY | O_CLOEXEC),
		.root_fd = openat(proc_fd, "root", O_PATH | O_CLOEXEC),
		.mountinfo_fd = openat(proc_fd, "mountinfo", O_RDONLY | O_CLOEXEC),
		.references = 1,
	};
	LIST_INSERT_HEAD(&keeper->spaces, space, link);
	if (space->namespace_fd < 0 || space->root_fd < 0 || space->mountinfo_fd < 0)
		return fail_errno("cannot open the command's mount namespace");
	/* The process may have moved on since it was inspected. */
	int err = process_check_surroundings(proc_fd, surroundings) ?: read_mounts(space);
	if (err)
		return err;
	err = sd_event_add_io(keeper->loop, &space->watch, space->mountinfo_fd, EPOLLPRI, on_change,
			      space);
	if (err < 0)
		return fail_system(err, "cannot watch the mount table");
	sd_event_source_set_priority(space->watch, SD_EVENT_PRIORITY_IMPORTANT);
	*out = MOVE(space);
	return 0;
}

struct space *space_hold(struct space *space)
{
	if (space)
		space->references++;
	return space;
}

void space_free(struct space *space)
{
	if (!space || --space->references)
		return;
	LIST_REMOVE(space, link);
	sd_event_source_disable_unref(space->watch);
	fd_close(&space->namespace_fd);
	fd_close(&space->root_fd);
	fd_close(&space->mountinfo_fd);
	mounts_free(space->mounts);
	free(space);
}

int space_enter(const struct space *space)
{
	if (setns(space->namespace_fd, CLONE_NEWNS) || fchdir(space->root_fd) || chroot("."))
		return fail_errno("cannot enter the command's mount namespace");
	return 0;
}
