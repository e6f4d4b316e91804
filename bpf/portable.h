/* What the headers shared between the kernel and userspace build on. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define INLINE static inline __attribute__((always_inline))
