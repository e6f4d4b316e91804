#include "export/outputs.h"

const char *const output_names[OUTPUT_COUNT] = {"otlp", "syslog", "journal", "metrics"};

const char *output_address(const struct host_config *config, enum output output)
{
	const char *addresses[OUTPUT_COUNT] = {config->otlp_endpoint, config->syslog_address,
					       config->journal_socket, config->metrics_address};

	return addresses[output];
}
