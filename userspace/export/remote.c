#include "export/remote.h"

#define CONNECT_SECONDS 10L
#define REQUEST_SECONDS 60L

int remote_open(struct remote *remote, const char *url, const struct host_config *config)
{
	CURL *curl = remote->curl = curl_easy_init();

	if (!curl)
		return fail(-ENOMEM, "cannot start libcurl");
	*remote->error = '\0';
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, remote->error);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, REQUEST_SECONDS);
	curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	if (*config->export_ca_file) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, config->export_ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	return 0;
}

void remote_close(struct remote *remote)
{
	curl_easy_cleanup(MOVE(remote->curl));
}

int remote_fail(const struct remote *remote, CURLcode code)
{
	return fail(-EIO, "%s%s", *remote->error ? remote->error : curl_easy_strerror(code),
		    code == CURLE_SSL_CACERT_BADFILE
			    ? "\nFix: make exportCaFile a PEM file that all users can read."
			    : "");
}

char *url_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;

	(void)curl_url_get(url, part, &text, 0);
	char *copy = xstrdup(text ?: "");
	curl_free(text);
	return copy;
}
