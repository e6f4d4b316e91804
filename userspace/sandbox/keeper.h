/* What all of a host's sandboxes share. */
#pragma once

#include <systemd/sd-event.h>

#include "base/list.h"
#include "base/paths.h"
#include "enforcer.h"
#include "mounts/mounts.h"
#include "sandbox/caller.h"
#include "sandbox/settings.h"

/* What a daemon leaves for the next one. */
#define RECORD_FOLDER RUN_FOLDER "/sandboxes"
#define POLICY_FOLDER RUN_FOLDER "/policies"
#define SPOOL_FOLDER STATE_FOLDER "/spool"

#define MAX_PACKED_POLICY (512UL << 20)

struct keeper {
	sd_event *loop;
	struct enforcer *enforcer;
	struct report_ring *ring;
	struct network *network;
	struct binder *binder;
	struct trail *trail;
	struct pulse *pulse;
	struct settings settings;
	char *cgroup_root;      /* PARENT_CGROUP, where it is mounted */
	struct mount temp_root; /* TEMP_FOLDER, with the kernel's name for it */

	LIST_HEAD(, sandbox) sandboxes;
	struct sandbox *by_slot[SLOT_COUNT];
	size_t count;
	LIST_HEAD(, space) spaces;
	LIST_HEAD(, loaded) policies;
	TAILQ_HEAD(, job) jobs;
	size_t removals; /* temporary folders that are being emptied */
	uint32_t last_table, last_view;

	sd_event_source *reports_waiting, *tick, *after_each;
	uint64_t stamp_at_tick, stamp_told;
	bool adopting; /* some sandboxes and views in the kernel are not known yet */
	bool stopping; /* what is in the kernel now stays for the next daemon */
};

/* Checks the host, loads the enforcer, proves that it works, and adopts running sandboxes. */
int keeper_start(sd_event *loop, struct keeper **out);
/* Leaves running sandboxes confined. With none, removes the enforcer from the kernel. */
void keeper_free(struct keeper *keeper);
DEFINE_AUTO(keeper)

bool keeper_is_busy(const struct keeper *keeper);
/* Turns every report that is waiting into an event. */
void keeper_read_reports(struct keeper *keeper);
