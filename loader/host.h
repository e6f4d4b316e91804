/* Whether this host can enforce. Each failure's message gives the cause, then the fix. */
#pragma once

#include <stdbool.h>

/* These need no privilege. */
int host_check_kernel(void);
int host_check_btf(void);
int host_check_lsm(void);

int host_check_privilege(void);

/* Whether host_check_lsm() could look. */
bool host_lists_lsms(void);
/* Programs had no effect, or failed to load where the module may be off. */
int host_fail_inactive(void);
int host_fail_old_kernel(void);
