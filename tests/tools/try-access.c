/* For each line "OPERATION PATH" on stdin, makes the real system call and prints how it went. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/text.h"

static int try_exec(const char *path)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		execl(path, path, "--version", NULL);
		_exit(errno == EACCES ? EACCES : 0);
	}
	waitpid(child, &status, 0);
	return WEXITSTATUS(status) == EACCES ? EACCES : 0;
}

static int try_operation(const char *operation, const char *path)
{
	if (equals(operation, "exec"))
		return try_exec(path);
	if (equals(operation, "io_uring"))
		return syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}) < 0 ? errno : 0;
	bool existed = access(path, F_OK) == 0;
	AUTO_CLOSE int fd =
		open(path, equals(operation, "read") ? O_RDONLY : O_WRONLY | O_CREAT, 0600);

	if (fd < 0)
		return errno;
	return existed || unlink(path) == 0 ? 0 : errno;
}

int main(void)
{
	char operation[16], path[4096];

	while (scanf("%15s %4095[^\n]", operation, path) == 2) {
		int err = try_operation(operation, path);

		printf("%s %s %s\n",
		       !err            ? "allowed"
		       : err == EACCES ? "denied"
				       : strerrorname_np(err),
		       operation, path);
		fflush(stdout);
	}
	return 0;
}
