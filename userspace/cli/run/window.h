/*
 * How a sandbox sees its own events and policy. `paddock run` listens on a socket that was made
 * inside, and hands each caller copies. It reads nothing from them, so they can change nothing.
 */
#pragma once

#include "policy/policy.h"

/* The latest events, as JSON lines. */
struct window {
	int listener;
	struct buffer events;
	uint64_t dropped; /* bytes that came before those */
};

/* In the confined child. Returns the listener. */
int window_listen(const char *sandbox);
void window_add_event(struct window *window, const char *line, size_t size);
/* Returns a caller from that sandbox, or -1. */
int window_accept(const struct window *window, const char *sandbox);
/* `policy` is a descriptor of the packed policy, or -1. */
void window_show(const struct window *window, int caller, int policy);
void window_clear(struct window *window);

/* The id of the sandbox that this process says it is in, or NULL. */
const char *window_sandbox(void);
/* From inside. Fills in `events` and `dropped`, and `*policy` unless `policy` is NULL. */
int window_look(struct window *window, struct policy **policy);
