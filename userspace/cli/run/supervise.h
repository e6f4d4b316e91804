/* Stands in for a child towards the shell: its signals, its stops and its exit status. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Call before the child can run. Returns a descriptor for supervise(). */
int supervise_prepare(void);

/* Returns the child's wait status. Calls `tick` several times a second until then,
 * and whenever `wake`, which may be -1, can be read. */
int supervise(int signals, int wake, pid_t child, void (*tick)(void *context), void *context);

/* Lets the user interrupt this process again. */
void supervise_end(void);

/* Whether another job has the terminal that stderr goes to. */
bool terminal_is_taken(void);

/* Ends this process in the way that the wait status describes. */
_Noreturn void exit_like(int status);
