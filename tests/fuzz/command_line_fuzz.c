/* Any bytes as a command line. Whatever comes before it, a known secret must not survive. */
#include "audit/line.h"
#include "audit/mask.h"
#include "base/cleanup.h"
#include "base/json.h"
#include "base/text.h"

#define SECRET "Zq9hunter"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_FREE char *masked = mask_words((char *[]){text, "x", "--password=" SECRET}, 3);
	AUTO_FREE char *safe = text_escape(masked);
	AUTO_BUFFER line = {0};

	line_raw(&line, "{");
	line_whole_text(&line, "text", masked);
	line_raw(&line, "}");
	AUTO_JSON *json = cJSON_Parse(line.data);
	if ((strstr(masked, SECRET) && !strstr(text, SECRET)) || !json ||
	    !equals(json_text(json, "text"), safe))
		abort();
	return 0;
}
