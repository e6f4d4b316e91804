#include "policy/places.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

char *passwd_home(void)
{
	const struct passwd *user = getpwuid(getuid());

	return user && user->pw_dir[0] == '/' ? xstrdup(user->pw_dir) : NULL;
}

/* All zero if nothing is there. */
static struct stat look_at(const char *folder, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, name);
	struct stat status;

	return lstat(path, &status) ? (struct stat){0} : status;
}

static bool is_at_or_above(const char *folder, const char *home)
{
	AUTO_FREE char *real = home ? path_resolve(home) : NULL;

	return real && path_below(real, folder);
}

static bool is_broad(const struct places *places, const char *folder)
{
	return !*folder || equals(folder, "/") || is_at_or_above(folder, places->home) ||
	       is_at_or_above(folder, places->passwd_home);
}

/* The path that one of git's one-line files gives after `label`, with links resolved. */
static char *read_pointer(const char *folder, const char *name, const char *label)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, name);
	AUTO_BUFFER text = {0};

	if (!S_ISREG(look_at(folder, name).st_mode))
		return NULL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
	if (fd < 0 || fd_read_all(fd, PATH_MAX, &text) || !starts_with(text.data, label))
		return NULL;
	text.data[strcspn(text.data, "\r\n")] = '\0';
	const char *target = text.data + strlen(label);
	AUTO_FREE char *whole = xformat("%s/%s", *target == '/' ? "" : folder, target);
	return path_resolve(whole);
}

static bool is_git_folder(const char *folder)
{
	return S_ISREG(look_at(folder, "HEAD").st_mode) && look_at(folder, "objects").st_mode;
}

/*
 * A sandbox may have written the .git file. What it cannot write is the link back, in a git folder
 * that it was never granted. `commondir` is not believed: the shared folder is two levels up.
 */
static char *worktree_git_folder(const char *top, const char *pointee)
{
	AUTO_FREE char *back = read_pointer(pointee, "gitdir", "");
	AUTO_FREE char *expected = xformat("%s/.git", top);
	AUTO_FREE char *shared = xstrdup(pointee);

	if (!back || !equals(back, expected) || !path_go_up(shared) ||
	    !equals(basename(shared), "worktrees") || !path_go_up(shared))
		return NULL;
	return is_git_folder(shared) ? MOVE(shared) : NULL;
}

/* A submodule's git folder lies in that of a checkout above it. */
static char *submodule_git_folder(const struct places *places)
{
	const char *pointee = places->git_pointee, *modules = strstr(pointee, "/.git/modules/");
	AUTO_FREE char *outer = modules ? xstrndup(pointee, (size_t)(modules - pointee)) : NULL;

	return outer && path_below(places->git_top, outer) && !is_broad(places, outer) &&
			       is_git_folder(pointee)
		       ? xstrdup(pointee)
		       : NULL;
}

static void find_git(struct places *places)
{
	AUTO_FREE char *top = xstrdup(places->cwd);
	struct stat status;

	while (!(status = look_at(top, ".git")).st_mode)
		if (!path_go_up(top))
			return;
	if (is_broad(places, top))
		return;
	places->git_top = MOVE(top);
	if (S_ISDIR(status.st_mode)) {
		places->git_folder = xformat("%s/.git", places->git_top);
		return;
	}
	places->git_pointee = read_pointer(places->git_top, ".git", "gitdir: ");
	if (places->git_pointee)
		places->git_folder = worktree_git_folder(places->git_top, places->git_pointee)
					     ?: submodule_git_folder(places);
}

/* Claude Code keeps local settings in the main checkout, if that is the user's own. */
static char *find_local_folder(const struct places *places)
{
	static const char *const names[] = {".", ".git", ".claude"};

	if (!places->git_top)
		return xstrdup(places->cwd);
	bool has_checkout = places->git_folder && equals(basename(places->git_folder), ".git");
	AUTO_FREE char *top = xstrdup(has_checkout ? places->git_folder : places->git_top);

	if (has_checkout)
		path_go_up(top);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct stat status = look_at(top, names[i]);

		if (status.st_mode && status.st_uid != getuid())
			return xstrdup(places->cwd);
	}
	return MOVE(top);
}

static char *without_final_slash(char *path)
{
	for (size_t length = path ? strlen(path) : 0; length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	return path;
}

int places_find(const struct policy_request *request, struct places *places)
{
	const char *config = request->config_dir;

	if (!request->cwd || request->cwd[0] != '/')
		return fail(-EINVAL, "the working directory is not an absolute path");
	places->cwd = request->cwd;
	if (!request->bound_to) /* In a container, a look-up could load the image's own libraries.
				 */
		places->passwd_home = without_final_slash(passwd_home());
	if (request->home && request->home[0] == '/')
		places->home = without_final_slash(xstrdup(request->home));
	else if (places->passwd_home)
		places->home = xstrdup(places->passwd_home);
	if (config && *config)
		places->config = without_final_slash(
			*config == '/' ? xstrdup(config) : xformat("%s/%s", places->cwd, config));
	else if (places->home)
		places->config = xformat("%s/.claude", places->home);
	places->cwd_is_broad = is_broad(places, places->cwd);
	find_git(places);
	places->local_folder = find_local_folder(places);
	return 0;
}

void places_clear(struct places *places)
{
	free(places->home);
	free(places->passwd_home);
	free(places->config);
	free(places->git_top);
	free(places->git_folder);
	free(places->git_pointee);
	free(places->local_folder);
}
