/* How marks add up to a verdict. The compiler and the explanations both rest on this. */
#include "decide.h"
#include "policy/pattern.h"

enum level {
	OPEN,
	WITHHELD,
	DENIED,
};

union standing {
	uint32_t bits;
	struct {
		uint32_t read : 2, final : 2, write : 2; /* enum level */
		uint32_t store : 1, write_granted : 1, guard_read : 1, guard_write : 1;
		uint32_t device : 1, device_granted : 1, shared : 1, socket : 1, socket_denied : 1;
		uint32_t placeholders : 1, client : 1, client_final : 1, managed_deny : 1;
	};
};

static enum level level_after(enum level level, uint32_t marks, uint32_t deny, uint32_t open)
{
	if (marks & deny)
		return marks & MARK_ROOT ? WITHHELD : DENIED;
	return marks & open ? OPEN : level;
}

static enum level stricter(enum level a, enum level b)
{
	return a > b ? a : b;
}

uint32_t standing_after(uint32_t standing, uint32_t marks)
{
	union standing now = {standing};

	if (!marks)
		return standing;
	now.write_granted |= !!(marks & MARK_WRITE_GRANT);
	if (marks & MARK_SHARED)
		now.read = now.write_granted ? OPEN : WITHHELD;
	now.read = marks & MARK_READ_NAMED
			   ? OPEN
			   : level_after(now.read, marks, MARK_READ_DENY, MARK_READ_OPEN);
	now.final = marks & MARK_FINAL_NAMED
			    ? OPEN
			    : level_after(now.final, marks, MARK_FINAL_DENY, MARK_FINAL_OPEN);
	now.write = level_after(now.write, marks, MARK_WRITE_DENY, MARK_WRITE_RESET);
	now.store = (now.store || marks & MARK_STORE_DENY) && !(marks & MARK_STORE_OPEN);
	now.guard_read = (now.guard_read || marks & MARK_GUARD_READ) && !(marks & MARK_UNGUARD);
	now.guard_write = (now.guard_write || marks & MARK_GUARD_WRITE) && !(marks & MARK_UNGUARD);
	now.device = (now.device || marks & MARK_DEVICE) && !(marks & MARKS_DENYING_WRITE);
	now.device_granted |= !!(marks & MARK_DEVICE_GRANT);
	now.shared |= !!(marks & MARK_SHARED);
	now.socket |= !!(marks & MARK_SOCKET);
	now.socket_denied |= !!(marks & MARK_SOCKET_DENY);
	now.placeholders |= !!(marks & MARK_PLACEHOLDERS);
	now.client |= !!(marks & MARK_CLIENT);
	now.client_final |= !!(marks & MARK_CLIENT_FINAL);
	now.managed_deny |= !!(marks & MARK_MANAGED_DENY);
	return now.bits;
}

bool standing_is_closed(uint32_t standing)
{
	union standing now = {standing};

	return (now.read == DENIED || now.final == DENIED || now.store) && !now.device &&
	       !now.client;
}

static uint32_t name_verdict(uint32_t marks)
{
	if (marks & MARK_HOST_DENY)
		return VERDICT_HOST_DENIED | (marks & MARK_HOST_NAMED ? VERDICT_HOST_NAMED : 0);
	if (marks & MARK_PROGRAM_DENY)
		return VERDICT_PROGRAM_DENIED;
	if (marks & MARK_PROGRAM_RECORD)
		return VERDICT_PROGRAM_RECORDED;
	return marks & MARK_HOST_ALLOW ? VERDICT_HOST : 0;
}

static bool is_open_to_client(union standing now, uint32_t verdict)
{
	return !now.guard_write && !(verdict & VERDICT_HOST_NAMED) &&
	       (now.client_final || (now.client && now.final == OPEN && !now.managed_deny));
}

/* The rights that the kernel looks at only after a refusal. */
static uint32_t with_exceptions(union standing above, uint32_t marks, uint32_t verdict)
{
	union standing now = {standing_after(above.bits, marks)};

	if (is_open_to_client(now, verdict))
		verdict |= VERDICT_CLIENT;
	if (marks & MARK_LISTED && now.final == OPEN && !now.store)
		return (verdict & ~VERDICT_READ_DENIED) | VERDICT_READ;
	if (!(verdict & VERDICT_READ) || now.guard_write)
		return verdict;
	if (marks & MARK_OWN_FILES && now.write == OPEN)
		verdict |= VERDICT_OWN_FILES;
	if (now.placeholders && now.write_granted && above.write == OPEN && marks & MARK_WRITE_DENY)
		verdict |= VERDICT_PLACEHOLDER;
	return verdict;
}

/* Sets no bit that cannot matter, so that folders which behave alike share a state. */
uint32_t standing_verdict(uint32_t standing, uint32_t marks)
{
	union standing now = {standing_after(standing, marks)};
	enum level read = now.store || now.guard_read ? DENIED : stricter(now.read, now.final);
	enum level write = now.guard_write ? DENIED : stricter(read, now.write);
	uint32_t verdict = name_verdict(marks);

	if (read == DENIED)
		verdict |= VERDICT_READ_DENIED;
	else if (read == OPEN || marks & MARK_SHARED)
		verdict |= VERDICT_READ;
	if (write == DENIED)
		verdict |= VERDICT_WRITE_DENIED;
	else if (now.shared && !(marks & MARK_SHARED))
		verdict |= VERDICT_OWN;
	if (write == OPEN && now.write_granted)
		verdict |= VERDICT_WRITE | (marks & MARK_FOLDER_ONLY ? VERDICT_FOLDER_ONLY : 0) |
			   (now.device_granted ? VERDICT_DEVICE : 0);
	if (now.device)
		verdict |= VERDICT_DEVICE;
	verdict = with_exceptions((union standing){standing}, marks, verdict);
	if (now.socket_denied)
		return verdict | VERDICT_SOCKET_DENIED;
	return verdict | (now.socket ? VERDICT_SOCKET : 0);
}

uint32_t standing_obstacle(uint32_t standing, uint32_t marks, uint32_t access)
{
	union standing now = {standing_after(standing, marks)};
	bool changes = access & (ACCESS_WRITE | ACCESS_DEVICE);

	if (access & ACCESS_SOCKET)
		return now.socket_denied ? MARK_SOCKET_DENY : 0;
	if (now.guard_read || (changes && now.guard_write))
		return MARK_GUARD_WRITE;
	if (now.final != OPEN)
		return MARK_FINAL_DENY;
	if (now.read == DENIED)
		return MARK_READ_DENY;
	if (changes && now.write != OPEN)
		return MARK_WRITE_DENY;
	if (now.store)
		return MARK_STORE_DENY;
	if (now.read == WITHHELD)
		return now.shared ? MARK_SHARED : MARK_READ_DENY;
	return now.write_granted && !(access & ACCESS_DEVICE) ? marks & MARK_FOLDER_ONLY : 0;
}
