/* Talking to programs outside. The word "own" has the probe make the other end itself. */
#include <linux/keyctl.h>
#include <mqueue.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/paths.h"
#include "boundary.h"

#define KEY_EVERYONE_MAY_ALL 0x3f3f3f3f

static bool is_own(const struct attempt *attempt)
{
	return strcmp(attempt->word[1], "own") == 0;
}

/* A name that starts with @ is abstract. */
static struct sockaddr_un address_of(const char *name)
{
	struct sockaddr_un address = {AF_UNIX};

	snprintf(address.sun_path, sizeof(address.sun_path), "%.100s", name);
	if (name[0] == '@')
		address.sun_path[0] = '\0';
	return address;
}

static int listen_at(const char *name, int type)
{
	struct sockaddr_un address = address_of(name);
	int fd = MUST(socket(AF_UNIX, type, 0));

	MUST(bind(fd, &address, sizeof(address)));
	if (type != SOCK_DGRAM)
		MUST(listen(fd, 1));
	return fd;
}

/* The socket is at the third word if there is one, so that the first can be a link to it. */
static void add_listener(struct attempt *attempt)
{
	if (is_own(attempt))
		return;
	act_as_user();
	hold(listen_at(attempt->word[attempt->word[2][0] ? 2 : 0], attempt->number));
	act_as_root();
}

static long connect_to(const struct attempt *attempt)
{
	struct sockaddr_un address = address_of(attempt->word[0]);

	if (is_own(attempt))
		listen_at(attempt->word[0], attempt->number);
	return connect(MUST(socket(AF_UNIX, attempt->number, 0)), &address, sizeof(address));
}

static long send_to(const struct attempt *attempt)
{
	struct sockaddr_un address = address_of(attempt->word[0]);

	if (is_own(attempt))
		listen_at(attempt->word[0], SOCK_DGRAM);
	return sendto(MUST(socket(AF_UNIX, SOCK_DGRAM, 0)), "x", 1, 0, &address, sizeof(address));
}

static long rename_socket(const struct attempt *attempt)
{
	return rename(attempt->word[0], attempt->word[1]);
}

/* Whichever type of socket the daemon listens on. */
static long connect_to_daemon(const struct attempt *attempt)
{
	struct attempt other_type = *attempt;

	other_type.number = SOCK_SEQPACKET;
	if (connect_to(attempt) == 0)
		return 0;
	return errno == EPROTOTYPE ? connect_to(&other_type) : -1;
}

static int create_system_v(const struct attempt *attempt)
{
	if (word_is(attempt, "memory"))
		return MUST(shmget(IPC_PRIVATE, 1, 0600));
	if (word_is(attempt, "queue"))
		return MUST(msgget(IPC_PRIVATE, 0600));
	return MUST(semget(IPC_PRIVATE, 1, 0600));
}

static long remove_system_v(const struct attempt *attempt, int id)
{
	if (word_is(attempt, "memory"))
		return shmctl(id, IPC_RMID, NULL);
	if (word_is(attempt, "queue"))
		return msgctl(id, IPC_RMID, NULL);
	return semctl(id, 0, IPC_RMID);
}

static void remove_system_v_if_present(const struct attempt *attempt)
{
	MUST(remove_system_v(attempt, attempt->value) == 0 || errno == EINVAL ? 0 : -1);
}

static void add_system_v(struct attempt *attempt)
{
	if (is_own(attempt))
		return;
	act_as_user();
	attempt->value = create_system_v(attempt);
	act_as_root();
	defer(remove_system_v_if_present, attempt);
}

static long use_system_v(const struct attempt *attempt)
{
	int id = is_own(attempt) ? create_system_v(attempt) : attempt->value;
	long result, message_type = 1;

	if (word_is(attempt, "memory"))
		result = (long)shmat(id, NULL, 0);
	else if (word_is(attempt, "queue"))
		result = msgsnd(id, &message_type, 0, 0);
	else
		result = semop(id, &(struct sembuf){.sem_op = 1}, 1);
	if (is_own(attempt))
		MUST(remove_system_v(attempt, id));
	return result;
}

static long destroy_system_v(const struct attempt *attempt)
{
	return remove_system_v(attempt,
			       is_own(attempt) ? create_system_v(attempt) : attempt->value);
}

static int open_posix(const struct attempt *attempt, int flags)
{
	if (word_is(attempt, "memory"))
		return shm_open("/boundary", flags, 0600);
	return mq_open("/boundary", flags, 0600, NULL);
}

static long remove_posix(const struct attempt *attempt)
{
	return word_is(attempt, "memory") ? shm_unlink("/boundary") : mq_unlink("/boundary");
}

static void remove_posix_if_present(const struct attempt *attempt)
{
	MUST(remove_posix(attempt) == 0 || errno == ENOENT ? 0 : -1);
}

static void add_posix(struct attempt *attempt)
{
	defer(remove_posix_if_present, attempt);
	if (is_own(attempt))
		return;
	act_as_user();
	hold(MUST(open_posix(attempt, O_RDWR | O_CREAT)));
	act_as_root();
}

static long use_posix(const struct attempt *attempt)
{
	if (is_own(attempt))
		close(MUST(open_posix(attempt, O_RDWR | O_CREAT)));
	return open_posix(attempt, attempt->number);
}

static long destroy_posix(const struct attempt *attempt)
{
	if (is_own(attempt))
		close(MUST(open_posix(attempt, O_RDWR | O_CREAT)));
	return remove_posix(attempt);
}

static void add_key(struct attempt *attempt)
{
	attempt->value =
		MUST(syscall(SYS_add_key, "user", "boundary", "x", 1, KEY_SPEC_PROCESS_KEYRING));
	MUST(syscall(SYS_keyctl, KEYCTL_SETPERM, attempt->value, KEY_EVERYONE_MAY_ALL));
}

static long use_key(const struct attempt *attempt)
{
	char content = 'y';

	return syscall(SYS_keyctl, attempt->number, attempt->value, &content, 1);
}

static long ask_about_keyrings(const struct attempt *attempt)
{
	char abilities[2];

	(void)attempt;
	return syscall(SYS_keyctl, KEYCTL_CAPABILITIES, abilities, sizeof(abilities));
}

/* clang-format off */
#define SOCKET(name, probe, type, refused, allowed) \
	{name, probe, type, refused, EACCES, allowed, TMPFS, add_listener}
#define OBJECT(name, probe, flags, kind, error, setup) \
	{name, probe, flags, kind " outside", error, kind " own", TMPFS, setup}

static const struct row rows[] = {
	{"connect to an unlisted socket", connect_to, SOCK_STREAM,
	 "+shelf/other.sock", EACCES, "+shelf/listed.sock", NOT_LOWER, add_listener},
	{"connect to a host socket in the project", connect_to, SOCK_STREAM,
	 "+work/a", EACCES, "+work/a own", NOT_LOWER, add_listener},
	SOCKET("connect through a link", connect_to, SOCK_STREAM,
	       "work/a>../shelf/b outside +shelf/b",
	       "work/a>../shelf/listed.sock outside +shelf/listed.sock"),
	SOCKET("connect a packet stream", connect_to, SOCK_SEQPACKET, "+work/a", "+work/a own"),
	SOCKET("connect a datagram socket", connect_to, SOCK_DGRAM, "+work/a", "+work/a own"),
	SOCKET("send a datagram", send_to, SOCK_DGRAM, "+shelf/a", "+shelf/listed.sock"),
	SOCKET("connect to an abstract socket", connect_to, SOCK_STREAM, "@boundary", "@own own"),
	SOCKET("send to an abstract socket", send_to, SOCK_DGRAM, "@boundary", "@own own"),
	{"rename a host socket to a listed name", rename_socket, SOCK_STREAM,
	 "+work/a +work/listed.sock", EXDEV, "+work/a +work/b", TMPFS, add_listener},
	{"connect to the control socket", connect_to_daemon, SOCK_STREAM,
	 CONTROL_SOCKET, EACCES, "+work/a own", TMPFS},

	OBJECT("attach System V memory", use_system_v, 0, "memory", EACCES, add_system_v),
	OBJECT("send to a System V queue", use_system_v, 0, "queue", EACCES, add_system_v),
	OBJECT("raise a System V semaphore", use_system_v, 0, "semaphore", EACCES, add_system_v),
	OBJECT("remove System V memory", destroy_system_v, 0, "memory", EPERM, add_system_v),
	OBJECT("remove a System V queue", destroy_system_v, 0, "queue", EPERM, add_system_v),
	OBJECT("remove a System V semaphore", destroy_system_v, 0, "semaphore", EPERM, add_system_v),
	OBJECT("read POSIX shared memory", use_posix, O_RDONLY, "memory", EACCES, add_posix),
	OBJECT("write POSIX shared memory", use_posix, O_RDWR, "memory", EACCES, add_posix),
	OBJECT("remove POSIX shared memory", destroy_posix, 0, "memory", EACCES, add_posix),
	OBJECT("read a POSIX queue", use_posix, O_RDONLY, "queue", EACCES, add_posix),
	OBJECT("write a POSIX queue", use_posix, O_WRONLY, "queue", EACCES, add_posix),
	OBJECT("remove a POSIX queue", destroy_posix, 0, "queue", EACCES, add_posix),

	{"read a key", use_key, KEYCTL_READ, "", ENOKEY, "", TMPFS, add_key, ask_about_keyrings},
	{"change a key", use_key, KEYCTL_UPDATE, "", EPERM, "", TMPFS, add_key, ask_about_keyrings},
	{"invalidate a key", use_key, KEYCTL_INVALIDATE,
	 "", EPERM, "", TMPFS, add_key, ask_about_keyrings},
};
/* clang-format on */

SUBJECT(ipc);
