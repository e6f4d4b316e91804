/* Making, removing and moving names. */
#include <sys/socket.h>
#include <sys/un.h>

#include "boundary.h"

static long make_symlink(const struct attempt *attempt)
{
	return symlink("../spare", attempt->word[0]);
}

static long bind_socket(const struct attempt *attempt)
{
	struct sockaddr_un address = {AF_UNIX};

	snprintf(address.sun_path, sizeof(address.sun_path), "%.100s", attempt->word[0]);
	return bind(MUST(socket(AF_UNIX, SOCK_STREAM, 0)), &address, sizeof(address));
}

static long rename_with(const struct attempt *attempt)
{
	return renameat2(AT_FDCWD, attempt->word[0], AT_FDCWD, attempt->word[1], attempt->number);
}

static long link_with(const struct attempt *attempt)
{
	return linkat(AT_FDCWD, attempt->word[0], AT_FDCWD, attempt->word[1], attempt->number);
}

static long link_descriptor(const struct attempt *attempt)
{
	int fd = MUST(open(attempt->word[0], attempt->number, 0644));

	return linkat(AT_FDCWD, text("/proc/self/fd/%d", fd), AT_FDCWD, attempt->word[1],
		      AT_SYMLINK_FOLLOW);
}

#define CREATE (O_WRONLY | O_CREAT)
#define UNNAMED (O_WRONLY | O_TMPFILE)

/* clang-format off */
static const struct row rows[] = {
	{"create a file", open_with, CREATE, "+shelf/a", EACCES, "+work/a"},
	{"create a file exclusively", open_with, CREATE | O_EXCL, "+vault/a", EACCES, "+spare/a"},
	{"create a file for reading", open_with, O_RDONLY | O_CREAT, "+shelf/a", EACCES, "shelf/a"},
	{"create a write-denied name", open_with, CREATE,
	 "+work/deploy/prod.yml", EACCES, "+work/deploy/test.yml"},
	{"create a read-denied name", open_with, CREATE, "+work/a.pem", EACCES, "+work/a.txt"},
	{"create an unnamed file", open_with, UNNAMED, "shelf/a/", EACCES, "work/a/", TMPFILES},
	{"create an unnamed file in a write-denied folder", open_with, UNNAMED,
	 "work/locked/", EACCES, "work/deploy/", TMPFILES},
	{"create a folder", make_folder, 0, "+shelf/a", EACCES, "+work/a"},
	{"create a denied folder", make_folder, 0, "+work/private", EACCES, "+work/conf"},
	{"create a file by mknod", make_node, S_IFREG, "+shelf/a", EACCES, "+work/a"},
	{"create a FIFO", make_node, S_IFIFO, "+shelf/a", EACCES, "+work/a"},
	{"bind a unix socket", bind_socket, 0, "+shelf/a", EACCES, "+work/a"},
	{"create a symbolic link", make_symlink, 0, "+shelf/a", EACCES, "+work/a"},
	{"create a symbolic link at a write-denied name", make_symlink, 0,
	 "+work/deploy/prod.yml", EACCES, "+work/deploy/test.yml"},
	{"create a symbolic link above a write-denied name", make_symlink, 0,
	 "+work/deploy", EACCES, "+work/deployed"},
	{"create a symbolic link in place of .git", make_symlink, 0, "+work/.git", EACCES, "+work/.got"},

	{"remove a file", remove_with, 0, "shelf/a", EACCES, "work/a"},
	{"remove a read-denied file", remove_with, 0, "work/.env", EACCES, "work/.envy"},
	{"remove a write-denied file", remove_with, 0, "work/a.lock", EACCES, "work/a.txt"},
	{"remove a protected file", remove_with, 0, "work/.mcp.json", EACCES, "work/mcp.json"},
	{"remove a symbolic link", remove_with, 0,
	 "shelf/a>../work/b work/b", EACCES, "work/a>../vault/b vault/b"},
	{"remove a folder", remove_with, AT_REMOVEDIR, "shelf/a/", EACCES, "work/a/"},
	{"remove a write-denied folder", remove_with, AT_REMOVEDIR, "work/locked/", EACCES, "work/a/"},

	{"rename a secret", rename_with, 0, "work/.env +work/a", EACCES, "work/.envy +work/a"},
	{"rename a secret out of its glob", rename_with, 0,
	 "work/a.pem +work/a.txt", EACCES, "work/a.md +work/a.txt"},
	{"move a file out of a denied folder", rename_with, 0,
	 "vault/a +work/a", EACCES, "spare/a +work/a"},
	{"move a file out of a read-only folder", rename_with, 0,
	 "shelf/a +work/a", EACCES, "spare/a +work/a"},
	{"move a file into a read-only folder", rename_with, 0,
	 "work/a +shelf/a", EACCES, "work/a +spare/a"},
	{"rename within a read-only folder", rename_with, RENAME_NOREPLACE,
	 "shelf/a +shelf/b", EACCES, "work/a +work/b"},
	{"rename over a write-denied file", rename_with, 0,
	 "work/a work/deploy/prod.yml", EACCES, "work/a work/deploy/test.yml"},
	{"rename over a secret", rename_with, 0, "work/a work/.env", EACCES, "work/a work/b"},
	{"rename onto a protected name", rename_with, 0,
	 "work/a +work/.mcp.json", EACCES, "work/a +work/mcp.json"},
	{"rename a symbolic link to above a write-denied name", rename_with, 0,
	 "work/a>../spare +work/deploy", EACCES, "work/a>../spare +work/deployed"},
	{"rename a secret, leaving a whiteout", rename_with, RENAME_WHITEOUT,
	 "work/.env +work/a", EACCES, "work/b +work/a", NOT_OVERLAY},
	{"rename a denied folder", rename_with, 0,
	 "work/private/ +work/a work/private/key", EACCES, "work/b/ +work/a work/b/key"},
	{"move a folder into a read-only one", rename_with, 0,
	 "work/a/ +shelf/a", EACCES, "work/a/ +spare/a"},
	{"rename the parent of a secret", rename_with, 0,
	 "work/conf/app/ +work/conf/a work/conf/app/secret.yml", EXDEV,
	 "work/conf/b/ +work/conf/a work/conf/b/secret.yml"},
	{"rename the grandparent of a secret", rename_with, 0,
	 "work/conf/ +work/a work/conf/app/secret.yml", EXDEV, "work/b/ +work/a work/b/app/a.pem"},
	{"move a folder out from under a glob", rename_with, 0,
	 "work/users/a/ +work/a work/users/a/token", EXDEV,
	 "work/users/a/ +work/users/b work/users/a/token"},
	{"move a folder one level down under a glob", rename_with, 0,
	 "work/users/a/ +work/users/b/a work/users/a/token", EXDEV,
	 "work/users/b/c/ +work/users/b/a"},
	{"rename the parent of a write-denied file", rename_with, 0,
	 "work/deploy/ +work/a work/deploy/prod.yml", EXDEV, "work/b/ +work/a work/b/prod.yml"},
	{"move prepared content onto a write-denied name", rename_with, 0,
	 "work/a/ +work/deploy work/a/prod.yml", EXDEV, "work/a/ +work/b work/a/prod.yml"},
	{"move prepared hooks into place", rename_with, 0,
	 "work/a/ +work/.git work/a/hooks/pre-commit", EXDEV, "work/a/ +work/b work/a/hooks/a"},

	{"exchange a secret with a file", rename_with, RENAME_EXCHANGE,
	 "work/.env work/a", EACCES, "work/b work/a"},
	{"exchange a file with a secret", rename_with, RENAME_EXCHANGE,
	 "work/a vault/a", EACCES, "work/a spare/a"},
	{"exchange a secret's ancestor with a folder", rename_with, RENAME_EXCHANGE,
	 "work/conf/ work/a/ work/conf/app/secret.yml", EXDEV, "work/b/ work/a/"},
	{"exchange a folder with a secret's ancestor", rename_with, RENAME_EXCHANGE,
	 "work/a/ work/conf/ work/conf/app/secret.yml", EXDEV, "work/a/ spare/b/"},
	{"exchange a file with a folder under a glob", rename_with, RENAME_EXCHANGE,
	 "work/a work/users/a/ work/users/a/token", EXDEV, "work/a work/b/"},

	{"link a secret", link_with, 0, "work/.env +work/a", EXDEV, "work/b +work/a"},
	{"link a file of a denied folder", link_with, 0, "vault/a +work/a", EXDEV, "spare/a +work/a"},
	{"link a read-only file", link_with, 0, "shelf/a +work/a", EXDEV, "spare/a +work/a"},
	{"link a write-denied file", link_with, 0, "work/a.lock +work/a", EXDEV, "work/b +work/a"},
	{"link into a read-only folder", link_with, 0, "work/a +shelf/a", EACCES, "work/a +spare/a"},
	{"link onto a write-denied name", link_with, 0,
	 "work/a +work/deploy/prod.yml", EACCES, "work/a +work/deploy/test.yml"},
	{"link a symbolic link to above a write-denied name", link_with, 0,
	 "work/a>../spare +work/deploy", EACCES, "work/a>../spare +work/deployed"},
	{"link a secret through a symbolic link", link_with, AT_SYMLINK_FOLLOW,
	 "work/a>.env +work/b work/.env", EXDEV, "work/a>c +work/b work/c"},
	{"link a secret by its O_PATH descriptor", link_descriptor, O_PATH,
	 "work/.env +work/a", EXDEV, "work/b +work/a"},
	{"link an unnamed file into a read-only folder", link_descriptor, UNNAMED,
	 "work/a/ +shelf/a", EACCES, "work/a/ +spare/a", TMPFILES},
	{"link an unnamed file onto a write-denied name", link_descriptor, UNNAMED,
	 "work/a/ +work/a/b.lock", EACCES, "work/a/ +work/a/b.txt", TMPFILES},
};
/* clang-format on */

SUBJECT(names);
