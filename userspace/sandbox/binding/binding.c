#include "sandbox/binding/binding.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/binding/binder.h"
#include "sandbox/record.h"
#include "sandbox/reporting.h"

/* A record holds this once for each level of nesting. */
#define MAX_SETTINGS_SIZE (256 << 10)

cJSON *binding_to_json(const struct binding *binding)
{
	cJSON *json = cJSON_CreateObject();
	AUTO_FREE char *cgroup = xformat("%llu", (unsigned long long)binding->cgroup);

	cJSON_AddItemToObject(json, "terms", binding_terms_to_json(&binding->terms));
	cJSON_AddNumberToObject(json, "origin", binding->origin);
	cJSON_AddStringToObject(json, "cgroupId", cgroup);
	cJSON_AddItemToObject(json, "container", cJSON_Duplicate(binding->container, true));
	cJSON_AddItemToObject(json, "text",
			      binding->text ? cJSON_CreateString(binding->text) : NULL);
	return json;
}

struct binding *binding_from_json(const cJSON *json)
{
	AUTO_FREE struct binding *binding = xcalloc(1, sizeof(*binding));
	const char *text = json_text(json, "text");

	if (!json ||
	    binding_terms_read("record", cJSON_GetObjectItem(json, "terms"), &binding->terms))
		return NULL;
	binding->origin = (enum binding_origin)json_number(json, "origin");
	binding->cgroup = strtoull(json_text(json, "cgroupId") ?: "0", NULL, 10);
	binding->container = cJSON_Duplicate(cJSON_GetObjectItem(json, "container"), true);
	binding->text = text ? xstrdup(text) : NULL;
	binding->is_stale = true;
	return MOVE(binding);
}

void binding_free(struct binding *binding)
{
	if (!binding)
		return;
	cJSON_Delete(binding->container);
	free(binding->text);
	free(binding->read_error);
	free(binding->error);
	free(binding);
}

void binding_set_error(struct binding *binding, const char *message)
{
	free(EXCHANGE(binding->error, message ? xstrdup(message) : NULL));
}

void binding_touch(struct sandbox *sandbox)
{
	EACH_BINDING(other, sandbox->keeper)
		if (other == sandbox || binding_encloses(sandbox->binding, other->binding))
			other->binding->is_stale = true;
	binder_wake(sandbox->keeper->binder);
}

static int read_text(const char *path, struct buffer *text)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno("cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return fail(-EINVAL, "%s is not a regular file", path);
	/* The daemon follows each edit, so whoever could make one would decide the policy. */
	if (status.st_uid != 0 || status.st_mode & S_IWOTH)
		return fail(-EPERM, "%s is not root's alone\nFix: sudo chown root, and chmod o-w.",
			    path);
	int err = fd_read_all(fd, MAX_SETTINGS_SIZE, text);
	if (err)
		return fail(err, "%s: %s", path, last_error());
	return strlen(text->data) == text->size ? 0 : fail(-EINVAL, "%s holds a NUL byte", path);
}

void binding_read_settings(struct sandbox *sandbox)
{
	struct binding *binding = sandbox->binding;
	AUTO_BUFFER text = {0};

	binding->stamp = file_stamp(0, binding->terms.settings);
	free(MOVE(binding->read_error));
	if (read_text(binding->terms.settings, &text)) {
		binding->read_error = xstrdup(last_error());
		say("%s", binding->read_error);
		sandbox_notice(sandbox, "policy-error", binding->read_error);
	} else if (!binding->text || !equals(binding->text, text.data)) {
		free(EXCHANGE(binding->text, xstrdup(text.data)));
		binding_touch(sandbox);
	}
}

static cJSON *own_request(const struct binding *binding, bool is_far)
{
	const struct binding_terms *terms = &binding->terms;
	AUTO_REQUEST request = {.cwd = xstrdup(*terms->folder ? terms->folder : "/"),
				.home = xstrdup(*terms->home ? terms->home : "/root"),
				.bound_to = xstrdup(terms->settings),
				.is_far = is_far,
				.in_container = binding->container != NULL};

	if (binding->text)
		strings_add(&request.settings, binding->text);
	return policy_request_to_json(&request);
}

/* A sandbox has one mode. If any of the nested bindings enforces, those that audit drop out. */
static bool all_audit(const struct sandbox *sandbox)
{
	while (sandbox && sandbox->binding->terms.audit_mode)
		sandbox = binding_around(sandbox);
	return !sandbox;
}

#define EACH_IN_FORCE(at, sandbox)                                                                 \
	for (const struct sandbox *at = sandbox; at; at = binding_around(at))                      \
		if (!at->binding->terms.audit_mode || all_audit(sandbox))

int binding_find_far_space(struct sandbox *sandbox)
{
	struct space *far = NULL;

	EACH_IN_FORCE(at, sandbox) {
		if (at->space == sandbox->space)
			continue;
		if (!at->space)
			return fail(-ESTALE, "%s, around it, has lost its mount namespace",
				    at->charter.command);
		if (far && far != at->space)
			return fail(
				-E2BIG,
				"nested bindings can be in two mount namespaces, but not three\n"
				"Fix: attach the outer ones with --cgroup or --unit, not --pid.");
		far = at->space;
	}
	if (far)
		space_catch_up(far);
	space_free(EXCHANGE(sandbox->far_space, space_hold(far)));
	return 0;
}

static char *nested_request(const struct sandbox *sandbox)
{
	AUTO_JSON *top = cJSON_CreateObject();
	cJSON *last = top;

	EACH_IN_FORCE(at, sandbox) {
		cJSON *request = own_request(at->binding, at->space != sandbox->space);

		cJSON_AddItemToObject(EXCHANGE(last, request), "outer", request);
	}
	return json_print(top->child);
}

static void on_built(void *context, int err)
{
	struct sandbox *sandbox = context;
	struct binding *binding = sandbox->binding;

	binding->builds--;
	binding_set_error(binding, err ? last_error() : NULL);
	if (!err)
		sandbox->slot->flags = binding->audit_mode ? SLOT_AUDIT : 0;
	binder_wake(sandbox->keeper->binder);
}

void binding_build(struct sandbox *sandbox)
{
	struct binding *binding = sandbox->binding;

	binding->is_stale = false;
	binding->builds++;
	binding->audit_mode = all_audit(sandbox);
	if (!sandbox->loaded && binding->audit_mode)
		sandbox->slot->flags = SLOT_AUDIT;
	int err = binding_find_far_space(sandbox);
	if (!err)
		free(EXCHANGE(sandbox->charter.request, nested_request(sandbox)));
	err = record_save(sandbox) ?: err ?: live_update(sandbox, POLICY_REREAD, on_built, sandbox, NULL);
	if (err)
		on_built(sandbox, err);
}

static struct sandbox *take_free_slot(struct keeper *keeper)
{
	char id[ID_DIGITS + 1];
	uint64_t number = 0;

	do {
		randombytes_buf(&number, sizeof(number));
		number &= (1ULL << 4 * ID_DIGITS) - 1;
		snprintf(id, sizeof(id), "%0*llx", ID_DIGITS, (unsigned long long)number);
	} while (sandbox_find(keeper, id) ||
		 enforcer_slot(keeper->enforcer, number | BOUND_BIT)->cgroup);

	struct sandbox *sandbox = sandbox_new(keeper, id);
	sandbox->cgroup = number | BOUND_BIT;
	sandbox_take_slot(sandbox);
	*sandbox->slot = (struct slot){.cgroup = sandbox->cgroup};
	return sandbox;
}

static char *describe(const struct binding_plan *plan)
{
	if (plan->container)
		return xformat("container %s", json_text(plan->container, "name") ?: "");
	return xformat("cgroup %s", plan->terms->cgroup);
}

int binding_create(struct keeper *keeper, const struct binding_plan *plan, struct sandbox **out)
{
	struct surroundings surroundings;
	int err = sandbox_check_room(keeper, 0) ?: binding_check_place(keeper, plan->terms->cgroup);

	err = err ?: process_read_surroundings(plan->proc_fd, &surroundings);
	err = err ?: enforcer_follow_bindings(keeper->enforcer, keeper->cgroup_root);
	if (err)
		return err;

	struct sandbox *sandbox = take_free_slot(keeper);
	sandbox->charter = (struct charter){.surroundings = surroundings,
					    .user = xstrdup("root"),
					    .command = describe(plan),
					    .request = xstrdup(""),
					    .started = (uint64_t)time(NULL)};
	sandbox->binding = xcalloc(1, sizeof(*sandbox->binding));
	*sandbox->binding = (struct binding){.terms = *plan->terms,
					     .origin = plan->origin,
					     .cgroup = cgroup_at(keeper, plan->terms->cgroup),
					     .container = cJSON_Duplicate(plan->container, true)};
	err = sandbox_open_recorder(sandbox, false);
	err = err ?: space_get(keeper, plan->proc_fd, &surroundings, &sandbox->space);
	err = err ?: sandbox_join_network(sandbox, plan->proc_fd, false);
	if (err) {
		AUTO_FREE char *message = xstrdup(last_error());

		sandbox_end(sandbox);
		return fail(err, "%s", message);
	}
	binding_read_settings(sandbox);
	binding_touch(sandbox);
	*out = sandbox;
	return 0;
}

void binding_end(struct sandbox *sandbox)
{
	if (sandbox->binding) {
		if (binding_place(sandbox, false))
			say("%s", last_error());
		binding_touch(sandbox);
	}
	sandbox_end(sandbox);
}
