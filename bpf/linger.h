/* `make test-races` builds programs that pause between their steps, as an interrupt might. */
#pragma once

#include "sandbox.h"

#ifdef LINGER
#define LINGER_ROUNDS 20000

static long do_nothing(__u32 round, void *context)
{
	return 0;
}

GLOBAL int linger(void)
{
	return (int)bpf_loop(bpf_get_prandom_u32() % 4 ? 0 : LINGER_ROUNDS, do_nothing, NULL, 0);
}
#else
INLINE void linger(void)
{
}
#endif
