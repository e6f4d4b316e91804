/* Takes queries from sandboxes and hands back replies. Nothing here looks inside a packet. */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sandbox/network/private.h"

#define DNS_HEADER_SIZE 12
#define STREAM_IDLE_US (10 * US_PER_SECOND)

/* A TCP connection. It stays open while it is being read or a look-up refers to it. */
struct stream {
	LIST_ENTRY(stream) link;
	struct network_member *member;
	struct actor actor;
	int fd;
	unsigned holders;
	sd_event_source *reader, *idle;
	size_t filled;
	struct {
		uint16_t size;
		uint8_t query[MAX_QUERY_SIZE];
	} frame;
};

void dns_client_hold(const struct dns_client *client)
{
	if (client->stream)
		client->stream->holders++;
}

static void stream_release(struct stream *stream)
{
	if (!stream || --stream->holders)
		return;
	stream->member->stream_count--;
	stream->member->load->streams--;
	close(stream->fd);
	free(stream);
}

void dns_client_release(const struct dns_client *client)
{
	stream_release(client->stream);
}

void dns_client_reply(const struct dns_client *client, const uint8_t *reply, size_t size)
{
	if (!client->stream) {
		(void)sendto(client->listener, reply, size, 0, &client->address.any,
			     socket_address_size(&client->address));
		return;
	}
	uint16_t prefix = htons(size);
	struct iovec parts[] = {{&prefix, sizeof(prefix)}, {(void *)reply, size}};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};

	/* Nothing is queued for a client that does not read. */
	if (sendmsg(client->stream->fd, &message, MSG_NOSIGNAL) != (ssize_t)(sizeof(prefix) + size))
		(void)shutdown(client->stream->fd, SHUT_RDWR);
}

static int stream_stop(struct stream *stream)
{
	sd_event_source_disable_unref(stream->reader);
	sd_event_source_disable_unref(stream->idle);
	LIST_REMOVE(stream, link);
	stream_release(stream);
	return 0;
}

void streams_stop(struct network_member *member)
{
	LIST_EACH(stream, &member->streams, link)
		stream_stop(stream);
}

static int on_stream_idle(sd_event_source *source, uint64_t now, void *stream)
{
	(void)source, (void)now;
	return stream_stop(stream);
}

static int on_stream_data(sd_event_source *source, int fd, uint32_t events, void *data)
{
	struct stream *stream = data;
	const size_t prefix = sizeof(stream->frame.size);
	size_t wanted = prefix + (stream->filled < prefix ? 0 : ntohs(stream->frame.size));

	(void)source, (void)events;
	if (wanted > sizeof(stream->frame))
		return stream_stop(stream);
	ssize_t size = read(fd, (char *)&stream->frame + stream->filled, wanted - stream->filled);
	if (size <= 0)
		return size < 0 && errno == EAGAIN ? 0 : stream_stop(stream);
	stream->filled += (size_t)size;
	if (stream->filled <= prefix || stream->filled < wanted)
		return 0;

	stream->filled = 0;
	if (!query_fits_rate(member_network_slot(stream->member), clock_ns(CLOCK_MONOTONIC)))
		return stream_stop(stream);
	(void)sd_event_source_set_time_relative(stream->idle, STREAM_IDLE_US);
	lookup_start(stream->member, &(struct dns_client){.actor = stream->actor, .stream = stream},
		     stream->frame.query, wanted - prefix);
	return 0;
}

/* Only the kernel's word counts, so no other process can pose as a sandbox. */
static struct network_member *identify(const struct station *station, struct asker_key key,
				       struct dns_client *client)
{
	struct asker asker;

	key.netns = station->netns.cookie;
	key.port = socket_address_split(&client->address, &key.address);
	if (!asker_take(&station->network->maps, &key, &asker))
		return NULL;

	struct network_member *member = station->network->by_slot[slot_of(asker.cgroup)];
	client->actor = asker.actor;
	return member && member->cgroup == asker.cgroup && member->current.policy ? member : NULL;
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *station)
{
	struct dns_client client = {0};
	socklen_t size = sizeof(client.address);
	AUTO_CLOSE int fd =
		accept4(listener, &client.address.any, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct network_member *member =
		fd < 0 ? NULL
		       : identify(station, (struct asker_key){.protocol = IPPROTO_TCP}, &client);

	(void)events;
	if (!member || member->stream_count >= MAX_STREAMS ||
	    member->load->streams >= MAX_USER_STREAMS)
		return 0;

	struct stream *stream = xcalloc(1, sizeof(*stream));
	sd_event *loop = sd_event_source_get_event(source);
	*stream = (struct stream){
		.member = member, .actor = client.actor, .fd = MOVE_FD(fd), .holders = 1};
	member->stream_count++;
	member->load->streams++;
	LIST_INSERT_HEAD(&member->streams, stream, link);
	if (sd_event_add_io(loop, &stream->reader, stream->fd, EPOLLIN, on_stream_data, stream) <
		    0 ||
	    sd_event_add_time_relative(loop, &stream->idle, CLOCK_MONOTONIC, STREAM_IDLE_US, 0,
				       on_stream_idle, stream) < 0)
		stream_stop(stream);
	return 0;
}

static int on_datagram(sd_event_source *source, int listener, uint32_t events, void *station)
{
	struct dns_client client = {.listener = listener};
	socklen_t address_size = sizeof(client.address);
	uint8_t query[MAX_QUERY_SIZE];
	uint16_t id;
	ssize_t size =
		recvfrom(listener, query, sizeof(query), 0, &client.address.any, &address_size);

	(void)source, (void)events;
	if (size < DNS_HEADER_SIZE)
		return 0;
	memcpy(&id, query, sizeof(id));
	struct network_member *member = identify(
		station, (struct asker_key){.protocol = IPPROTO_UDP, .query_id = id}, &client);
	if (member && !cache_reply_to(member, &client, query, (size_t)size))
		lookup_start(member, &client, query, (size_t)size);
	return 0;
}

static int watch_listener(struct station *station, unsigned index)
{
	int fd = station->netns.listeners[index];
	int err = fd < 0 ? 0 : resolver_socket_mark(&station->network->maps, fd);

	if (fd < 0 || err)
		return err;
	err = sd_event_add_io(station->network->loop, &station->sources[index], fd, EPOLLIN,
			      listener_is_tcp(index) ? on_connection : on_datagram, station);
	return err < 0 ? fail_system(err, "cannot listen for DNS queries") : 0;
}

int station_acquire(struct network *network, int netns_fd, uint16_t port, struct station **out)
{
	struct stat status;

	if (fstat(netns_fd, &status))
		return fail_errno("cannot find the network namespace");
	/* A station's sockets keep its namespace alive, so the inode number is not reused. */
	LIST_EACH(station, &network->stations, link)
		if (station->inode == status.st_ino) {
			station->users++;
			*out = station;
			return 0;
		}

	struct station *station = xcalloc(1, sizeof(*station));
	*station = (struct station){.network = network, .inode = status.st_ino, .users = 1};
	station->netns_fd = fcntl(netns_fd, F_DUPFD_CLOEXEC, 0);
	LIST_INSERT_HEAD(&network->stations, station, link);
	int err = netns_open(station->netns_fd, port, &station->netns);
	for (unsigned i = 0; !err && i < LISTENER_COUNT; i++)
		err = watch_listener(station, i);
	if (err)
		station_release(station);
	else
		*out = station;
	return err;
}

void station_release(struct station *station)
{
	if (!station || --station->users)
		return;
	for (unsigned i = 0; i < LISTENER_COUNT; i++)
		sd_event_source_disable_unref(station->sources[i]);
	netns_close(&station->netns);
	fd_close(&station->netns_fd);
	LIST_REMOVE(station, link);
	free(station);
}
