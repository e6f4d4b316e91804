/* What the strict reader accepts has a line for each value. */
#include "base/cleanup.h"
#include "policy/formats/strict_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER text = {0};
	AUTO_JSON *json = NULL;
	const cJSON *member;
	unsigned line = 1;

	buffer_append(&text, data, size);
	if (strict_json_parse("input", text.data, text.size, &json))
		return 0;
	cJSON_ArrayForEach(member, json)
		if (EXCHANGE(line, json_line(member)) > json_line(member))
			abort();
	return 0;
}
