#include <limits.h>

#include "base/text.h"
#include "policy/bounds.h"
#include "policy/places.h"

bool path_go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
	return slash;
}

static void remember(struct buffer *slot, const struct buffer *path)
{
	slot->size = 0;
	buffer_append(slot, path->data, path->size);
}

/* Links in /proc depend on who looks, so they are not followed. */
static bool read_link(const struct buffer *path, struct link_cache *cache, char target[PATH_MAX])
{
	if ((cache->plain.size && path_below(cache->plain.data, path->data)) ||
	    (cache->missing.size && path_below(path->data, cache->missing.data)) ||
	    path_below(path->data, "/proc"))
		return false;
	ssize_t length = readlink(path->data, target, PATH_MAX - 1);
	if (length < 0) {
		remember(errno == EINVAL ? &cache->plain : &cache->missing, path);
		return false;
	}
	target[length] = '\0';
	return true;
}

/* Appends the next name of `rest` to `path`, and returns what is left. */
static const char *descend(struct buffer *path, const char *rest)
{
	rest += strspn(rest, "/");
	size_t length = strcspn(rest, "/");

	if (length > 2 || strspn(rest, ".") < length) {
		buffer_append(path, "/", 1);
		buffer_append(path, rest, length);
	} else if (length == 2) {
		path_go_up(path->data);
		path->size = strlen(path->data);
	}
	return rest + length;
}

void route_find(const char *path, struct link_cache *cache, struct route *route)
{
	AUTO_FREE char *pending = NULL;
	struct buffer done = {0};
	char target[PATH_MAX];

	buffer_append(&done, "", 0);
	for (const char *rest = path; *rest;) {
		rest = descend(&done, rest);
		if (!done.size || route->hops.count == MAX_LINKS ||
		    !read_link(&done, cache, target))
			continue;
		*PUSH(&route->hops) =
			(struct hop){xstrdup(done.data), xformat("%s%s", done.data, rest)};
		path_go_up(done.data);
		if (*target == '/')
			*done.data = '\0';
		done.size = strlen(done.data);
		free(EXCHANGE(pending, xformat("%s%s", target, rest)));
		rest = pending;
	}
	route->target = done.data;
}

void route_clear(struct route *route)
{
	FOR_EACH(hop, &route->hops) {
		free(hop->link);
		free(hop->spelling);
	}
	free(route->hops.items);
	free(route->target);
}

void link_cache_clear(struct link_cache *cache)
{
	buffer_clear(&cache->plain);
	buffer_clear(&cache->missing);
}

char *path_resolve(const char *path)
{
	struct link_cache cache = {0};
	AUTO_ROUTE route = {0};

	route_find(path, &cache, &route);
	link_cache_clear(&cache);
	return xstrdup(*route.target ? route.target : "/");
}
