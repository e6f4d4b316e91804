#include "ring.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"

/* The clock that programs read can be a little ahead, in nanoseconds. */
#define CLOCK_SLACK 100000
#define MAX_TABLE_SIZE (16 << 20)

struct report_ring {
	struct ring_buffer *buffer;
	struct enforcer *enforcer;
	report_handler *handler;
	void *context;
	size_t left;
	uint64_t until;
};

static int deliver(void *context, void *data, size_t size)
{
	struct report_ring *ring = context;
	const struct report *report = data;

	if (size < sizeof(*report) ||
	    size != sizeof(*report) + report->target_size + report->detail_size)
		return 0;
	struct slot *slot = enforcer_slot(ring->enforcer, report->cgroup);
	if (slot->cgroup == report->cgroup)
		__atomic_fetch_sub(&slot->waiting, size, __ATOMIC_RELAXED);
	ring->handler(ring->context, report);
	/* Whatever follows a report that began after the call, ended after it too. */
	return --ring->left && report->time <= ring->until ? 0 : -EAGAIN;
}

/*
 * Children read what users wrote, so they must not have the ring, and copying its page tables
 * would slow each fork. libbpf does not say where it has mapped it.
 */
static int keep_from_children(void)
{
	AUTO_BUFFER table = {0};
	int err = file_read("/proc/self/maps", MAX_TABLE_SIZE, &table);

	for (char *rest = table.data, *line, *end; !err && (line = strsep(&rest, "\n"));) {
		if (!strstr(line, "anon_inode:bpf-map"))
			continue;
		uintptr_t start = strtoul(line, &end, 16);

		if (madvise((void *)start, strtoul(end + 1, NULL, 16) - start, MADV_DONTFORK))
			err = fail_errno("cannot keep the ring buffer private");
	}
	return err;
}

int report_ring_open(struct enforcer *enforcer, report_handler *handler, void *context,
		     struct report_ring **out)
{
	AUTO_FREE struct report_ring *ring = xcalloc(1, sizeof(*ring));

	*ring = (struct report_ring){.enforcer = enforcer, .handler = handler, .context = context};
	ring->buffer = ring_buffer__new(enforcer_map(enforcer, "reports"), deliver, ring, NULL);
	if (!ring->buffer)
		return fail_errno("cannot open the ring buffer");
	*out = MOVE(ring);
	return keep_from_children();
}

void report_ring_free(struct report_ring *ring)
{
	if (ring)
		ring_buffer__free(ring->buffer);
	free(ring);
}

int report_ring_fd(const struct report_ring *ring)
{
	return enforcer_map(ring->enforcer, "reports");
}

void report_ring_read(struct report_ring *ring, size_t limit)
{
	if (ring->left) /* Called from the handler, which is reading already. */
		return;
	ring->until = clock_ns(CLOCK_BOOTTIME) + CLOCK_SLACK;
	ring->left = limit;
	(void)ring_buffer__consume(ring->buffer);
	ring->left = 0;
}
