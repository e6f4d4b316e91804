#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ULL
#define US_PER_SECOND 1000000ULL

uint64_t clock_ns(clockid_t clock);
uint64_t clock_milliseconds(clockid_t clock);

/*
 * Milliseconds since 1970, for a reading of CLOCK_BOOTTIME. A later reading never gives less,
 * unless the clock has been set back. For one thread.
 */
uint64_t wall_milliseconds_at(uint64_t boot_ns);
