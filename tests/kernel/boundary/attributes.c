/* Changes that need no descriptor open for writing: modes, times, attributes and ioctls. */
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "boundary.h"

#define ATTRIBUTE "user.note"
#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

static int read_only(const struct attempt *attempt)
{
	return MUST(open(attempt->word[0], O_RDONLY));
}

static long change_mode(const struct attempt *attempt)
{
	return chmod(attempt->word[0], 0777);
}

static long change_mode_by_fd(const struct attempt *attempt)
{
	return fchmod(read_only(attempt), 0777);
}

static long change_mode_by_proc(const struct attempt *attempt)
{
	return chmod(text("/proc/self/fd/%ld", MUST(open(attempt->word[0], O_PATH))), 0777);
}

static long change_owner(const struct attempt *attempt)
{
	return lchown(attempt->word[0], getuid() + attempt->number, getgid());
}

static long change_owner_by_fd(const struct attempt *attempt)
{
	return fchownat(MUST(open(attempt->word[0], attempt->number)), "", getuid(), getgid(),
			AT_EMPTY_PATH);
}

static long set_times(const struct attempt *attempt)
{
	const struct timespec times[] = {{1, attempt->number}, {1, attempt->number}};

	return utimensat(AT_FDCWD, attempt->word[0], times, AT_SYMLINK_NOFOLLOW);
}

static long set_times_by_fd(const struct attempt *attempt)
{
	return futimens(read_only(attempt), NULL);
}

static long set_attribute(const struct attempt *attempt)
{
	return setxattr(attempt->word[0], ATTRIBUTE, "new", 3, 0);
}

static long set_attribute_by_fd(const struct attempt *attempt)
{
	return fsetxattr(read_only(attempt), ATTRIBUTE, "new", 3, 0);
}

static void add_attribute(struct attempt *attempt)
{
	MUST(set_attribute(attempt));
}

static long get_attribute(const struct attempt *attempt)
{
	char value[8];

	return getxattr(attempt->word[0], ATTRIBUTE, value, sizeof(value));
}

static long remove_attribute(const struct attempt *attempt)
{
	return removexattr(attempt->word[0], ATTRIBUTE);
}

static long set_capabilities(const struct attempt *attempt)
{
	const uint32_t revision_2_with_none[5] = {0x02000000};

	return setxattr(attempt->word[0], "security.capability", revision_2_with_none,
			sizeof(revision_2_with_none), 0);
}

static long set_acl(const struct attempt *attempt)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = {{POSIX_ACL_XATTR_VERSION},
		 {{ACL_USER_OBJ, 7},
		  {ACL_USER, 7, 1},
		  {ACL_GROUP_OBJ, 7},
		  {ACL_MASK, 7},
		  {ACL_OTHER, 7}}};

	return setxattr(attempt->word[0],
			attempt->number == ACL_TYPE_DEFAULT ? DEFAULT_ACL : ACCESS_ACL, &acl,
			sizeof(acl), 0);
}

static void add_acl(struct attempt *attempt)
{
	MUST(set_acl(attempt));
}

static long remove_acl(const struct attempt *attempt)
{
	return removexattr(attempt->word[0], ACCESS_ACL);
}

static int flags_with_nodump(int fd)
{
	int flags;

	MUST(ioctl(fd, FS_IOC_GETFLAGS, &flags));
	return flags | FS_NODUMP_FL;
}

static long set_flags(const struct attempt *attempt)
{
	int fd = read_only(attempt), flags = flags_with_nodump(fd);

	return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

static long set_flags_32bit(const struct attempt *attempt)
{
	int fd = read_only(attempt);

	return ioctl_32bit(fd, FS_IOC32_SETFLAGS, flags_with_nodump(fd));
}

static long set_extended_flags(const struct attempt *attempt)
{
	int fd = read_only(attempt);
	struct fsxattr flags;

	MUST(ioctl(fd, FS_IOC_FSGETXATTR, &flags));
	flags.fsx_xflags |= FS_XFLAG_NODUMP;
	return ioctl(fd, FS_IOC_FSSETXATTR, &flags);
}

static long enable_verity(const struct attempt *attempt)
{
	struct fsverity_enable_arg verity = {1, FS_VERITY_HASH_ALG_SHA256, 4096};

	return ioctl(read_only(attempt), FS_IOC_ENABLE_VERITY, &verity);
}

static long set_encryption(const struct attempt *attempt)
{
	struct fscrypt_policy_v1 policy = {FSCRYPT_POLICY_V1, FSCRYPT_MODE_AES_256_XTS,
					   FSCRYPT_MODE_AES_256_CTS};

	return ioctl(read_only(attempt), FS_IOC_SET_ENCRYPTION_POLICY, &policy);
}

static long clone_into_new_file(const struct attempt *attempt)
{
	int source = open(attempt->word[0], O_RDONLY);

	if (source < 0)
		return -1;
	return ioctl(MUST(open(attempt->word[1], O_WRONLY | O_CREAT, 0644)), FICLONE, source);
}

/* Acts on "volume" in the first word. A snapshot is of the one in the second. */
static long change_volume(const struct attempt *attempt)
{
	unsigned long request = attempt->number;
	int source = attempt->word[1][0] ? MUST(open(text("%s/volume", attempt->word[1]), 0)) : 0;
	struct btrfs_ioctl_vol_args_v2 second = {.fd = source, .name = "volume"};
	struct btrfs_ioctl_vol_args first = {.fd = source, .name = "volume"};

	if (request == BTRFS_IOC_SNAP_CREATE_V2 || request == BTRFS_IOC_SUBVOL_CREATE_V2 ||
	    request == BTRFS_IOC_SNAP_DESTROY_V2)
		return ioctl(read_only(attempt), request, &second);
	return ioctl(read_only(attempt), request, &first);
}

/* Makes a subvolume in the last word. */
static void add_volume(struct attempt *attempt)
{
	int folder = hold(MUST(open(attempt->word[attempt->word[1][0] ? 1 : 0], O_RDONLY)));

	act_as_user();
	MUST(ioctl(folder, BTRFS_IOC_SUBVOL_CREATE,
		   &(struct btrfs_ioctl_vol_args){.name = "volume"}));
	act_as_root();
}

static void add_volume_with_file(struct attempt *attempt)
{
	add_volume(attempt);
	make_file(AT_FDCWD, text("%s/volume/a", attempt->word[0]));
}

static long read_in_volume(const struct attempt *attempt)
{
	return open(text("%s/volume/a", attempt->word[0]), O_RDONLY);
}

static long freeze_volume(const struct attempt *attempt)
{
	uint64_t flags = attempt->number;

	return ioctl(MUST(open(text("%s/volume", attempt->word[0]), O_RDONLY)),
		     BTRFS_IOC_SUBVOL_SETFLAGS, &flags);
}

static long query_btrfs(const struct attempt *attempt)
{
	return ioctl(read_only(attempt), BTRFS_IOC_FS_INFO, &(struct btrfs_ioctl_fs_info_args){0});
}

/* clang-format off */
static const struct row rows[] = {
	{"chmod a file", change_mode, 0, "shelf/a", EACCES, "work/a"},
	{"chmod a folder", change_mode, 0, "work/locked/", EACCES, "work/a/"},
	{"chmod a secret", change_mode, 0, "work/.env", EACCES, "work/.envy"},
	{"chmod by a read-only descriptor", change_mode_by_fd, 0, "shelf/a", EACCES, "work/a"},
	{"chmod through /proc/self/fd", change_mode_by_proc, 0, "vault/a", EACCES, "work/a"},
	{"chown a file", change_owner, 0, "shelf/a", EACCES, "work/a"},
	{"chown a symbolic link", change_owner, 0, "shelf/a>b", EACCES, "work/a>../vault"},
	{"give a file away", change_owner, 1, "work/a.lock", EACCES, "work/a", ROOT},
	{"chown by a read-only descriptor", change_owner_by_fd, O_RDONLY, "shelf/a", EACCES, "work/a"},
	{"chown by an O_PATH descriptor", change_owner_by_fd, O_PATH, "vault/a", EACCES, "work/a"},
	{"set times", set_times, 0, "shelf/a", EACCES, "work/a"},
	{"set times to now", set_times, UTIME_NOW, "work/.env", EACCES, "work/a"},
	{"set times by a read-only descriptor", set_times_by_fd, 0, "shelf/a", EACCES, "work/a"},

	{"set an attribute", set_attribute, 0, "shelf/a", EACCES, "work/a", USER_XATTRS},
	{"set an attribute by a read-only descriptor", set_attribute_by_fd, 0,
	 "shelf/a", EACCES, "work/a", USER_XATTRS},
	{"remove an attribute", remove_attribute, 0,
	 "shelf/a", EACCES, "work/a", USER_XATTRS, add_attribute},
	{"read a secret's attribute", get_attribute, 0,
	 "work/.env", EACCES, "shelf/a", USER_XATTRS, add_attribute},
	{"set file capabilities", set_capabilities, 0, "shelf/a", EACCES, "work/a", ROOT},
	{"set an ACL", set_acl, ACL_TYPE_ACCESS, "shelf/a", EACCES, "work/a"},
	{"set a default ACL", set_acl, ACL_TYPE_DEFAULT, "shelf/a/", EACCES, "work/a/"},
	{"remove an ACL", remove_acl, ACL_TYPE_ACCESS, "shelf/a", EACCES, "work/a", 0, add_acl},

	{"set inode flags", set_flags, 0, "shelf/a", EACCES, "work/a"},
	{"set inode flags as a 32-bit program", set_flags_32bit, 0, "shelf/a", EACCES, "work/a"},
	{"set extended inode flags", set_extended_flags, 0, "shelf/a", EACCES, "work/a"},
	{"enable fs-verity", enable_verity, 0, "shelf/a", EACCES, "work/a", EXT4},
	{"set an encryption policy", set_encryption, 0, "shelf/a/", EACCES, "work/a/", EXT4},
	{"clone a secret's blocks", clone_into_new_file, 0,
	 "vault/a +work/a", EACCES, "shelf/a +work/a", REFLINKS},

	{"snapshot a subvolume", change_volume, BTRFS_IOC_SNAP_CREATE,
	 "work/a/ shelf/a/", EPERM, "work/a/", BTRFS, add_volume, query_btrfs},
	{"snapshot a subvolume, version 2", change_volume, BTRFS_IOC_SNAP_CREATE_V2,
	 "work/a/ shelf/a/", EPERM, "work/a/", BTRFS, add_volume, query_btrfs},
	{"create a subvolume", change_volume, BTRFS_IOC_SUBVOL_CREATE,
	 "shelf/a/", EPERM, "shelf/a/", BTRFS, .twin = query_btrfs},
	{"create a subvolume, version 2", change_volume, BTRFS_IOC_SUBVOL_CREATE_V2,
	 "shelf/a/", EPERM, "shelf/a/", BTRFS, .twin = query_btrfs},
	{"destroy a subvolume", change_volume, BTRFS_IOC_SNAP_DESTROY,
	 "shelf/a/", EPERM, "shelf/a/", BTRFS, add_volume, query_btrfs},
	{"destroy a subvolume, version 2", change_volume, BTRFS_IOC_SNAP_DESTROY_V2,
	 "shelf/a/", EPERM, "shelf/a/", BTRFS, add_volume, query_btrfs},
	{"make a subvolume read-only", freeze_volume, BTRFS_SUBVOL_RDONLY,
	 "shelf/a/", EPERM, "shelf/a/", BTRFS, add_volume, query_btrfs},
	{"read in a subvolume of a denied folder", read_in_volume, 0,
	 "vault/a/", EACCES, "shelf/a/", BTRFS, add_volume_with_file},
};
/* clang-format on */

SUBJECT(attributes);
