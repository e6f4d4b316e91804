/* The dashboard's files, which the assembler puts into the program. */
#include "base/text.h"
#include "hub/request.h"

#define WEB "userspace/hub/web/"
#define SCRIPT "text/javascript; charset=utf-8"

#define ASSETS(X)                                                                                  \
	X(index, "/", WEB "index.html", "text/html; charset=utf-8")                                \
	X(style, "/style.css", WEB "style.css", "text/css; charset=utf-8")                         \
	X(icon, "/icon.svg", WEB "icon.svg", "image/svg+xml")                                      \
	X(chart, "/chart.js", CHART_JS, SCRIPT)                                                    \
	X(api, "/api.js", WEB "api.js", SCRIPT)                                                    \
	X(app, "/app.js", WEB "app.js", SCRIPT)                                                    \
	X(detail, "/detail.js", WEB "detail.js", SCRIPT)                                           \
	X(events, "/events.js", WEB "events.js", SCRIPT)                                           \
	X(hosts, "/hosts.js", WEB "hosts.js", SCRIPT)                                              \
	X(overview, "/overview.js", WEB "overview.js", SCRIPT)                                     \
	X(sandboxes, "/sandboxes.js", WEB "sandboxes.js", SCRIPT)                                  \
	X(view, "/view.js", WEB "view.js", SCRIPT)

#define EMBED(name, path, file, type)                                                              \
	__asm__(".pushsection .rodata\nasset_" #name ": .incbin \"" file "\"\n"                    \
		".byte 0\n.popsection");                                                           \
	extern const char asset_##name[] __attribute__((visibility("hidden")));
#define LIST(name, path, file, type) {path, type, asset_##name},

ASSETS(EMBED)

static const struct asset {
	const char *path, *type, *text;
} assets[] = {ASSETS(LIST)};

/* The script tells these apart. */
static const char *const pages[] = {"/events", "/sandboxes", "/sandbox", "/hosts"};

int serve_asset(struct request *request)
{
	const char *path = request->path;

	for (size_t i = 0; i < COUNT_OF(pages); i++)
		if (equals(path, pages[i]))
			path = "/";
	for (const struct asset *asset = assets; asset < assets + COUNT_OF(assets); asset++)
		if (equals(path, asset->path)) {
			reply(request, MHD_HTTP_OK, asset->type,
			      MHD_create_response_from_buffer(strlen(asset->text),
							      (void *)asset->text,
							      MHD_RESPMEM_PERSISTENT));
			return 0;
		}
	return fail(-ENOENT, "there is no such page");
}
