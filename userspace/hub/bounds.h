/* The hub's limits. docs/hub.md lists those that a user can meet. */
#pragma once

#include <stdint.h>

#include "base/clock.h"

#define MIB (1024 * 1024)

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define MAX_BODY_BYTES (4 * MIB)
#define MAX_INFLATED_BYTES (16 * MIB)
#define MAX_LOGIN_BYTES 1024
#define MAX_JSON_DEPTH 64
#define MAX_JSON_VALUES 500000
#define MAX_BATCH_RECORDS 10000
/* Bodies and parsed batches that are not stored yet. Beyond it, hosts are told to come back. */
#define MAX_PENDING_BYTES (256 * MIB)
/* Room for the largest batch, and too little for one host to crowd out the others. */
#define MAX_PENDING_BYTES_PER_HOST (96 * MIB)
#define MAX_CONNECTIONS 16000
#define IDLE_CONNECTION_SECONDS 90

/* PostgreSQL refuses an index entry of more than 2,704 bytes. */
#define MAX_KEY_BYTES 512
#define MAX_NAME_BYTES 253
#define MAX_TEXT_BYTES 4096

#define LOGINS_PER_MINUTE 10
#define SESSION_LIFE (12 * HOUR)
#define SILENT_AFTER (3 * MINUTE)
/* Most runs end between two heartbeats, so one in audit mode marks its host for a while. */
#define AUDITING_FOR DAY

#define PAGE_ROWS 100
/* A filter that no index serves reads so many events a step, and takes steps for so long. */
#define SEARCH_ROWS 2000
#define SEARCH_TIME (SECOND / 10)

/* Every time in the hub is in milliseconds since 1970. */
static inline int64_t now(void)
{
	return (int64_t)clock_milliseconds(CLOCK_REALTIME);
}
