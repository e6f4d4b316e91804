#include "export/datagram.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "export/formats.h"

#define SEND_SECONDS 10

struct datagram {
	struct sink sink;
	struct sockaddr_un address;
	int fd;
	void (*format)(struct buffer *out, const struct record *record);
};

static int send_datagrams(struct sink *sink, const struct record *records, size_t count,
			  struct delivery *delivery)
{
	const struct datagram *datagram = (struct datagram *)sink;
	AUTO_BUFFER message = {0};

	for (; delivery->done < count; delivery->done++) {
		message.size = 0;
		datagram->format(&message, &records[delivery->done]);
		if (sendto(datagram->fd, message.data, message.size, MSG_NOSIGNAL,
			   (const struct sockaddr *)&datagram->address,
			   sizeof(datagram->address)) >= 0)
			continue;
		int err = fail_errno("cannot send to %s", datagram->address.sun_path);
		if (err != -EMSGSIZE)
			return err;
		delivery->rejected++;
	}
	return 0;
}

int datagram_open(const char *path, void (*format)(struct buffer *, const struct record *),
		  struct sink **out)
{
	AUTO_FREE struct datagram *datagram = xcalloc(1, sizeof(*datagram));
	const struct timeval timeout = {.tv_sec = SEND_SECONDS};
	const int room = 2 * MAX_LINE_SIZE;

	if (*path != '/' || strlen(path) >= sizeof(datagram->address.sun_path))
		return fail(-EINVAL, "%s is not the absolute path of a socket", path);
	*datagram = (struct datagram){.sink.send = send_datagrams,
				      .address.sun_family = AF_UNIX,
				      .fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0),
				      .format = format};
	if (datagram->fd < 0)
		return fail_errno("cannot make a socket");
	memcpy(datagram->address.sun_path, path, strlen(path));
	(void)setsockopt(datagram->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (setsockopt(datagram->fd, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)))
		(void)setsockopt(datagram->fd, SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
	*out = &MOVE(datagram)->sink;
	return 0;
}

/* sd_journal_send() would report success while journald is away, and drop the record. */
int journal_open(const struct host_config *config, struct sink **out)
{
	return datagram_open(config->journal_socket, format_journal, out);
}
