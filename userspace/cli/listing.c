#include "cli/listing.h"

#include "base/cleanup.h"
#include "control/client.h"

static int compare_starts(const void *a, const void *b)
{
	uint64_t first = json_number(*(cJSON *const *)a, "started");
	uint64_t second = json_number(*(cJSON *const *)b, "started");

	return (first > second) - (first < second);
}

int list_sandboxes(int daemon, cJSON **out)
{
	ARRAY(cJSON *) all = {0};
	AUTO_JSON *list = cJSON_CreateArray();
	uint64_t from = 0;
	int err;

	do {
		AUTO_JSON *request = control_request("status");
		AUTO_JSON *reply = NULL;

		cJSON_AddNumberToObject(request, "from", (double)from);
		err = control_call(daemon, request, -1, &reply, NULL);
		cJSON *page = cJSON_GetObjectItem(reply, "sandboxes");
		while (page && page->child)
			*PUSH(&all) = cJSON_DetachItemFromArray(page, 0);
		from = json_number(reply, "next");
	} while (from);

	if (all.count)
		qsort(all.items, all.count, sizeof(cJSON *), compare_starts);
	FOR_EACH(sandbox, &all)
		cJSON_AddItemToArray(list, *sandbox);
	free(all.items);
	if (!err)
		*out = MOVE(list);
	return err;
}
