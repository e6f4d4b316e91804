/* Syslog over TLS (RFC 5425), TCP (RFC 6587) or a local socket. */
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/text.h"
#include "export/datagram.h"
#include "export/formats.h"
#include "export/remote.h"

#define PATIENCE_MILLISECONDS 30000
#define GLANCE_MILLISECONDS 5

struct stream {
	struct sink sink;
	const struct host_config *config;
	char *url;
	struct remote remote;
	curl_socket_t fd;
};

static int stream_connect(struct stream *stream)
{
	int err = remote_open(&stream->remote, stream->url, stream->config);

	if (err)
		return err;
	curl_easy_setopt(stream->remote.curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(stream->remote.curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
	CURLcode code = curl_easy_perform(stream->remote.curl)
				?: curl_easy_getinfo(stream->remote.curl, CURLINFO_ACTIVESOCKET,
						     &stream->fd);
	return code ? remote_fail(&stream->remote, code) : 0;
}

/* A syslog server sends nothing, so whatever can be read is the end. */
static bool has_hung_up(const struct stream *stream)
{
	char byte;
	size_t size;

	return curl_easy_recv(stream->remote.curl, &byte, 1, &size) != CURLE_AGAIN;
}

static int write_all(struct stream *stream, const struct buffer *bytes)
{
	struct pollfd room = {.fd = stream->fd, .events = POLLOUT};

	for (size_t done = 0, size = 0; done < bytes->size; done += EXCHANGE(size, 0)) {
		CURLcode code = curl_easy_send(stream->remote.curl, bytes->data + done,
					       bytes->size - done, &size);

		if (code && code != CURLE_AGAIN)
			return remote_fail(&stream->remote, code);
		if (code && poll(&room, 1, PATIENCE_MILLISECONDS) == 0)
			return fail(-ETIMEDOUT, "the server takes nothing more");
	}
	return 0;
}

/* Syslog has no acknowledgement. The nearest is that the server's kernel has taken every byte. */
static int await_receipt(const struct stream *stream)
{
	uint64_t deadline = clock_milliseconds(CLOCK_MONOTONIC) + PATIENCE_MILLISECONDS;
	int unconfirmed = 0;

	do {
		usleep(GLANCE_MILLISECONDS * 1000);
		if (has_hung_up(stream))
			return fail(-ECONNRESET, "the server closed the connection");
		if (clock_milliseconds(CLOCK_MONOTONIC) > deadline)
			return fail(-ETIMEDOUT, "the server does not answer");
	} while (ioctl(stream->fd, SIOCOUTQ, &unconfirmed) == 0 && unconfirmed);
	return 0;
}

static int send_stream(struct sink *sink, const struct record *records, size_t count,
		       struct delivery *delivery)
{
	struct stream *stream = (struct stream *)sink;
	AUTO_BUFFER frames = {0};
	AUTO_BUFFER message = {0};

	for (size_t i = 0; i < count; i++) {
		message.size = 0;
		format_syslog(&message, &records[i]);
		buffer_format(&frames, "%zu %s", message.size, message.data);
	}
	if (stream->remote.curl && has_hung_up(stream))
		remote_close(&stream->remote);
	int err = stream->remote.curl ? 0 : stream_connect(stream);
	err = err ?: write_all(stream, &frames) ?: await_receipt(stream);
	if (err)
		remote_close(&stream->remote);
	else
		delivery->done = count;
	return err;
}

int syslog_open(const struct host_config *config, struct sink **out)
{
	const char *address = config->syslog_address;
	bool is_tls = starts_with(address, "tls://");
	AUTO_URL *url = curl_url();

	if (*address == '/')
		return datagram_open(address, format_syslog, out);
	bool is_url = (is_tls || starts_with(address, "tcp://")) &&
		      !curl_url_set(url, CURLUPART_URL, address, CURLU_NON_SUPPORT_SCHEME);
	AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
	AUTO_FREE char *port = url_part(url, CURLUPART_PORT);
	if (!is_url || !*port)
		return fail(-EINVAL,
			    "syslogAddress must be tls://HOST:PORT, tcp://HOST:PORT or the "
			    "path of a socket");

	/* libcurl only connects. The scheme tells it whether to start TLS. */
	struct stream *stream = xcalloc(1, sizeof(*stream));
	*stream = (struct stream){
		.sink.send = send_stream,
		.config = config,
		.url = xformat("%s://%s:%s", is_tls ? "https" : "http", host, port)};
	*out = &stream->sink;
	return 0;
}
