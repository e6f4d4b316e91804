/* Any text as the host configuration. */
#include <sys/mman.h>

#include "base/file.h"
#include "policy/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("paddock.json", MFD_CLOEXEC);
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
	struct host_config config;

	if (fd_write_all(fd, data, size) ||
	    (!host_config_read(path, &config) && !config.sandboxes_per_user))
		abort();
	return 0;
}
