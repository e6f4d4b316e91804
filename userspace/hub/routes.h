/* libmicrohttpd's callbacks. Their context is a `struct hub`. */
#pragma once

#include "hub/request.h"

enum MHD_Result route_request(void *hub, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state);
void end_request(void *hub, struct MHD_Connection *connection, void **state,
		 enum MHD_RequestTerminationCode reason);
