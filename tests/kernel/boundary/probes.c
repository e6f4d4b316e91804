#include <stdarg.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "boundary.h"

const char *text(const char *format, ...)
{
	static char texts[8][512];
	static size_t next;
	char *result = texts[next++ % COUNT_OF(texts)];
	va_list args;

	va_start(args, format);
	vsnprintf(result, sizeof(texts[0]), format, args);
	va_end(args);
	return result;
}

bool word_is(const struct attempt *attempt, const char *word)
{
	return strcmp(attempt->word[0], word) == 0;
}

int reopen(int fd, int flags)
{
	return open(text("/proc/self/fd/%d", fd), flags);
}

/* 32-bit programs reach another hook. Their entry point is open to 64-bit ones too. */
long ioctl_32bit(int fd, unsigned request, int argument)
{
	enum {
		I386_IOCTL = 54
	};
	int *low = (int *)MUST(mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0));
	int result = I386_IOCTL;

	*low = argument;
	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(fd), "c"(request), "d"(low)
			 : "memory", "r8", "r9", "r10", "r11");
	munmap(low, sizeof(int));
	errno = -result;
	return result;
}

void continue_in_child(void)
{
	pid_t child = MUST(fork());
	int status;

	if (child == 0)
		return;
	MUST(waitpid(child, &status, 0));
	_exit(status != 0);
}

long open_with(const struct attempt *attempt)
{
	return open(attempt->word[0], attempt->number, 0644);
}

long open_to_read(const struct attempt *attempt)
{
	return open(attempt->word[0], O_RDONLY);
}

long make_folder(const struct attempt *attempt)
{
	return mkdir(attempt->word[0], 0755);
}

/* As a device, the node is a second /dev/zero, or a RAM disk that does not exist. */
long make_node(const struct attempt *attempt)
{
	return mknod(attempt->word[0], attempt->number | 0644, makedev(1, 5));
}

long remove_with(const struct attempt *attempt)
{
	return unlinkat(AT_FDCWD, attempt->word[0], attempt->number);
}

void pass_file(struct attempt *attempt)
{
	attempt->fd = hold(MUST(open(attempt->word[0], attempt->number)));
}

long take_descriptor(const struct attempt *attempt)
{
	errno = attempt->dropped ? WITHHELD : EBADF;
	return attempt->fd;
}

struct file_handle *handle_of(const char *path)
{
	static union {
		struct file_handle handle;
		char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} result;
	int mount_id;

	result.handle.handle_bytes = MAX_HANDLE_SZ;
	MUST(name_to_handle_at(AT_FDCWD, path, &result.handle, &mount_id, 0));
	return &result.handle;
}

pid_t daemon_pid(void)
{
	AUTO_CLOSE int fd = MUST(open("/run/boundary/daemon.pid", O_RDONLY));
	char digits[16] = "";
	pid_t pid;

	MUST(read(fd, digits, sizeof(digits) - 1));
	pid = strtol(digits, NULL, 10);
	return MUST(pid > 1 ? pid : -1);
}
