/* Finds the few patterns that could bear on an input, so that a trace need not try them all. */
#pragma once

#include "base/cleanup.h"
#include "policy/pattern.h"

struct shortlister;

/* The patterns must stay as they are for as long as it lives. */
struct shortlister *shortlister_build(const struct patterns *patterns);
void shortlister_free(struct shortlister *shortlister);
DEFINE_AUTO(shortlister)

/* Gives the same as trace_input(). `shortlister` may be NULL. Returns how many patterns it tried.
 */
size_t trace_shortlisted(const struct shortlister *shortlister, const struct patterns *patterns,
			 enum input input, const char *text, struct trace *trace);
