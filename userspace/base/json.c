#include "base/json.h"

#include "base/cleanup.h"
#include "base/text.h"

const char *json_text(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

uint64_t json_number(const cJSON *object, const char *key)
{
	double value = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));

	return value >= 0 && value < 0x1p63 ? (uint64_t)value : 0;
}

bool json_flag(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(object, key));
}

void json_strings(const cJSON *object, const char *key, struct strings *out)
{
	const cJSON *list = cJSON_GetObjectItemCaseSensitive(object, key), *item;

	cJSON_ArrayForEach(item, list)
		if (cJSON_IsString(item))
			strings_add(out, item->valuestring);
}

void json_add_text(cJSON *object, const char *key, const char *bytes)
{
	if (!bytes)
		return;
	AUTO_FREE char *text = text_escape(bytes);
	cJSON_AddStringToObject(object, key, text);
}

void json_add_strings(cJSON *object, const char *key, const struct strings *list)
{
	cJSON *array = cJSON_AddArrayToObject(object, key);

	FOR_EACH(item, list)
		cJSON_AddItemToArray(array, cJSON_CreateString(*item));
}

char *json_print(const cJSON *json)
{
	char *text = cJSON_PrintUnformatted(json);

	return text ? text : xstrdup("null");
}
