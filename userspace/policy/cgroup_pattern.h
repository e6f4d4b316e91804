/* Paths within cgroup2, in which each name may have one star. A match covers its descendants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "binding_records.h"

int pattern_check(const char *pattern);
/* Fails if the pattern is too deep or too long for the kernel to match. */
int pattern_for_kernel(const char *pattern, struct kernel_pattern *out);

/* Whether every match of `inner`, which may be a plain path, is at or below one of `outer`. */
bool pattern_covers(const char *outer, const char *inner);
/* Whether some cgroup is covered by both. */
bool patterns_meet(const char *a, const char *b);
/* Whether they meet, and neither covers the other. No one order of nesting fits those. */
bool patterns_cross(const char *a, const char *b);
/* Even, and higher than that of any other pattern which covers it. */
uint32_t pattern_rank(const char *pattern);
