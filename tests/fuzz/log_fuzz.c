/* Any bytes as a line of the log, through everything that reads one. */
#include "audit/display.h"
#include "audit/event.h"
#include "export/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *nowhere;
	AUTO_FREE char *line = xstrndup((const char *)data, size);
	AUTO_JSON *event = cJSON_Parse(line);
	struct record record = {.line = line, .event = event};
	AUTO_BUFFER out = {0};

	nowhere = nowhere ?: fopen("/dev/null", "we");
	if (size)
		(void)chain_check((const char *)data, size, &record.link);
	(void)event_time(line);
	(void)event_own_text(line, "sandbox");
	display_event(nowhere, line);
	format_otlp(&out, &record, 1);
	AUTO_JSON *request = cJSON_Parse(out.data);
	if (!request)
		abort();
	format_syslog(&out, &record);
	format_journal(&out, &record);
	return 0;
}
