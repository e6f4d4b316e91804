/* Folders that ignore case, where the kernel judges a file by all its spellings: see bpf/folding.h.
 */
#include <ctype.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "cli/why/why.h"
#include "mounts/view.h"

/* Here each folder has a flag of its own. */
static const char *const flagging_types[] = {"ext4", "f2fs", "tmpfs", "bcachefs"};

/* A new folder takes its parent's flag, so that is the answer for one that cannot be opened. */
static bool ignores_case(struct inquiry *inquiry, char *folder, bool parent_does)
{
	int flags = 0;

	/* Asking must not itself be refused, and show up in the sandbox's summary. */
	if (inquiry->sandbox &&
	    !explain_file(inquiry->policy, &(struct strings){&folder, 1, 1}, ACCESS_READ).allowed)
		return parent_does;
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return parent_does;
	return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_CASEFOLD_FL;
}

/* Only what lies below the mount point is matched name by name. Returns whether any is folded. */
static bool mark_folded(struct inquiry *inquiry, const char *name, char *marked)
{
	const struct mount *mount = mounts_find(inquiry->mounts, name);
	bool always = mount && view_folds_case(mount), folds = always, any = false;
	AUTO_FREE char *folder = NULL;

	if (!mount || !(always || is_among(mount->type, flagging_types, COUNT_OF(flagging_types))))
		return false;
	for (const char *slash = path_below(name, mount->point), *end; *slash; slash = end) {
		end = strchrnul(slash + 1, '/');
		free(EXCHANGE(folder, xstrndup(name, slash > name ? (size_t)(slash - name) : 1)));
		folds = always || (!(inquiry->exact_mount == mount &&
				     path_below(inquiry->exact_folder, folder)) &&
				   ignores_case(inquiry, folder, folds));
		if (folds)
			memset(marked + (slash + 1 - name), FOLDED, (size_t)(end - slash - 1));
		any |= folds;
	}
	if (!any && folder) {
		inquiry->exact_mount = mount;
		free(EXCHANGE(inquiry->exact_folder, MOVE(folder)));
	}
	return any;
}

void find_folded_names(struct inquiry *inquiry, struct question *question)
{
	bool any = false;

	FOR_EACH(name, &question->names) {
		char *marked = *PUSH(&question->folded) = xstrdup(*name);

		memset(marked, '-', strlen(marked));
		any |= mark_folded(inquiry, *name, marked);
	}
	if (!any)
		strings_clear(&question->folded);
}

/* One spelling for each state of the automaton. */
struct variants {
	uint32_t states[MAX_NAMES];
	struct strings texts;
};

/* Returns false if there is no room. */
static bool variants_add(struct variants *variants, uint32_t state, const char *text)
{
	for (size_t i = 0; i < variants->texts.count; i++)
		if (variants->states[i] == state)
			return true;
	if (variants->texts.count == MAX_NAMES)
		return false;
	variants->states[variants->texts.count] = state;
	*PUSH(&variants->texts) = xstrdup(text);
	return true;
}

/* Moves on by the byte at `at`. The spelling that was asked for stays first. */
static bool variants_step(const struct table *table, struct variants *variants, size_t at,
			  bool folds)
{
	struct variants before = EXCHANGE(*variants, (struct variants){0});
	bool fits = true;

	for (size_t i = 0; i < before.texts.count; i++) {
		char *text = before.texts.items[i];

		for (int cases = folds && isalpha((uint8_t)text[at]) ? 2 : 1; cases; cases--) {
			uint32_t state = automaton_step(table, before.states[i], (uint8_t)text[at]);

			fits &= variants_add(variants, state, text);
			text[at] ^= 'a' ^ 'A';
		}
	}
	strings_clear(&before.texts);
	return fits;
}

static bool add_spellings(const struct table *table, const char *name, const char *folded,
			  struct variants *all)
{
	struct variants own = {0};
	bool fits = variants_add(&own, table_cell(table, TABLE_PATH_START), name);

	for (size_t at = 0; fits && name[at] && !equals(name, "/"); at++) {
		bool folds = folded[at] == FOLDED;

		fits = !(folds && has_hidden_spellings((const uint8_t *)name + at,
						       folded[at + 1] != FOLDED)) &&
		       variants_step(table, &own, at, folds);
	}
	for (size_t i = 0; i < own.texts.count; i++)
		fits &= variants_add(all, own.states[i], own.texts.items[i]);
	strings_clear(&own.texts);
	return fits;
}

bool list_spellings(const struct policy *policy, const struct question *question,
		    struct strings *spellings)
{
	struct variants all = {0};
	bool fits = true;

	for (size_t i = 0; i < question->folded.count; i++)
		fits &= add_spellings(&policy->table, question->names.items[i],
				      question->folded.items[i], &all);
	FOR_EACH(text, question->folded.count ? &all.texts : &question->names)
		strings_add(spellings, *text);
	strings_clear(&all.texts);
	return fits;
}
