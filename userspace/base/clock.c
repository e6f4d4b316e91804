#include "base/clock.h"

#define NS_PER_MILLISECOND 1000000

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_milliseconds(clockid_t clock)
{
	return clock_ns(clock) / NS_PER_MILLISECOND;
}

/* Two clocks cannot be read at once, so the estimate moves only when readings rule it out. */
uint64_t wall_milliseconds_at(uint64_t boot_ns)
{
	static uint64_t booted;
	uint64_t before = clock_ns(CLOCK_REALTIME);
	uint64_t since_boot = clock_ns(CLOCK_BOOTTIME);
	uint64_t after = clock_ns(CLOCK_REALTIME);

	if (booted + since_boot < before || booted + since_boot > after)
		booted = before - since_boot;
	return (booted + boot_ns) / NS_PER_MILLISECOND;
}
