/* Whether this host can enforce. Each failure's message gives the cause, then the fix. */
#pragma once

#include <stdbool.h>

struct btf;

/* These need no privilege. */
int host_check_kernel(void);
int host_check_btf(void);
int host_check_lsm(void);

int host_check_privilege(void);
/* Loads one program that does nothing, and does not attach it. */
int host_check_hooks(const struct btf *kernel);

/* Whether host_check_lsm() could look. */
bool host_lists_lsms(void);
/* Programs had no effect, or failed to load where the module may be off. */
int host_fail_inactive(void);

/* The number of arguments of an LSM hook, or -1 if the kernel lacks it. */
int host_hook_arguments(const struct btf *kernel, const char *hook);
