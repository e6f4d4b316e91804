#include "support/unit.h"

#include "base/cleanup.h"
#include "resolver/addresses.h"

static void assert_guarded(const char *const *texts, size_t count, bool expected)
{
	for (size_t i = 0; i < count; i++) {
		union address address;

		assert_true(address_parse(texts[i], &address));
		if (address_is_guarded(&address) != expected)
			fail_msg("%s is misjudged", texts[i]);
	}
}

static void guarded_addresses_are_known_in_every_form(void **state)
{
	static const char *const guarded[] = {"127.9.9.9",
					      "0.0.0.0",
					      "169.254.169.254",
					      "224.0.0.251",
					      "255.255.255.255",
					      "100.100.100.200",
					      "168.63.129.16",
					      "192.0.0.192",
					      "::",
					      "::1",
					      "::127.0.0.1",
					      "::ffff:169.254.0.1",
					      "64:ff9b::a9fe:a9fe",
					      "2002:7f00:1::1",
					      "fe80::1",
					      "febf::1",
					      "ff02::1",
					      "fd00:ec2::254",
					      "fd20:ce::254"};
	static const char *const open[] = {
		"10.0.0.1",          "192.168.0.1", "169.253.0.1",      "128.0.0.1",
		"223.0.0.1",         "fd00::1",     "2001:db8::7f00:1", "64:ff9b::c633:640a",
		"2002:c633:640a::1", "fec0::1"};

	(void)state;
	assert_guarded(guarded, COUNT_OF(guarded), true);
	assert_guarded(open, COUNT_OF(open), false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(guarded_addresses_are_known_in_every_form)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
