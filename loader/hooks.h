/* The LSM hooks that the running kernel offers. */
#pragma once

struct btf;

/* Loads one program that does nothing, and does not attach it. Fails with the cause and the fix. */
int hooks_check(const struct btf *kernel);
/* The number of arguments of a hook, or -1 if the kernel lacks it. */
int hook_arguments(const struct btf *kernel, const char *hook);
