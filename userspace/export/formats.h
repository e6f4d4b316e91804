/* A record in the form that each output takes. */
#pragma once

#include "export/sink.h"

/* An ExportLogsServiceRequest, in OTLP's JSON encoding. */
void format_otlp(struct buffer *out, const struct record *records, size_t count);
/* An RFC 5424 message. */
void format_syslog(struct buffer *out, const struct record *record);
/* A datagram of journald's native protocol. */
void format_journal(struct buffer *out, const struct record *record);
