/* What `paddock learn` makes of events: the grants that would have let the same work through. */
#pragma once

#include "cli/why/why.h"

enum grant_list {
	GRANTS_READ,
	GRANTS_WRITE,
	GRANTS_HOST,
	GRANTS_SOCKET,
	GRANT_LISTS,
};

struct proposal {
	struct inquiry inquiry;
	const char *home;
	struct strings grants[GRANT_LISTS]; /* each in byte order */
	struct strings withheld; /* one line for each rule that it will not propose to get round */
	struct strings withheld_rules;
};

/* Fails once there are more grants than anyone would review. */
int proposal_add_event(struct proposal *proposal, const cJSON *event);
/* Drops the read grants that write grants imply. */
void proposal_finish(struct proposal *proposal);
void proposal_clear(struct proposal *proposal);
