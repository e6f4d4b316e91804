#include "cli/run/caches.h"

#include <sys/stat.h>

#include "base/file.h"
#include "policy/client.h"
#include "policy/places.h"

static const struct {
	const char *variable, *folder;
} caches[] = {
	{"npm_config_cache", "npm"},   {"npm_config_devdir", "node-gyp"},
	{"YARN_CACHE_FOLDER", "yarn"}, {"BUN_INSTALL_CACHE_DIR", "bun"},
	{"PIP_CACHE_DIR", "pip"},      {"UV_CACHE_DIR", "uv"},
	{"GOCACHE", "go-build"},       {"GOMODCACHE", "go-mod"},
	{"CCACHE_DIR", "ccache"},
};

static bool folder_is_own(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_uid == geteuid();
}

void caches_redirect(const struct policy_request *request)
{
	struct places places = {0};
	AUTO_FREE char *folder = places_find(request, &places) || !places.home
					 ? NULL
					 : cache_folder(places.home, places.cwd);
	/* Root with another's $HOME would leave folders there that their owner cannot use. */
	bool usable = folder && folder_is_own(places.home) && folder_create(folder, 0700) == 0;

	for (size_t i = 0; usable && i < COUNT_OF(caches); i++) {
		AUTO_FREE char *path = xformat("%s/%s", folder, caches[i].folder);

		(void)setenv(caches[i].variable, path, true);
	}
	places_clear(&places);
}
