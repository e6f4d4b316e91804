#include "mounts/view.h"

#include <search.h>

#include "base/text.h"

/* Here programs keep files side by side, and each may use only its own. */
static const char *const shared_points[] = {"/dev/shm", "/run/shm"};

/* These find a file under any spelling, and the kernel keeps the one that came first.
 * WSL2 mounts Windows drives as 9p. */
static const char *const folding_types[] = {"vfat", "msdos",   "exfat", "cifs",
					    "smb3", "hfsplus", "9p",    "drvfs"};

struct edge {
	struct view_key key;
	struct view_node node;
};

struct builder {
	const struct view_inputs *inputs;
	void *tree; /* of the edges, by key */
	ARRAY(struct edge *) edges;
	uint32_t last_node;
};

static int compare_edges(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct view_key));
}

static struct view_node *find_or_add(struct builder *builder, const struct view_key *key)
{
	struct edge **found = tfind(key, &builder->tree, compare_edges);

	if (found)
		return &(*found)->node;
	struct edge *edge = *PUSH(&builder->edges) = xcalloc(1, sizeof(*edge));
	edge->key = *key;
	if (!tsearch(edge, &builder->tree, compare_edges))
		abort();
	return &edge->node;
}

static struct view_key superblock_key(const struct builder *builder, uint32_t device)
{
	struct view_key key = {.view = builder->inputs->id, .piece = {0}};

	key.device = device;
	return key;
}

static struct view_node *superblock_node(struct builder *builder, uint32_t device)
{
	struct view_key key = superblock_key(builder, device);
	struct view_node *node = find_or_add(builder, &key);

	node->clock = builder->inputs->clock;
	return node;
}

/* Cuts each "/name" of the path into pieces, as walk_name() does in the kernel. */
static struct view_node *descend(struct builder *builder, struct view_node *node, const char *path)
{
	if (equals(path, "/"))
		return node;
	for (const char *end; *path; path = end) {
		end = strchrnul(path + 1, '/');
		for (size_t done = 0; done <= (size_t)(end - path); done += PIECE_SIZE) {
			size_t left = (size_t)(end - path) - done;

			if (!node->node)
				node->node = ++builder->last_node;
			struct view_key key = {builder->inputs->id, node->node, .piece = {0}};
			memcpy(key.piece, path + done, left < PIECE_SIZE ? left : PIECE_SIZE);
			node = find_or_add(builder, &key);
		}
	}
	return node;
}

static void add_state(struct view_node *node, uint32_t state)
{
	for (size_t i = 0; i < MAX_NAMES; i++) {
		if (!node->states[i] || node->states[i] == state) {
			node->states[i] = state;
			return;
		}
	}
	node->flags |= VIEW_TOO_MANY_NAMES;
}

static void add_name(const struct table *table, struct view_node *node, const char *point)
{
	add_state(node, automaton_path(table, table_cell(table, TABLE_PATH_START), point));
}

bool view_folds_case(const struct mount *mount)
{
	return is_among(mount->type, folding_types, COUNT_OF(folding_types));
}

static struct view_node *root_node(struct builder *builder, const struct mount *mount)
{
	return descend(builder, superblock_node(builder, mount->device), mount->root);
}

static void add_mount(struct builder *builder, const struct mount *mount)
{
	if (mount->root[0] != '/') /* A namespace file. Those have no names. */
		return;
	struct view_node *superblock = superblock_node(builder, mount->device);

	if (is_among(mount->point, shared_points, COUNT_OF(shared_points)))
		superblock->flags |= VIEW_SHARED;
	if (view_folds_case(mount))
		superblock->flags |= VIEW_FOLDS_CASE;
	add_name(builder->inputs->table, root_node(builder, mount), mount->point);
}

/* A filesystem that only the far namespace has stays unknown. */
static void add_far_mount(struct builder *builder, const struct mount *mount)
{
	const struct table *table = builder->inputs->table;
	struct view_key key = superblock_key(builder, mount->device);

	if (mount->root[0] == '/' && tfind(&key, &builder->tree, compare_edges))
		add_state(root_node(builder, mount),
			  automaton_path(table, table_far_start(table), mount->point));
}

void view_build(const struct view_inputs *inputs, struct view *view)
{
	struct builder builder = {.inputs = inputs};

	FOR_EACH(mount, inputs->mounts)
		add_mount(&builder, mount);
	if (inputs->far_mounts && table_far_start(inputs->table))
		FOR_EACH(mount, inputs->far_mounts)
			add_far_mount(&builder, mount);
	if (inputs->renamed) {
		struct view_node *node = root_node(&builder, inputs->renamed);

		*node = (struct view_node){.node = node->node, .flags = VIEW_ONLY_NAME};
		add_name(inputs->table, node, inputs->renamed->point);
	}

	view->count = builder.edges.count;
	view->keys = xcalloc(view->count, sizeof(*view->keys));
	view->nodes = xcalloc(view->count, sizeof(*view->nodes));
	for (size_t i = 0; i < view->count; i++) {
		view->keys[i] = builder.edges.items[i]->key;
		view->nodes[i] = builder.edges.items[i]->node;
	}
	tdestroy(builder.tree, free);
	free(builder.edges.items);
}

void view_clear(struct view *view)
{
	free(view->keys);
	free(view->nodes);
	*view = (struct view){0};
}
