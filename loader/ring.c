#include "ring.h"

#include <bpf/libbpf.h>

#include "base/memory.h"

struct report_ring {
	struct ring_buffer *buffer;
	struct enforcer *enforcer;
	report_handler *handler;
	void *context;
	size_t left;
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
	return --ring->left ? 0 : -EAGAIN;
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
	return 0;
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
	ring->left = limit;
	(void)ring_buffer__consume(ring->buffer);
	ring->left = 0;
}
