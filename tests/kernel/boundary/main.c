/* The driver: tries every case on every filesystem as each user, and prints one result a case. */
#include <pwd.h>
#include <regex.h>
#include <sys/utsname.h>
#include <sys/xattr.h>

#include "base/memory.h"
#include "boundary.h"

#define BASE "/scratch/boundary"
#define MAX_ROWS 128

extern const struct subject contents_subject, names_subject, attributes_subject,
	descriptors_subject, uring_subject, namespaces_subject, host_mounts_subject,
	processes_subject, kernel_subject, terminals_subject, ipc_subject, races_subject;

const struct subject *const subjects[] = {
	&contents_subject, &names_subject,      &attributes_subject,  &descriptors_subject,
	&uring_subject,    &namespaces_subject, &host_mounts_subject, &processes_subject,
	&kernel_subject,   &terminals_subject,  &ipc_subject,         &races_subject,
};
const size_t subject_count = COUNT_OF(subjects);

/* The run script mounts each under BASE. */
static const struct filesystem {
	const char *name;
	unsigned offers;
} filesystems[] = {
	{"tmpfs", NOT_LOWER | NOT_OVERLAY | TMPFS},
	{"ext4", NOT_LOWER | NOT_OVERLAY | EXT4},
	{"xfs", NOT_LOWER | NOT_OVERLAY | REFLINKS},
	{"btrfs", NOT_LOWER | NOT_OVERLAY | REFLINKS | BTRFS},
	{"overlay", NOT_LOWER},
	{"overlay-lower", 0},
};

static struct result {
	unsigned places;
	struct buffer faults;
} results[COUNT_OF(subjects)][MAX_ROWS];

static regex_t filter;

static unsigned kernel_offers(void)
{
	AUTO_CLOSE int unnamed = open(".", O_TMPFILE | O_WRONLY, 0600);
	struct utsname system;

	MUST(uname(&system));
	return (unnamed >= 0 ? TMPFILES : 0) |
	       (setxattr(".", "user.test", "", 0, 0) == 0 ? USER_XATTRS : 0) |
	       (strverscmp(system.release, "6.11") >= 0 ? USERNS_HANDLES : 0);
}

static const char *error_name(int error)
{
	if (error == 0)
		return "success";
	return error == WITHHELD ? "withheld" : strerrorname_np(error);
}

static void add_fault(const struct attempt *attempt, const char *stage, const char *fault)
{
	buffer_format(&results[attempt->subject][attempt->row].faults, "#   %s, %s, %s: %s\n",
		      basename(world.root), world.uid ? "user" : "root", stage, fault);
}

static void try(const struct agent *agent, struct attempt attempt, const char *stage, int expected)
{
	const struct subject *subject = subjects[attempt.subject];
	const struct row *row = &subject->rows[attempt.row];
	bool compare = expected != 0 && !subject->shifts;
	struct outcome got;
	uint64_t before;

	attempt.number = row->number;
	attempt.fd = -1;
	world_build(attempt.twin ? row->allowed : row->refused, &attempt);
	if (row->setup)
		row->setup(&attempt);
	before = compare ? world_fingerprint() : 0;
	got = agent_try(agent, &attempt);
	if (got.failed_step[0])
		add_fault(&attempt, stage,
			  text("%s from %s", error_name(got.error), got.failed_step));
	else if (got.error != expected)
		add_fault(&attempt, stage,
			  text("%s, expected %s", error_name(got.error), error_name(expected)));
	if (compare && got.error && world_fingerprint() != before)
		add_fault(&attempt, stage, "files changed despite the refusal");
	world_clear();
}

static const char *title(const struct subject *subject, const struct row *row)
{
	return text("%s: %s", subject->name, row->name);
}

static void try_all(unsigned offers)
{
	struct agent bare = agent_start(false), confined = agent_start(true), neighbour = {0};

	if (offers & TMPFS)
		neighbour = agent_start(true);
	world.neighbour = neighbour.pid;
	for (size_t s = 0; s < subject_count; s++) {
		MUST(subjects[s]->count <= MAX_ROWS ? 0 : -1);
		for (size_t r = 0; r < subjects[s]->count; r++) {
			const struct row *row = &subjects[s]->rows[r];

			if (((row->needs | subjects[s]->needs) & ~offers) ||
			    regexec(&filter, title(subjects[s], row), 0, NULL, 0) != 0)
				continue;
			try(&bare, (struct attempt){s, r}, "no sandbox", 0);
			try(&confined, (struct attempt){s, r}, "sandbox", row->error);
			try(&confined, (struct attempt){s, r, .twin = true}, "allowed twin", 0);
			results[s][r].places++;
		}
	}
	if (neighbour.pid)
		agent_stop(&neighbour);
	agent_stop(&confined);
	agent_stop(&bare);
}

static void visit(const struct filesystem *filesystem, const char *user)
{
	AUTO_FREE char *root = xformat(BASE "/%s", filesystem->name);
	AUTO_FREE char *settings = xformat("%s.json", root);
	const struct passwd *account = getpwnam(user);

	if (!account) {
		printf("Bail out! There is no user %s\n", user);
		exit(EXIT_FAILURE);
	}
	world = (struct world){.root = root,
			       .settings = settings,
			       .home = account->pw_dir,
			       .uid = account->pw_uid,
			       .gid = account->pw_gid};
	if (!(filesystem->offers & NOT_LOWER)) {
		world.upper = BASE "/ext4/overlay-lower/upper";
		world.lower = BASE "/ext4/overlay-lower/lower";
	}
	world_enter();
	try_all(filesystem->offers | kernel_offers() | (world.uid ? NOT_ROOT : ROOT));
}

static void report(void)
{
	unsigned cases = 0, places = 0;

	for (size_t s = 0; s < subject_count; s++) {
		for (size_t r = 0; r < subjects[s]->count; r++) {
			const struct result *result = &results[s][r];

			if (result->places == 0)
				continue;
			places += result->places;
			printf("%s %u - %s\n%s", result->faults.size ? "not ok" : "ok", ++cases,
			       title(subjects[s], &subjects[s]->rows[r]),
			       result->faults.size ? result->faults.data : "");
		}
	}
	printf("# %u cases, %u with every filesystem and user\n1..%u\n", cases, places, cases);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (argc == 3 && strcmp(argv[1], "agent") == 0)
		return agent_main(argv[2]);
	if (argc != 3 || regcomp(&filter, argv[2], REG_EXTENDED | REG_NOSUB) != 0) {
		fputs("Usage: boundary-suite USER TITLE_PATTERN\n", stderr);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < COUNT_OF(filesystems); i++) {
		visit(&filesystems[i], argv[1]);
		visit(&filesystems[i], "root");
	}
	report();
	return EXIT_SUCCESS;
}
