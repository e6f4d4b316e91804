#pragma once

#include <stdint.h>

#include "records.h"

/*
 * Fills in the ancestors from /proc, up to the process `last`. This is for reports that were not
 * made in the acting task, such as those of packets and look-ups. It stops at one that has ended.
 */
void ancestry_look_up(struct report *report, uint32_t last);
