#include "support/unit.h"

#include "base/text.h"
#include "mounts/view.h"

#define BTRFS 21
#define LONG_NAME "twenty-three-characters"

static const char table[] = "22 1 0:21 /@ / rw - btrfs /dev/vda rw\n"
			    "23 22 0:21 /@home /home rw shared:1 - btrfs /dev/vda rw\n"
			    "24 22 0:21 /@home/ann/my\\040work /work rw - btrfs /dev/vda rw\n"
			    "25 22 0:5 / /proc rw - proc proc rw\n"
			    "26 22 8:1 /" LONG_NAME "//deleted /etc/hosts rw - ext4 /dev/sda1 rw\n"
			    "27 22 0:30 / /dev/shm rw - tmpfs shm rw\n"
			    "28 27 0:31 / /dev/shm rw - tmpfs shm rw\n"
			    "29 22 0:4 net:[4026531840] /run/netns/a rw - nsfs nsfs rw\n";

static int parse(void **state)
{
	return mounts_parse(table, (struct mounts **)state);
}

static int release(void **state)
{
	mounts_free(*state);
	return 0;
}

static void paths_are_located_by_their_top_mount(void **state)
{
	static const struct {
		const char *path, *inner;
		uint32_t device;
	} cases[] = {
		{"/", "/@", BTRFS},
		{"/homer", "/@/homer", BTRFS},
		{"/home/ann", "/@home/ann", BTRFS},
		{"/work/a", "/@home/ann/my work/a", BTRFS},
		{"/proc/1", "/1", DEVICE_PROC},
		{"/etc/hosts", "/" LONG_NAME, 8 << MINOR_BITS | 1},
		{"/dev/shm", "/", 31},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint32_t device = 0;
		AUTO_FREE char *inner = mounts_locate(*state, cases[i].path, &device);

		assert_string_equal(inner, cases[i].inner);
		assert_int_equal(device, cases[i].device);
	}
}

static void a_bound_file_has_each_name_once(void **state)
{
	AUTO_STRINGS names = {0};

	mounts_aliases(*state, "/work/.env", &names);
	assert_int_equal(names.count, 2);
	assert_string_equal(names.items[0], "/work/.env");
	assert_string_equal(names.items[1], "/home/ann/my work/.env");
}

static void a_damaged_table_is_refused(void **state)
{
	struct mounts *mounts = NULL;

	(void)state;
	assert_int_equal(mounts_parse("22 1 0:21 / / rw - ext4 a rw\n23 22 0:22 /\n", &mounts),
			 -EINVAL);
	assert_non_null(strstr(last_error(), "line 2"));
}

static const struct view_node *edge(const struct view *view, uint32_t parent, const void *bytes,
				    size_t size)
{
	struct view_key key = {.view = 7, .parent = parent, .piece = {0}};

	memcpy(key.piece, bytes, size);
	for (size_t i = 0; i < view->count; i++)
		if (memcmp(view->keys[i].piece, key.piece, PIECE_SIZE) == 0 &&
		    view->keys[i].parent == parent && view->keys[i].view == key.view)
			return &view->nodes[i];
	fail_msg("the view lacks an edge");
	abort();
}

/* The automaton counts its input, so a state tells which mount point it was made for. */
static void the_view_leads_from_superblocks_to_mount_points(void **state)
{
	uint32_t cells[TABLE_HEADER_CELLS + 64] = {[TABLE_PATH_START] = TABLE_HEADER_CELLS};
	const struct table counter = {cells, COUNT_OF(cells)};
	const uint32_t btrfs = BTRFS, disk = 8 << MINOR_BITS | 1, shm = 31;
	AUTO_VIEW view = {0};

	for (uint32_t row = TABLE_HEADER_CELLS; row < COUNT_OF(cells); row += 2)
		cells[row + 1] = row + 2;
	view_build(&(struct view_inputs){.id = 7, .clock = 3, .mounts = *state, .table = &counter},
		   &view);

	const struct view_node *top = edge(&view, 0, &btrfs, sizeof(btrfs));
	assert_int_equal(top->states[0], 0);
	assert_int_equal(top->clock, 3);
	const struct view_node *home = edge(&view, top->node, "/@home", 6);
	assert_int_equal(home->states[0], TABLE_HEADER_CELLS + 2 * strlen("/home"));
	assert_int_equal(edge(&view, top->node, "/@", 2)->states[0], TABLE_HEADER_CELLS);
	assert_int_equal(edge(&view, edge(&view, home->node, "/ann", 4)->node, "/my work", 8)->node,
			 0);

	/* A name that fills a piece ends with an empty one, or longer names would match it too. */
	const struct view_node *full =
		edge(&view, edge(&view, 0, &disk, sizeof(disk))->node, "/" LONG_NAME, PIECE_SIZE);
	assert_int_equal(full->states[0], 0);
	assert_int_equal(edge(&view, full->node, "", 0)->states[0],
			 TABLE_HEADER_CELLS + 2 * strlen("/etc/hosts"));
	assert_int_equal(edge(&view, 0, &shm, sizeof(shm))->flags, VIEW_SHARED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_are_located_by_their_top_mount),
		cmocka_unit_test(a_bound_file_has_each_name_once),
		cmocka_unit_test(a_damaged_table_is_refused),
		cmocka_unit_test(the_view_leads_from_superblocks_to_mount_points),
	};

	return cmocka_run_group_tests(tests, parse, release);
}
