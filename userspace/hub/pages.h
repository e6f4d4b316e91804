#pragma once

#include "hub/request.h"
#include "hub/search.h"

/* The search that a URL asks for. The request owns its text. */
int search_from_url(struct request *request, struct search *search);
