/* The client is a sandbox's first process, and has rights that those it starts lack. */
#pragma once

#include "sandbox.h"

/* For a task in the sandbox. Only one process there is older than it, and no id is involved. */
INLINE bool is_client(const struct slot *slot, struct task_struct *task)
{
	return task->group_leader->start_time < slot->created;
}

INLINE bool current_is_client(const struct slot *slot)
{
	return is_client(slot, bpf_get_current_task_btf());
}
