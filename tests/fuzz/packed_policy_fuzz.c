/* The daemon unpacks what a user's process packed, and then asks it questions. */
#include "policy/policy.h"

static struct buffer sound;

/* A real policy, so that the input need only say how to damage it. */
static void pack_sound_policy(void)
{
	char *settings = "{\"permissions\": {\"deny\": [\"Read(*.pem)\", \"Bash(rm -r *)\"]},"
			 "\"sandbox\": {\"ignoreViolations\": {\"*\": [\"a\"]},"
			 "\"network\": {\"allowedDomains\": [\"*.test:1\"]}}}";
	struct policy_request request = {
		.cwd = "/nonexistent", .home = "/nonexistent", .settings = {&settings, 1, 1}};
	AUTO(policy) *policy = NULL;

	if (policy_build(&(struct policy_inputs){.request = &request}, &policy))
		abort();
	policy_pack(policy, &sound);
}

/* Each three bytes are a place and its new value. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *path = "/nonexistent/a.pem";
	AUTO_BUFFER damaged = {0};
	AUTO(policy) *policy = NULL;

	if (!sound.size)
		pack_sound_policy();
	buffer_append(&damaged, sound.data, sound.size);
	for (size_t i = 0; i + 2 < size; i += 3)
		damaged.data[(size_t)(data[i] << 8 | data[i + 1]) % damaged.size] =
			(char)data[i + 2];
	if (policy_unpack(damaged.data, damaged.size, &policy))
		return 0;
	explain_file(policy, &(struct strings){&path, 1, 1}, ACCESS_WRITE);
	explain_host(policy, "a.test", 1);
	explain_program(policy, "rm", "-r a");
	policy_mutes(policy, "rm", path);
	return 0;
}
