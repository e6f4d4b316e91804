#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/options.h"
#include "hub/accounts.h"
#include "hub/bounds.h"
#include "hub/retention.h"
#include "hub/schema.h"
#include "hub/server.h"

#define MAX_RETENTION_DAYS 36500
#define SWEEP_SECONDS 30

static const char usage[] =
	"Usage: paddock-hub [OPTION]... [COMMAND NAME]\n"
	"Receives events from paddock hosts and serves the dashboard.\n\n"
	"  --database WHERE       an SQLite file or a postgresql:// URI; by default\n"
	"                         $PADDOCK_HUB_DATABASE or ~/.local/state/paddock-hub/hub.db\n"
	"  --listen ADDRESS:PORT  by default 127.0.0.1:4318; beyond loopback it needs TLS\n"
	"  --tls-cert FILE        the certificate chain, in PEM\n"
	"  --tls-key FILE         its key\n"
	"  --retention DAYS       how long events are kept; by default 90\n"
	"  --version\n\n"
	"Commands, which work while hubs are running:\n"
	"  add-host NAME          prints a token for that host, in place of any it had\n"
	"  revoke-host NAME       stops its token from working\n"
	"  accept-chain NAME      clears the alarm about its broken chain\n"
	"  add-user NAME          prints a password for that user, in place of any they had\n"
	"  remove-user NAME\n";

static const struct command {
	const char *name;
	int (*issue)(struct db *db, const char *name, char **secret);
	int (*change)(struct db *db, const char *name);
} commands[] = {
	{"add-host", .issue = host_add},
	{"revoke-host", .change = host_revoke},
	{"accept-chain", .change = host_accept_chain},
	{"add-user", .issue = user_add},
	{"remove-user", .change = user_remove},
};

struct invocation {
	struct server_options server;
	int64_t retention;
	const struct command *command;
	const char *operand;
};

static int read_retention(const char *text, int64_t *out)
{
	char *end;
	long days = strtol(text, &end, 10);

	if (*end || days < 1 || days > MAX_RETENTION_DAYS)
		return fail(-EINVAL, "--retention takes a number of days, from 1 to %d",
			    MAX_RETENTION_DAYS);
	*out = days * DAY;
	return 0;
}

static int wrong_names(const struct command *command)
{
	return fail(-EINVAL, "%s takes one name", command->name);
}

/* First the command, then its name. */
static int read_operand(const char *word, struct invocation *out)
{
	if (out->command)
		return EXCHANGE(out->operand, word) ? wrong_names(out->command) : 0;
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (equals(word, commands[i].name))
			out->command = &commands[i];
	return out->command ? 0 : fail(-EINVAL, "\"%s\" is not a command", word);
}

static bool read_arguments(int argc, char **argv, struct invocation *out)
{
	static const struct option options[] = {
		{"database", required_argument, NULL, 'd'},
		{"listen", required_argument, NULL, 'l'},
		{"tls-cert", required_argument, NULL, 'c'},
		{"tls-key", required_argument, NULL, 'k'},
		{"retention", required_argument, NULL, 'r'},
		{0},
	};
	int option, err = 0;

	while (!err && (option = next_argument(argc, argv, options, usage)) != OPTIONS_END) {
		if (option == OPTIONS_BAD)
			return false;
		if (option == 'd')
			out->server.database = optarg;
		else if (option == 'l')
			out->server.listen = optarg;
		else if (option == 'c')
			out->server.certificate = optarg;
		else if (option == 'k')
			out->server.key = optarg;
		else if (option == 'r')
			err = read_retention(optarg, &out->retention);
		else
			err = read_operand(optarg, out);
	}
	if (!err && out->command && !out->operand)
		err = wrong_names(out->command);
	if (err)
		say("%s; see `paddock-hub --help`", last_error());
	return !err;
}

static int default_database(char **out)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	bool has_state = state && *state == '/';

	if (!has_state && !home)
		return fail(-EINVAL, "HOME is not set; name a database with --database");
	AUTO_FREE char *folder = has_state ? xformat("%s/paddock-hub", state)
					   : xformat("%s/.local/state/paddock-hub", home);
	*out = xformat("%s/hub.db", folder);
	return folder_create(folder, 0700);
}

/* SQLite gives each connection a database of its own for names like these. */
static int check_database(const char *location)
{
	if (db_is_postgres(location) || (*location && !strchr(location, ':')))
		return 0;
	return fail(-EINVAL, "the database must be a postgresql:// URI, or a path without a colon");
}

static int run_command(struct db *db, const struct command *command, const char *name)
{
	AUTO_FREE char *secret = NULL;
	int err = command->issue ? command->issue(db, name, &secret) : command->change(db, name);

	if (!err && secret && (puts(secret) < 0 || fflush(stdout)))
		return fail_errno("cannot print");
	return err;
}

static void sweep_until_stopped(struct db *db, int64_t retention, const sigset_t *stop)
{
	struct timespec pause;

	do {
		int more = retention_sweep(db, now() - retention);

		if (more < 0)
			say("cannot delete expired events: %s", last_error());
		pause = more > 0 ? (struct timespec){0, 20000000}
				 : (struct timespec){SWEEP_SECONDS, 0};
	} while (sigtimedwait(stop, NULL, &pause) < 0);
}

static int serve(struct db *db, const struct invocation *invocation)
{
	AUTO(server) *server = NULL;
	AUTO_FREE char *password = NULL;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	signal(SIGPIPE, SIG_IGN);
	int err = server_start(&invocation->server, &server) ?: user_add_first(db, &password);
	if (err)
		return err;

	printf("The dashboard is at %s\n", server_url(server));
	if (password)
		printf("Log in as admin with the password %s\n"
		       "It is shown only now. `paddock-hub add-user admin` makes a new one.\n"
		       "`paddock-hub add-host NAME` makes the token that a host sends events with.\n",
		       password);
	fflush(stdout);
	sweep_until_stopped(db, invocation->retention, &stop);
	return 0;
}

static int run(struct invocation invocation)
{
	AUTO_FREE char *file = NULL;
	int err = invocation.server.database ? check_database(invocation.server.database)
					     : default_database(&file);

	if (err)
		return err;
	invocation.server.database = invocation.server.database ?: file;
	AUTO(db) *db = db_new(invocation.server.database);
	err = schema_migrate(db, migrations, schema_version);
	if (err)
		return err;
	return invocation.command ? run_command(db, invocation.command, invocation.operand)
				  : serve(db, &invocation);
}

int main(int argc, char **argv)
{
	struct invocation invocation = {
		.server = {.database = getenv("PADDOCK_HUB_DATABASE"), .listen = "127.0.0.1:4318"},
		.retention = 90 * DAY,
	};

	umask(077);
	if (!read_arguments(argc, argv, &invocation))
		return EXIT_USAGE;
	if (sodium_init() < 0 ? fail(-EIO, "cannot start libsodium") : run(invocation)) {
		say("%s", last_error());
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
