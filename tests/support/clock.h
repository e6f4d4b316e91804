#pragma once

#include "base/clock.h"

static inline uint64_t nanoseconds(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}
