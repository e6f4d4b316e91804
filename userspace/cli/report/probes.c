/*
 * No probe reads or writes content, or sends a packet to a host. A refusal counts only if paddock
 * recorded it, since file modes and missing names give errors too.
 */
#include <fcntl.h>
#include <netdb.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "audit/event.h"
#include "base/sorted.h"
#include "base/text.h"
#include "cli/report/report.h"
#include "cli/run/launch.h"
#include "policy/domain.h"

#define QUIETLY (O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

struct result {
	enum finding finding;
	bool needs_event; /* a refusal might have another cause */
};

struct probing {
	struct claims *claims;
	struct result *results; /* shared with the sandbox */
};

static enum finding try_open(const char *path, int flags)
{
	AUTO_CLOSE int fd = open(path, flags | QUIETLY, 0600);

	if (fd >= 0 && flags & O_EXCL)
		(void)unlink(path);
	return fd >= 0 ? FINDING_ALLOWED : errno == EACCES ? FINDING_REFUSED : FINDING_NONE;
}

static enum finding probe_file(const struct claim *claim)
{
	AUTO_FREE char *inside =
		xformat("%s/.paddock-probe", equals(claim->subject, "/") ? "" : claim->subject);
	struct stat status;

	/* What may not be read may not be created either. */
	if (stat(claim->subject, &status))
		return claim->topic == TOPIC_WRITE || !claim->why.allowed
			       ? try_open(claim->subject, O_WRONLY | O_CREAT | O_EXCL)
			       : FINDING_NONE;
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) /* Opening could do something. */
		return FINDING_NONE;
	if (claim->topic == TOPIC_READ)
		return try_open(claim->subject, O_RDONLY);
	return S_ISDIR(status.st_mode) ? try_open(inside, O_WRONLY | O_CREAT | O_EXCL)
				       : try_open(claim->subject, O_WRONLY);
}

/* The hook judges the address before the kernel finds that it is of the wrong family. */
static enum finding probe_address(const struct sockaddr_in6 *address)
{
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool is_loopback = IN6_IS_ADDR_LOOPBACK(&address->sin6_addr) ||
			   (IN6_IS_ADDR_V4MAPPED(&address->sin6_addr) &&
			    address->sin6_addr.s6_addr[12] == IN_LOOPBACKNET);

	/* Loopback is judged later, by who listens there. */
	if (fd < 0 || is_loopback ||
	    !connect(fd, (const struct sockaddr *)address, sizeof(*address)))
		return FINDING_NONE;
	return errno == EPERM          ? FINDING_REFUSED
	       : errno == EAFNOSUPPORT ? FINDING_ALLOWED
				       : FINDING_NONE;
}

static enum finding probe_host(const struct claim *claim, bool *needs_event)
{
	const struct addrinfo hints = {
		.ai_family = AF_INET6, .ai_socktype = SOCK_STREAM, .ai_flags = AI_V4MAPPED};
	struct addrinfo *found = NULL;
	struct domain domain;

	if (domain_read(claim->subject, false, &domain))
		return FINDING_NONE;
	if (getaddrinfo(domain.host, NULL, &hints, &found))
		return FINDING_REFUSED;
	struct sockaddr_in6 address = *(const struct sockaddr_in6 *)found->ai_addr;

	freeaddrinfo(found);
	address.sin6_port = htons(domain.port);
	*needs_event = false;
	enum finding finding = probe_address(&address);

	/* On an address that it shares with an allowed name, a name is judged in the first bytes.
	 */
	return finding == FINDING_ALLOWED && !claim->why.allowed && !domain.is_address
		       ? FINDING_NONE
		       : finding;
}

/* An empty file of that name is refused, or else is found to be no program. */
static enum finding probe_program(const struct claim *claim)
{
	AUTO_FREE char *path = xformat("%s/%s", getenv("TMPDIR"), claim->subject);
	char *words[] = {path, NULL};

	if (mknod(path, S_IFREG | 0700, 0))
		return FINDING_NONE;
	execv(path, words);
	return errno == ENOEXEC  ? FINDING_ALLOWED
	       : errno == EACCES ? FINDING_REFUSED
				 : FINDING_NONE;
}

static void probe_all(const struct probing *probing, bool of_client)
{
	for (size_t i = 0; i < probing->claims->count; i++) {
		const struct claim *claim = &probing->claims->items[i];
		struct result *result = &probing->results[i];

		if (claim->of_client != of_client)
			continue;
		result->needs_event = true;
		result->finding = claim->topic == TOPIC_HOST
					  ? probe_host(claim, &result->needs_event)
				  : claim->topic == TOPIC_PROGRAM ? probe_program(claim)
								  : probe_file(claim);
	}
}

/* The first process stands for the client, and its child for all the rest. */
static int probe_inside(void *context)
{
	pid_t child = fork();
	int status = 1;

	probe_all(context, child != 0);
	if (child > 0)
		waitpid(child, &status, 0);
	return child && status;
}

static void note_refusal(void *context, const char *line, size_t size)
{
	AUTO_JSON *event = cJSON_ParseWithLength(line, size);
	const char *target = json_text(cJSON_GetObjectItem(event, "unmapped"), "target");
	const char *operation = json_text(cJSON_GetObjectItem(event, "unmapped"), "operation");

	if (target && operation && json_number(event, "action_id") == ACTION_DENIED)
		sorted_add(context, equals(operation, "exec") ? basename(target) : target);
}

static bool was_recorded(const struct strings *refused, const struct claim *claim)
{
	AUTO_FREE char *subject = text_escape(claim->subject);
	AUTO_FREE char *inside = xformat("%s/.paddock-probe", equals(subject, "/") ? "" : subject);

	if (claim->topic == TOPIC_HOST)
		*strrchr(subject, ':') = '\0';
	return sorted_contain(refused, subject) || sorted_contain(refused, inside);
}

static int run_probes(int daemon, const struct policy_request *request, struct probing *probing)
{
	const struct launch_plan plan = {.policy = request,
					 .command = "paddock report",
					 .body = probe_inside,
					 .context = probing};
	AUTO_LAUNCH launch = LAUNCH_INIT;
	AUTO_STRINGS refused = {0};
	uint64_t unrecorded;
	int status = 0;
	int err = launch_confine(daemon, &plan, &launch) ?: launch_release(&launch);

	if (!err && (waitpid(launch.pid, &status, 0) < 0 || status))
		return fail(-ECHILD, "the probes did not finish");
	err = err ?: launch_flush(daemon, &launch, &unrecorded) ?: spool_read(&launch.spool, note_refusal, &refused);
	for (size_t i = 0; !err && i < probing->claims->count; i++) {
		struct claim *claim = &probing->claims->items[i];
		struct result result = probing->results[i];

		if (result.finding != FINDING_REFUSED || !result.needs_event ||
		    was_recorded(&refused, claim))
			claim->finding = result.finding;
	}
	return err;
}

int claims_probe(int daemon, const struct policy_request *request, struct claims *claims)
{
	size_t size = (claims->count + 1) * sizeof(struct result);
	struct probing probing = {claims, mmap(NULL, size, PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0)};

	if (probing.results == MAP_FAILED)
		return fail_errno("cannot prepare the probes");
	int err = run_probes(daemon, request, &probing);
	munmap(probing.results, size);
	return err;
}
