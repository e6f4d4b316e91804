#pragma once

/*
 * Under sudo, acts as the invoking user from here on, with that user's HOME. Root stays the saved
 * id, for starting a daemon. Otherwise does nothing.
 */
int become_invoker(void);
