/* Keeps one paddock-export running for each output that the host configuration names. */
#pragma once

#include <systemd/sd-event.h>

struct exporters;

int exporters_start(sd_event *loop, struct exporters **out);
/* Gives them a moment to send the last records. */
void exporters_free(struct exporters *exporters);
