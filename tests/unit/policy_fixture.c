#include "unit/policy_fixture.h"

#include <ftw.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/check/check.h"
#include "policy/places.h"
#include "policy/trust.h"

static char *world, *world_home;

/* Takes the place of libc's, so that trust records go to the world and not to a real home. */
struct passwd *getpwuid(uid_t uid)
{
	static struct passwd entry;
	static char room[4096];
	struct passwd *found = NULL;

	(void)getpwuid_r(uid, &entry, room, sizeof(room), &found);
	if (!world)
		return found;
	entry.pw_dir = world_home;
	return &entry;
}

int world_enter(void **state)
{
	char name[] = "/tmp/paddock-world-XXXXXX";

	(void)state;
	assert_non_null(mkdtemp(name));
	world = path_resolve(name);
	world_home = world_expand("@/home");
	AUTO_FREE char *project = world_expand("@/home/app");
	return folder_create(project, 0755);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

int world_leave(void **state)
{
	AUTO_FREE char *folder = MOVE(world);

	(void)state;
	free(world_home);
	return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *world_expand(const char *text)
{
	struct buffer out = {0};

	if (!text)
		return NULL;
	buffer_append(&out, "", 0);
	for (; *text; text++) {
		if (*text == '@' && (text[1] == '/' || !text[1]))
			buffer_append(&out, world, strlen(world));
		else
			buffer_append(&out, *text == '\'' ? "\"" : text, 1);
	}
	return out.data;
}

static void make_parent(const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	path_go_up(parent);
	assert_int_equal(folder_create(parent, 0755), 0);
}

void world_write(const char *path, const char *text)
{
	AUTO_FREE char *real = world_expand(path);
	AUTO_FREE char *content = world_expand(text);

	if (!text) {
		(void)unlink(real);
		return;
	}
	make_parent(real);
	FILE *file = fopen(real, "we");
	assert_non_null(file);
	fputs(content, file);
	assert_int_equal(fclose(file), 0);
}

static void set_up(const char *script)
{
	AUTO_FREE char *text = world_expand(script);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *link = strstr(line, " -> "), *content = strstr(line, " = ");

		if (link || content)
			*(link ?: content) = '\0';
		make_parent(line);
		if (content)
			world_write(line, content + 3);
		if (!link)
			continue;
		assert_int_equal(symlink(link + 4, line), 0);
		/* Links count for more if they are root's, and tests may run as root. */
		assert_int_equal(lchown(line, getuid() ?: 1, (gid_t)-1), 0);
	}
}

void scenario_write(const struct scenario *scenario)
{
	world_write("@/managed/managed-settings.json", scenario->managed);
	world_write("@/managed/managed-settings.d/10-team.json", scenario->drop_in);
	world_write("@/flag/settings.json", scenario->flag);
	world_write("@/home/app/.claude/settings.local.json", scenario->local);
	world_write("@/home/app/.claude/settings.json", scenario->project);
	world_write("@/home/.claude/settings.json", scenario->user);
	set_up(scenario->setup);
}

static int build_once(const struct scenario *scenario, struct policy_inputs inputs,
		      struct policy **out)
{
	AUTO_REQUEST request = {.cwd = world_expand(scenario->cwd ?: "@/home/app"),
				.home = world_expand(scenario->home ?: "@/home"),
				.config_dir = world_expand(scenario->config_dir),
				.proxy = world_expand(scenario->proxy),
				.ssh_auth_sock = xstrdup("/agent.sock")};
	AUTO_FREE char *folder = world_expand("@/managed");
	AUTO_FREE char *host_file = world_expand("@/paddock.json");
	AUTO(managed) *managed = NULL;
	AUTO(policy) *built = NULL;
	AUTO_BUFFER packed = {0};
	struct host_config host;

	if (scenario->flag)
		*PUSH(&request.settings) = world_expand("@/flag/settings.json");
	if (scenario->approved)
		strings_add(&request.approved, scenario->approved);
	int err = managed_read(folder, &managed) ?: host_config_read(host_file, &host);
	inputs.request = &request;
	inputs.managed = managed;
	inputs.host = &host;
	err = err ?: policy_build(&inputs, &built);
	if (err)
		return err;
	/* As the daemon gets it. */
	policy_pack(built, &packed);
	return policy_unpack(packed.data, packed.size, out);
}

int scenario_build(const struct scenario *scenario, const struct policy *previous,
		   enum policy_update update, struct policy **out)
{
	struct policy_inputs inputs = {.previous = previous, .update = update};

	if (scenario->trusted) {
		AUTO(policy) *untrusted = NULL;

		assert_int_equal(build_once(scenario, inputs, &untrusted), 0);
		assert_int_equal(trust_accept(world_home, untrusted), 0);
	}
	return build_once(scenario, inputs, out);
}

static struct explanation ask(const struct policy *policy, char letter, char *target)
{
	static const char letters[] = "rwmdos";
	static const uint32_t accesses[] = {ACCESS_READ,
					    ACCESS_WRITE | ACCESS_NOT_FOLDER,
					    ACCESS_WRITE,
					    ACCESS_WRITE | ACCESS_DEVICE,
					    ACCESS_WRITE | ACCESS_OWN,
					    ACCESS_SOCKET};
	AUTO_FREE char *words = xstrdup(target);
	char *rest = words, *first = strsep(&rest, " ");

	if (letter == 'c')
		return explain_host(policy, first, rest ? (uint16_t)strtoul(rest, NULL, 10) : 443);
	if (letter == 'x')
		return explain_program(policy, first, rest ?: "");
	assert_non_null(strchr(letters, letter));
	return explain_file(policy, &(struct strings){&target, 1, 1},
			    accesses[strchr(letters, letter) - letters]);
}

static bool has_rule(const struct policy *policy, const char *line)
{
	FOR_EACH(rule, &policy->rules) {
		const char *name = kind_is_switch(rule->kind) ? strrchr(rule->key, '.') : NULL;
		AUTO_FREE char *fate =
			xformat("= %s: %s", fate_names[rule->fate], name ? name + 1 : rule->text);

		if (*line == '=' ? equals(fate, line)
				 : rule->warning && strstr(rule->warning, line + 2))
			return true;
	}
	return false;
}

void policy_expect(const struct policy *policy, const char *expect)
{
	AUTO_FREE char *text = world_expand(expect);
	struct explanation last = {0};

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		bool holds;

		if (*line == '=' || *line == '!') {
			holds = has_rule(policy, line);
		} else if (*line == '?') {
			holds = last.rule && equals(last.rule, line + 2);
		} else {
			last = ask(policy, line[1], line + 3);
			bool recorded = line[1] == 'x' && last.rule;
			holds = *line == (!last.allowed ? '-' : recorded ? '~' : '+');
		}
		if (!holds)
			fail_msg("does not hold: %s (last deciding rule: %s)", line,
				 last.rule ?: "none");
	}
}

static void run_scenario(void **state)
{
	const struct scenario *scenario = *state;
	AUTO(policy) *policy = NULL;

	scenario_write(scenario);
	int err = scenario_build(scenario, NULL, POLICY_REREAD, &policy);
	if (scenario->error ? !err || !strstr(last_error(), scenario->error) : err)
		fail_msg("the build gave: %s", err ? last_error() : "no error");
	if (!err)
		policy_expect(policy, scenario->expect);
}

int scenarios_run(const struct scenario *scenarios, size_t count)
{
	AUTO_FREE struct CMUnitTest *tests = xcalloc(count, sizeof(*tests));

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){scenarios[i].name, run_scenario, world_enter,
					       world_leave, (void *)&scenarios[i]};
	return _cmocka_run_group_tests("scenarios", tests, count, NULL, NULL);
}
