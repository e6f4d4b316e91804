#include "audit/mask.h"

#include <string.h>

#include "base/cleanup.h"
#include "support/unit.h"

/* Arguments are parted by "|". The tokens are made up. */
static const char *const secrets[][2] = {
	{"app|--password|two words|--verbose", "app --password *** --verbose"},
	{"app|--api-key=two words|file", "app --api-key=*** file"},
	{"app|-token|abc|file", "app -token *** file"},
	{"env|DB_PASS=a b|GITHUB_TOKEN=x|make", "env DB_PASS=*** GITHUB_TOKEN=*** make"},
	{"java|-Ddb.password=abc|-jar|a.jar", "java -Ddb.password=*** -jar a.jar"},
	{"sh|-c|TOKEN=abc make test", "sh -c TOKEN=*** make test"},
	{"bash|-lc|app --secret 'a b' && ls", "bash -lc app --secret '***' && ls"},
	{"sh|-c|SECRET=\"a\\\"b\" ls", "sh -c SECRET=\"***\" ls"},
	{"curl|-H|Authorization: Basic abc|x.test", "curl -H Authorization: *** x.test"},
	{"sh|-c|curl -H 'Authorization: Basic abc' x", "sh -c curl -H 'Authorization: ***' x"},
	{"curl|-H|X-Api-Key: abc|-H|Cookie: a=b; c=d", "curl -H X-Api-Key: *** -H Cookie: ***"},
	{"echo|Bearer abc", "echo Bearer ***"},
	{"curl|-d|{\"password\": \"a b\", \"n\": 1}", "curl -d {\"password\": \"***\", \"n\": 1}"},
	{"curl|https://x.test/?a=1&access_token=abc&b=2",
	 "curl https://x.test/?a=1&access_token=***&b=2"},
	{"curl|-u|ann:abc|x.test", "curl -u ann:*** x.test"},
	{"curl|-u|ann:two words|x.test", "curl -u ann:*** x.test"},
	{"curl|-uann:abc|x.test", "curl -uann:*** x.test"},
	{"git|push|https://ann:a@b@git.test/app", "git push https://***@git.test/app"},
	{"git|clone|https://abc@git.test/app", "git clone https://***@git.test/app"},
	{"psql|postgres://ann:abc@db.test/app", "psql postgres://ann:***@db.test/app"},
	{"/usr/bin/mysql|-uann|-pabc|app", "/usr/bin/mysql -uann -p*** app"},
	{"mysql|-pa b!|app", "mysql -p*** app"},
	{"sshpass|-p|abc|ssh|x.test", "sshpass -p *** ssh x.test"},
	{"docker|login|-u|ann|-p|abc", "docker login -u ann -p ***"},
	{"aws|configure|set|aws_secret_access_key|abc",
	 "aws configure set aws_secret_access_key ***"},
	{"npm|config|set|//r.test/:_authToken=abc", "npm config set //r.test/:_authToken=***"},
	{"claude|-p|use sk-ant-madeUp0000000000000000 now", "claude -p use *** now"},
	{"app|ghp_madeUp00000000000000000|AKIAMADEUP0000000000", "app *** ***"},
	{"echo|-----BEGIN RSA PRIVATE KEY-----\nabc\n|x",
	 "echo -----BEGIN RSA PRIVATE KEY-----*** x"},
};

static const char *const harmless[] = {
	"claude -p fix the token parser --max-tokens 100",
	"git push --force ssh://git@git.test/app main",
	"git push -u origin main:main",
	"mkdir -p a/b",
	"ssh -p 22 -i /home/ann/.ssh/id.key x.test",
	"docker run -u 1000:1000 -p 80:80 image",
	"docker login --password-stdin registry.test",
	"app --token-file /run/token --password --verbose",
	"env PWD=/home/ann npm_config_registry_address=x monkey=1 make",
	"cat secrets/plan.txt .aws/credentials notes",
	"",
};

static void secrets_are_masked(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(secrets); i++) {
		AUTO_FREE char *copy = xstrdup(secrets[i][0]);
		AUTO_STRINGS words = {0};

		for (char *rest = copy; rest;)
			strings_add(&words, strsep(&rest, "|"));
		AUTO_FREE char *masked = mask_words(words.items, words.count);
		assert_string_equal(masked, secrets[i][1]);
	}
}

static void the_rest_stays(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(harmless); i++) {
		AUTO_FREE char *masked = mask_text(harmless[i]);

		assert_string_equal(masked, harmless[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(secrets_are_masked),
					   cmocka_unit_test(the_rest_stays)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
