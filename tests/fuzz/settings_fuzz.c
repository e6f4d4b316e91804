/* Any text as --settings, all the way to a table that must survive packing. */
#include "policy/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text =
		xformat("{%.*s", size ? (int)size - 1 : 0, size ? (const char *)data + 1 : "");
	struct policy_request request = {
		.cwd = "/nonexistent/app", .home = "/nonexistent", .settings = {&text, 1, 1}};
	AUTO(policy) *built = NULL;
	AUTO(policy) *unpacked = NULL;
	AUTO_BUFFER packed = {0};

	if (policy_build(&(struct policy_inputs){.request = &request}, &built))
		return 0;
	policy_pack(built, &packed);
	if (policy_unpack(packed.data, packed.size, &unpacked))
		abort();
	return 0;
}
