/* Whatever a bundle's configuration is, one that is accepted comes back as JSON with the hook. */
#include "base/cleanup.h"
#include "container/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *config = xstrndup((const char *)data, size);
	AUTO_STRINGS command = {0};
	AUTO_BUFFER edited = {0};

	strings_add(&command, "/hook");
	if (config_add_hook(config, &command, &edited))
		return 0;
	AUTO_JSON *json = cJSON_Parse(edited.data);
	const cJSON *hooks = cJSON_GetObjectItemCaseSensitive(json, "hooks");

	if (!cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(hooks, "createRuntime")))
		abort();
	return 0;
}
