#include <stdio.h>
#include <termios.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run/invoker.h"
#include "cli/save_rule.h"
#include "control/client.h"
#include "policy/domain.h"
#include "policy/policy.h"

#define POLL_US 20000
#define POLL_LIMIT 1500

static const char usage[] =
	"Usage: paddock approve [--sandbox ID] [--always] [DOMAIN]...\n"
	"Lets running sandboxes reach domains that their settings do not list. With no DOMAIN,\n"
	"waits and asks about each one that a sandbox of yours looks up.\n\n"
	"  --sandbox ID  only this sandbox; the default is all of your own\n"
	"  --always      also save a WebFetch(domain:) rule in your user settings\n";

/* Returns once the answer is in effect. */
static int answer(int daemon, const char *sandbox, const char *domain, bool allowed)
{
	AUTO_JSON *request = control_request("answer");

	json_add_text(request, "sandbox", sandbox);
	json_add_text(request, "domain", domain);
	cJSON_AddBoolToObject(request, "allowed", allowed);
	for (int i = 0; i < POLL_LIMIT; i++) {
		AUTO_JSON *reply = NULL;
		int err = control_call(daemon, request, -1, &reply, NULL);

		if (err || !json_number(reply, "pending"))
			return err;
		usleep(POLL_US);
	}
	return fail(-ETIMEDOUT, "%s did not take effect; the sandbox's events say why", domain);
}

static int save(const char *domain)
{
	AUTO_REQUEST request = {0};
	int err = policy_request_from_environment(&request);

	if (err)
		return err;
	if (!request.config_dir && !request.home)
		return fail(-ENOENT, "cannot find your settings, as HOME is not set");

	AUTO_FREE char *folder = request.config_dir ? xstrdup(request.config_dir)
						    : xformat("%s/.claude", request.home);
	AUTO_FREE char *path = xformat("%s/settings.json", folder);
	AUTO_FREE char *rule = xformat("WebFetch(domain:%s)", domain);
	err = folder_create(folder, 0700) ?: save_allow_rule(path, rule);
	if (!err)
		printf("Saved %s in %s.\n", rule, path);
	return err;
}

static int grant(int daemon, const char *sandbox, const char *domain, bool always)
{
	int err = answer(daemon, sandbox, domain, true);

	if (err)
		return err;
	printf("Approved %s.\n", domain);
	return always ? save(domain) : 0;
}

/* Gives 'n', 's', 'a' or EOF. */
static int read_choice(const cJSON *question)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	/* What was typed before the question appeared does not answer it. */
	(void)tcflush(STDIN_FILENO, TCIFLUSH);
	printf("\n%s (process %llu, sandbox %s) wants %s\n", json_text(question, "process"),
	       (unsigned long long)json_number(question, "pid"), json_text(question, "sandbox"),
	       json_text(question, "domain"));
	for (;;) {
		fputs("Allow it? [n]o, for this [s]andbox, or [a]lways: ", stdout);
		fflush(stdout);
		if (getline(&line, &size, stdin) < 0)
			return EOF;
		line[strcspn(line, "\r\n")] = '\0';
		if (starts_with("no", line))
			return 'n';
		if (starts_with("sandbox", line) || starts_with("always", line))
			return line[0];
	}
}

static int converse(int daemon)
{
	AUTO_JSON *request = control_request("question");
	int err = control_call(daemon, request, -1, NULL, NULL);

	if (!err)
		puts("Waiting for your sandboxes to look up an unlisted domain. Ctrl-C stops.");
	cJSON_AddTrueToObject(request, "wait");
	while (!err) {
		AUTO_JSON *question = NULL;

		fflush(stdout);
		err = control_call(daemon, request, -1, &question, NULL);
		int choice = err ? EOF : read_choice(question);
		if (choice == EOF)
			break;

		const char *sandbox = json_text(question, "sandbox");
		const char *domain = json_text(question, "domain");
		/* The sandbox may have ended while the question stood. */
		if (choice == 'n')
			(void)answer(daemon, sandbox, domain, false);
		else if (grant(daemon, sandbox, domain, false))
			say("%s", last_error());
		if (choice == 'a' && save(domain))
			say("%s", last_error());
	}
	return err;
}

static int grant_all(int daemon, const char *sandbox, char **domains, bool always)
{
	int err = 0;

	for (; !err && *domains; domains++) {
		struct domain domain;

		if (domain_read(*domains, false, &domain) || domain.port || domain.is_address)
			return fail(-EINVAL,
				    "\"%s\" is not a domain; write it like api.example.com",
				    *domains);
		err = grant(daemon, sandbox, domain.host, always);
	}
	return err;
}

int command_approve(int argc, char **argv)
{
	static const struct option options[] = {
		{"sandbox", required_argument, NULL, 's'},
		{"always", no_argument, NULL, 'a'},
		{0},
	};
	const char *sandbox = NULL;
	bool always = false;
	int option;

	while ((option = next_option(argc, argv, options, usage)) > 0) {
		sandbox = option == 's' ? optarg : sandbox;
		always = always || option == 'a';
	}
	if (option == OPTIONS_BAD)
		return EXIT_USAGE;
	if (optind == argc && (sandbox || always)) {
		say("--sandbox and --always need a DOMAIN; see `paddock approve --help`");
		return EXIT_USAGE;
	}

	AUTO_CLOSE int daemon = become_invoker() ?: control_connect();
	if (daemon >= 0 && !(optind == argc ? converse(daemon)
					    : grant_all(daemon, sandbox, argv + optind, always)))
		return 0;
	say("%s", last_error());
	return 1;
}
