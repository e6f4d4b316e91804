#include "sandbox/temp.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"

struct removal {
	struct keeper *keeper;
	char *path;
};

int temp_prepare(struct keeper *keeper)
{
	AUTO(mounts) *mounts = NULL;
	struct mount *root = &keeper->temp_root;
	int err = folder_create(STATE_FOLDER, 0755)
			  ?: folder_create(TEMP_FOLDER, 0755) ?: mounts_read_own(&mounts);

	if (err)
		return err;
	root->point = realpath(TEMP_FOLDER, NULL);
	root->root = root->point ? mounts_locate(mounts, root->point, &root->device) : NULL;
	return root->root ? 0 : fail(-ENOENT, "cannot find the filesystem of " TEMP_FOLDER);
}

int temp_create(const char *path, const struct identity *owner)
{
	if (mkdir(path, 0700) || chown(path, owner->uid, owner->gid))
		return fail_errno("cannot create the temporary folder %s", path);
	return 0;
}

static int on_emptied(sd_event_source *source, const siginfo_t *ending, void *data)
{
	struct removal *removal = data;

	(void)source;
	(void)ending;
	if (rmdir(removal->path) && errno != ENOENT)
		say("cannot remove %s: %m", removal->path);
	removal->keeper->removals--;
	free(removal->path);
	free(removal);
	return 0;
}

void temp_remove(struct keeper *keeper, const char *path)
{
	struct stat status;

	if (rmdir(path) == 0 || lstat(path, &status))
		return;
	pid_t child = fork_helper(NULL, 0);
	if (child == 0)
		_exit(become(&(struct identity){.uid = status.st_uid, .gid = status.st_gid}) ||
		      folder_remove(path));
	if (child < 0) {
		say("cannot remove %s: %s", path, last_error());
		return;
	}

	struct removal *removal = xcalloc(1, sizeof(*removal));
	*removal = (struct removal){keeper, xstrdup(path)};
	keeper->removals++;
	if (sd_event_add_child(keeper->loop, NULL, child, WEXITED, on_emptied, removal) < 0) {
		waitpid(child, NULL, 0);
		on_emptied(NULL, NULL, removal);
	}
}
