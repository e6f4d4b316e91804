#pragma once

#include "export/sink.h"

/* Sends each record to a local datagram socket, which takes it whole or makes the sender wait. */
int datagram_open(const char *path, void (*format)(struct buffer *, const struct record *),
		  struct sink **out);
