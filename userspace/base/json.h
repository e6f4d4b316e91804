/* Conveniences over cJSON. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/memory.h"

static inline void json_release(cJSON **json)
{
	cJSON_Delete(*json);
}
#define AUTO_JSON __attribute__((cleanup(json_release))) cJSON

/* Members of an object. A missing member, or one of another type, gives NULL, 0 or false. */
const char *json_text(const cJSON *object, const char *key);
uint64_t json_number(const cJSON *object, const char *key);
bool json_flag(const cJSON *object, const char *key);
void json_strings(const cJSON *object, const char *key, struct strings *out);

/* Adds foreign bytes as escaped text, for people and logs. NULL adds nothing. */
void json_add_text(cJSON *object, const char *key, const char *bytes);
void json_add_strings(cJSON *object, const char *key, const struct strings *list);

/* One line, with no line break. */
NEVER_NULL char *json_print(const cJSON *json);
