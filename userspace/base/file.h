#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

/* Each appends to `out`, and fails with -EFBIG once there are more than `limit` bytes. */
int fd_read_all(int fd, size_t limit, struct buffer *out);
int file_read(const char *path, size_t limit, struct buffer *out);

int fd_write_all(int fd, const void *data, size_t size);
/* Readers see the old content or the new, never a part. */
int file_replace(const char *path, mode_t mode, const void *data, size_t size);

/* Creates the folder and its missing parents. Those that it creates get exactly `mode`. */
int folder_create(const char *path, mode_t mode);

/* Appends the names in the folder, without "." and "..". */
int folder_list(const char *path, struct strings *names);
/* Removes a tree of any depth, read-only folders too. Follows no link and enters no mount. */
int folder_remove(const char *path);

static inline uint64_t stamp_add(uint64_t stamp, uint64_t fact)
{
	return (stamp + fact + 1) * 0x9e3779b97f4a7c15ULL;
}

/* Folds the file's identity, size and times into `stamp`, so that any edit changes the result. */
uint64_t file_stamp(uint64_t stamp, const char *path);

/* Closes every descriptor above stderr that is not in `keep`. */
void close_all_except(const int *keep, size_t count);
