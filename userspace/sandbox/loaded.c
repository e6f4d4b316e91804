#include "sandbox/loaded.h"

#include <sodium.h>

#include "base/file.h"
#include "base/text.h"
#include "rule_maps.h"
#include "sandbox/sandbox.h"

#define KERNEL_BYTES_PER_USER (512UL << 20)
#define MAX_SPARE_BYTES (1UL << 20) /* of them all, packed */

static char *file_of(uint32_t table)
{
	return xformat(POLICY_FOLDER "/%u", table);
}

static void hash_of(const struct buffer *packed, struct loaded *loaded)
{
	unsigned char hash[POLICY_HASH_SIZE];

	crypto_generichash(hash, sizeof(hash), (const unsigned char *)packed->data, packed->size,
			   NULL, 0);
	sodium_bin2hex(loaded->hash, sizeof(loaded->hash), hash, sizeof(hash));
}

static size_t kernel_bytes(const struct policy *policy)
{
	return policy_table(policy)->count * sizeof(uint32_t);
}

static int check_share(const struct keeper *keeper, const struct policy *policy, uid_t payer)
{
	size_t bytes = kernel_bytes(policy);

	LIST_EACH(loaded, &keeper->policies, link)
		bytes += loaded->payer == payer ? kernel_bytes(loaded->policy) : 0;
	if (payer != 0 && bytes > KERNEL_BYTES_PER_USER)
		return fail(-EDQUOT,
			    "your policies would take more than %lu MB of kernel memory\n"
			    "Fix: end some of your sandboxes.",
			    KERNEL_BYTES_PER_USER >> 20);
	return 0;
}

/* Indexes go round, so that a late report does not meet another policy under its index. */
static int pick_table(struct keeper *keeper, uint32_t *table)
{
	for (uint32_t tried = 0; tried < MAX_TABLES; tried++) {
		*table = keeper->last_table = (keeper->last_table + 1) % MAX_TABLES;
		AUTO_FREE char *file = file_of(*table);

		if (*table && access(file, F_OK) != 0)
			return 0;
	}
	return fail(-ENOSPC, "the kernel's table of policies is full: end some sandboxes");
}

static struct loaded *enlist(const struct loaded *draft)
{
	struct loaded *loaded = xcalloc(1, sizeof(*loaded));

	*loaded = *draft;
	LIST_INSERT_HEAD(&loaded->keeper->policies, loaded, link);
	return loaded_hold(loaded);
}

static void unload(struct keeper *keeper, uint32_t table)
{
	AUTO_FREE char *file = file_of(table);

	table_remove(keeper->enforcer, table);
	(void)unlink(file);
}

int loaded_get(struct keeper *keeper, const struct buffer *packed, uid_t payer, const char *request,
	       struct loaded **out)
{
	struct loaded draft = {.keeper = keeper, .payer = payer, .size = packed->size};
	AUTO(policy) *policy = NULL;

	hash_of(packed, &draft);
	LIST_EACH(known, &keeper->policies, link) {
		if (equals(known->hash, draft.hash)) {
			if (known->payer == payer)
				free(EXCHANGE(known->request, xstrdup(request)));
			*out = loaded_hold(known);
			return 0;
		}
	}
	int err = policy_unpack(packed->data, packed->size, &policy);
	err = err ?: check_share(keeper, policy, payer) ?: pick_table(keeper, &draft.table);
	if (err)
		return err;

	/* The file comes first, since that is how the next daemon finds the table. */
	AUTO_FREE char *file = file_of(draft.table);
	err = file_replace(file, 0600, packed->data, packed->size)
		      ?: table_install(keeper->enforcer, draft.table, policy_table(policy));
	if (err) {
		(void)unlink(file);
		return err;
	}
	draft.policy = MOVE(policy);
	draft.request = xstrdup(request);
	*out = enlist(&draft);
	return 0;
}

struct loaded *loaded_find(const struct keeper *keeper, uint32_t table)
{
	LIST_EACH(loaded, &keeper->policies, link)
		if (loaded->table == table)
			return loaded;
	return NULL;
}

struct loaded *loaded_for_request(const struct keeper *keeper, uid_t payer, const char *request)
{
	LIST_EACH(loaded, &keeper->policies, link)
		if (loaded->payer == payer && loaded->request && equals(loaded->request, request))
			return loaded;
	return NULL;
}

int loaded_adopt(struct keeper *keeper, uint32_t table, uid_t payer, struct loaded **out)
{
	struct loaded draft = {.keeper = keeper, .table = table, .payer = payer};
	struct loaded *known = loaded_find(keeper, table);
	AUTO_FREE char *file = file_of(table);
	AUTO_BUFFER packed = {0};

	if (known) {
		*out = loaded_hold(known);
		return 0;
	}
	int err = file_read(file, MAX_PACKED_POLICY, &packed)
			  ?: policy_unpack(packed.data, packed.size, &draft.policy);
	if (err)
		return err;
	hash_of(&packed, &draft);
	draft.size = packed.size;
	*out = enlist(&draft);
	return 0;
}

struct loaded *loaded_hold(struct loaded *loaded)
{
	if (loaded)
		loaded->references++;
	return loaded;
}

static void forget(struct loaded *loaded)
{
	LIST_REMOVE(loaded, link);
	policy_free(loaded->policy);
	free(loaded->request);
	free(loaded);
}

/* The list has the latest first. */
static void keep_spares(struct keeper *keeper, size_t count)
{
	size_t room = MAX_SPARE_BYTES;

	LIST_EACH(loaded, &keeper->policies, link) {
		if (loaded->references)
			continue;
		if (count && loaded->request && loaded->size <= room) {
			count--;
			room -= loaded->size;
			continue;
		}
		unload(keeper, loaded->table);
		forget(loaded);
	}
}

void loaded_free(struct loaded *loaded)
{
	if (!loaded || --loaded->references)
		return;
	struct keeper *keeper = loaded->keeper;

	if (keeper->stopping) {
		forget(loaded);
		return;
	}
	LIST_REMOVE(loaded, link);
	LIST_INSERT_HEAD(&keeper->policies, loaded, link);
	keep_spares(keeper, MAX_SPARE_POLICIES);
}

void loaded_drop_spares(struct keeper *keeper)
{
	keep_spares(keeper, 0);
}

void loaded_sweep(struct keeper *keeper)
{
	AUTO_STRINGS names = {0};

	(void)folder_list(POLICY_FOLDER, &names);
	FOR_EACH(name, &names) {
		AUTO_FREE char *file = xformat(POLICY_FOLDER "/%s", *name);
		char *end;
		uint32_t table = (uint32_t)strtoul(*name, &end, 10);
		bool used = false;

		LIST_EACH(sandbox, &keeper->sandboxes, link)
			used = used || sandbox->slot->rules.table == table;
		if (*end) /* A draft that a crash left. */
			(void)unlink(file);
		else if (!used)
			unload(keeper, table);
	}
}
