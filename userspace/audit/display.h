/* Events for people. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Prints one event of the log, in a line or two. */
void display_event(FILE *stream, const char *record);

/* Reads "90s", "10m", "2h", "7d", or a local "2027-01-02", "2027-01-02 08:30" or "08:30". */
int parse_moment(const char *text, uint64_t now_milliseconds, uint64_t *milliseconds);
