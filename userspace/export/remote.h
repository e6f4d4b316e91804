/* Connections to other hosts, through libcurl. */
#pragma once

#include <curl/curl.h>

#include "policy/policy.h"

struct remote {
	CURL *curl;
	char error[CURL_ERROR_SIZE];
};

/* TLS is verified, no redirect is followed and no proxy is used. `remote` must not move. */
int remote_open(struct remote *remote, const char *url, const struct host_config *config);
void remote_close(struct remote *remote);
/* Sets the message and yields a negative errno. */
int remote_fail(const struct remote *remote, CURLcode code);

static inline void url_release(CURLU **url)
{
	curl_url_cleanup(*url);
}
#define AUTO_URL __attribute__((cleanup(url_release))) CURLU

/* "" if the URL has no such part. */
NEVER_NULL char *url_part(CURLU *url, CURLUPart part);
