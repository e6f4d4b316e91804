/* What every sandbox has that no profile lists: its working directory, and paddock's own guards. */
#include <netdb.h>
#include <resolv.h>

#include "base/paths.h"
#include "base/text.h"
#include "policy/builder.h"
#include "policy/trust.h"

#define WORKING (MARK_READ_OPEN | MARK_WRITE_GRANT)

const char protected_hint[] =
	"a protected name, which runs or is trusted later; change it from outside the sandbox";
static const char guard_hint[] = "paddock's own files are closed to every sandbox";

struct rule *add_default(struct builder *builder, enum kind kind, const char *text, uint32_t marks,
			 const char *path)
{
	struct rule entry = {
		.kind = kind, .scope = SCOPE_DEFAULT, .source = "default", .text = text};
	struct effect effect = {marks, 0, marks & MARK_UNGUARD ? EXEMPT_ESSENTIAL : 0};

	entry.value = path;
	if (marks & MARKS_DENYING)
		entry.hint = marks & MARK_WRITE_DENY ? protected_hint : guard_hint;
	struct rule *rule = rules_add(&builder->policy->rules, &entry);
	if (marks)
		add_path(builder, rule, effect, path, "");
	return rule;
}

static void add_working_directory(struct builder *builder)
{
	static const char text[] = "the working directory";
	const struct places *places = &builder->places;
	bool granted = !places->cwd_is_broad && !builder->switches[KIND_RUNTIME_FILE];
	struct rule *rule =
		add_default(builder, KIND_ALLOW_WRITE, text, granted ? WORKING : 0, places->cwd);

	if (places->cwd_is_broad) {
		rule_settle(
			rule, FATE_NOT_APPLICABLE,
			"not writable, since it is a home folder or above one; start in a project");
		rule->warning = rule->note;
	} else if (!granted) {
		rule_settle(rule, FATE_NOT_APPLICABLE,
			    "a sandbox-runtime file grants it only through allowWrite: [\".\"]");
	} else if (places->git_folder && !path_below(places->git_folder, places->cwd)) {
		add_default(builder, KIND_ALLOW_WRITE, "its git directory", WORKING,
			    places->git_folder);
	} else if (places->git_pointee && !places->git_folder &&
		   !path_below(places->git_pointee, places->cwd)) {
		rule = add_default(builder, KIND_ALLOW_WRITE, "its git directory", 0,
				   places->git_pointee);
		rule_settle(
			rule, FATE_NOT_APPLICABLE,
			"not granted, since it does not link back to this checkout; run git worktree repair, or list it in allowWrite");
		rule->warning = rule->note;
	}
}

/* Whoever could write one would choose the addresses of allowed names. */
static void protect_name_file(struct builder *builder, const char *path)
{
	add_default(builder, KIND_PROTECT, "the container's name service", MARK_GUARD_WRITE, path)
		->hint = "change it through the engine, as with --dns or --add-host";
}

static void add_guards(struct builder *builder)
{
	const uint32_t closed = MARK_GUARD_READ | MARK_GUARD_WRITE;
	const char *home = builder->places.passwd_home;
	AUTO_FREE char *trust = home ? xformat("%s/" USER_STATE_FOLDER, home) : NULL;

	add_default(builder, KIND_ALLOW_WRITE, "the private TMPDIR", ESSENTIAL_WRITE | MARK_UNGUARD,
		    OWN_TEMP_NAME);
	add_default(builder, KIND_DENY_READ, "paddock's state", closed, STATE_FOLDER);
	add_default(builder, KIND_DENY_READ, "paddock's sockets", closed | MARK_SOCKET_DENY,
		    RUN_FOLDER);
	add_default(builder, KIND_PROTECT, "paddock's configuration", MARK_GUARD_WRITE,
		    HOST_CONFIG_FOLDER);
	add_default(builder, KIND_PROTECT, "managed settings", MARK_GUARD_WRITE, MANAGED_FOLDER);
	if (trust)
		add_default(builder, KIND_PROTECT, "paddock's trust records", MARK_GUARD_WRITE,
			    trust);
	if (builder->inputs->request->in_container) {
		protect_name_file(builder, _PATH_RESCONF);
		protect_name_file(builder, _PATH_HOSTS);
	}
}

/* A managed file may be a link out of its folder, and a --settings file may be anywhere. */
static void protect_settings_files(struct builder *builder)
{
	const struct managed *managed = builder->inputs->managed;
	const char *last = "";

	if (managed)
		FOR_EACH(rule, &managed->rules)
			if (!equals(rule->source, EXCHANGE(last, rule->source)))
				add_default(builder, KIND_PROTECT, "managed settings",
					    MARK_GUARD_WRITE, rule->source);
	if (builder->inputs->request->bound_to) {
		add_default(builder, KIND_PROTECT, "the binding's settings", MARK_GUARD_WRITE,
			    builder->inputs->request->bound_to);
		return;
	}
	FOR_EACH(value, &builder->inputs->request->settings)
		if (!settings_are_inline(*value) && !equals(*value, "/dev/null") &&
		    !builder->switches[KIND_FILES_DISABLED])
			add_default(builder, KIND_PROTECT, "a --settings file", MARK_WRITE_DENY,
				    *value);
}

void add_defaults(struct builder *builder)
{
	add_working_directory(builder);
	add_package_cache(builder);
	add_guards(builder);
	protect_settings_files(builder);
}
