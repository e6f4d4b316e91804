#include "mounts/mounts.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "names.h"

/* The kernel allows 100,000 mounts in a namespace by default. */
#define MAX_MOUNTINFO_SIZE (64 << 20)

static bool is_octal(char c)
{
	return c >= '0' && c <= '7';
}

static char *unescape(const char *field)
{
	char *path = xstrdup(field), *out = path;

	for (const char *in = field; *in; in++) {
		if (in[0] == '\\' && is_octal(in[1]) && is_octal(in[2]) && is_octal(in[3])) {
			*out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return path;
}

static int parse_line(char *line, struct mounts *mounts)
{
	enum {
		DEVICE = 2,
		ROOT,
		POINT,
		FIELDS
	};
	char *fields[FIELDS], *end;

	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = strsep(&line, " ");
	char *type = line ? strstr(line, " - ") : NULL;
	if (!type)
		return -EINVAL;
	type += strlen(" - ");
	unsigned long major = strtoul(fields[DEVICE], &end, 10);
	if (*end != ':')
		return -EINVAL;

	struct mount *mount = PUSH(mounts);
	mount->device = (uint32_t)(major << MINOR_BITS | strtoul(end + 1, NULL, 10));
	mount->root = unescape(fields[ROOT]);
	mount->point = unescape(fields[POINT]);
	mount->type = xstrndup(type, strcspn(type, " "));
	if (equals(mount->type, "proc"))
		mount->device = DEVICE_PROC;
	else if (equals(mount->type, "sysfs"))
		mount->device = DEVICE_SYSFS;

	/* A bound file that was replaced keeps its last name in the kernel. */
	char *deleted = strstr(mount->root, "//deleted");
	if (deleted)
		*deleted = '\0';
	return 0;
}

int mounts_parse(const char *mountinfo, struct mounts **out)
{
	AUTO(mounts) *mounts = xcalloc(1, sizeof(*mounts));
	AUTO_FREE char *copy = xstrdup(mountinfo);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (*line && parse_line(line, mounts))
			return fail(-EINVAL, "cannot understand line %zu of the mount table",
				    mounts->count + 1);
	*out = MOVE(mounts);
	return 0;
}

int mounts_read(int fd, struct mounts **out)
{
	AUTO_BUFFER text = {0};

	if (lseek(fd, 0, SEEK_SET))
		return fail_errno("cannot read the mount table");
	int err = fd_read_all(fd, MAX_MOUNTINFO_SIZE, &text);
	if (err)
		return fail(err, "the mount table: %s", last_error());
	return mounts_parse(text.data, out);
}

int mounts_read_own(struct mounts **out)
{
	AUTO_CLOSE int fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot open /proc/self/mountinfo") : mounts_read(fd, out);
}

void mounts_free(struct mounts *mounts)
{
	if (!mounts)
		return;
	FOR_EACH(mount, mounts) {
		free(mount->root);
		free(mount->point);
		free(mount->type);
	}
	free(mounts->items);
	free(mounts);
}

const char *mounts_find_type(const struct mounts *mounts, const char *type)
{
	FOR_EACH(mount, mounts)
		if (equals(mount->type, type) && equals(mount->root, "/"))
			return mount->point;
	return NULL;
}

int find_cgroup2(const struct mounts *mounts, const char **point)
{
	*point = mounts_find_type(mounts, "cgroup2");
	if (*point)
		return 0;
	return fail(-ENOTSUP, "cgroup2 is not mounted\n"
			      "Fix: sudo mount -t cgroup2 none /sys/fs/cgroup\n"
			      "or, with systemd, boot with systemd.unified_cgroup_hierarchy=1.");
}

static char *join(const char *folder, const char *rest)
{
	return equals(folder, "/") && *rest ? xstrdup(rest) : xformat("%s%s", folder, rest);
}

const struct mount *mounts_find(const struct mounts *mounts, const char *path)
{
	const struct mount *top = NULL;

	/* Of mounts on one point, the table lists the one on top last. */
	FOR_EACH(mount, mounts)
		if (path_below(path, mount->point) &&
		    (!top || strlen(mount->point) >= strlen(top->point)))
			top = mount;
	return top;
}

char *mounts_locate(const struct mounts *mounts, const char *path, uint32_t *device)
{
	const struct mount *top = mounts_find(mounts, path);

	if (!top)
		return NULL;
	*device = top->device;
	return join(top->root, path_below(path, top->point));
}

void mounts_names(const struct mounts *mounts, uint32_t device, const char *inner,
		  struct strings *out)
{
	FOR_EACH(mount, mounts) {
		const char *rest = mount->device == device ? path_below(inner, mount->root) : NULL;

		if (!rest)
			continue;
		AUTO_FREE char *name = join(mount->point, rest);
		if (!strings_contain(out, name))
			strings_add(out, name);
	}
}

void mounts_aliases(const struct mounts *mounts, const char *path, struct strings *out)
{
	uint32_t device = 0;
	AUTO_FREE char *inner = mounts_locate(mounts, path, &device);

	strings_add(out, path);
	if (inner)
		mounts_names(mounts, device, inner, out);
}
