#include "resolver/name_files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "first_bytes_state.h"
#include "resolver/addresses.h"

#define MAX_HOSTS_SIZE (32 << 20)
#define MAX_RESOLV_CONF_SIZE (64 << 10)
#define BLANKS " \t\r"

/* A user may have arranged the mounts, so this opens nothing but a plain, public file. */
static int read_public_file(int root_fd, const char *path, size_t limit, struct buffer *out)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    !(status.st_mode & S_IROTH) || !status.st_size)
		return 0;
	AUTO_FREE char *link = xformat("/proc/self/fd/%d", fd);
	AUTO_CLOSE int file = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int err = file < 0 ? fail_errno("cannot open") : fd_read_all(file, limit, out);
	return err ? fail(err, "%s: %s", path, last_error()) : 0;
}

static char *next_line(char **rest)
{
	char *line = strsep(rest, "\n");

	if (line)
		line[strcspn(line, "#;")] = '\0';
	return line;
}

static char *next_name(char **rest)
{
	char *name = strtok_r(NULL, BLANKS, rest);

	for (char *at = name; at && *at; at++)
		*at = (char)(*at == '.' && !at[1] ? '\0' : lower_case(*at));
	return name;
}

int hosts_file_read(int root_fd, hosts_visitor *visit, void *context)
{
	AUTO_BUFFER text = {0};
	int err = read_public_file(root_fd, _PATH_HOSTS, MAX_HOSTS_SIZE, &text);

	for (char *rest = text.data, *line; !err && (line = next_line(&rest));) {
		char *words, *first = strtok_r(line, BLANKS, &words);
		union address address;

		/* Block lists map many thousands of names to this, and it grants nothing. */
		if (!first || equals(first, "0.0.0.0") || !address_parse(first, &address))
			continue;
		for (const char *name; (name = next_name(&words));)
			if (*name && strlen(name) < HOST_NAME_LIMIT)
				visit(context, name, &address);
	}
	return err;
}

/* The words after each of the two keywords in resolv.conf. */
static void read_option(int root_fd, const char *keyword, const char *synonym, struct strings *out)
{
	AUTO_BUFFER text = {0};

	if (read_public_file(root_fd, _PATH_RESCONF, MAX_RESOLV_CONF_SIZE, &text))
		return;
	for (char *rest = text.data, *line; (line = next_line(&rest));) {
		char *words, *first = strtok_r(line, BLANKS, &words);

		if (first && (equals(first, keyword) || equals(first, synonym)))
			for (const char *name; (name = next_name(&words));)
				strings_add(out, name);
	}
}

void search_domains_read(int root_fd, struct strings *domains)
{
	char host[HOST_NAME_MAX + 1] = "";

	read_option(root_fd, "search", "domain", domains);
	if (!domains->count && !gethostname(host, sizeof(host) - 1) && strchr(host, '.'))
		strings_add(domains, strchr(host, '.') + 1);
}

size_t name_servers_read(int root_fd, union address *servers)
{
	AUTO_STRINGS listed = {0};
	size_t count = 0;

	read_option(root_fd, "nameserver", "nameserver", &listed);
	FOR_EACH(text, &listed)
		count += count < MAXNS && address_parse(*text, &servers[count]);
	return count;
}
