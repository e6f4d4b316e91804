/* Users name mount points, so a mount table is foreign text. */
#include "base/text.h"
#include "mounts/view.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint32_t cells[TABLE_HEADER_CELLS + 2] = {
		[TABLE_PATH_START] = TABLE_HEADER_CELLS,
		[TABLE_HEADER_CELLS + 1] = TABLE_HEADER_CELLS};
	const struct table table = {cells, COUNT_OF(cells)};
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO(mounts) *mounts = NULL;
	AUTO_STRINGS names = {0};
	AUTO_VIEW view = {0};

	if (mounts_parse(text, &mounts))
		return 0;
	view_build(&(struct view_inputs){.id = 1, .mounts = mounts, .table = &table}, &view);
	mounts_aliases(mounts, "/home/x", &names);
	if (!strings_contain(&names, "/home/x"))
		abort();
	return 0;
}
