#include "sandbox/live.h"

#include "base/text.h"
#include "sandbox/record.h"
#include "sandbox/reporting.h"

struct update {
	struct compile_wait wait; /* first, so that one leads to the other */
	struct sandbox *sandbox;
	enum policy_update how;
	/* What it was built from. If either has changed meanwhile, it is built again. */
	struct loaded *basis;
	char *request;
	update_listener *listener;
	void *context;
	LIST_ENTRY(update) link;
};

void update_cancel(struct update *update)
{
	compile_cancel(&update->wait);
	LIST_REMOVE(update, link);
	loaded_free(update->basis);
	free(update->request);
	free(update);
}

static void finish(struct update *update, int err)
{
	if (update->listener)
		update->listener(update->context, err);
	update_cancel(update);
}

void live_cancel(struct sandbox *sandbox)
{
	LIST_EACH(update, &sandbox->updates, link)
		finish(update, fail(-ESRCH, "sandbox %s has ended", sandbox->id));
}

static void submit(struct update *update)
{
	struct sandbox *sandbox = update->sandbox;
	const struct order order = {sandbox->charter.request,
				    &sandbox->charter.identity,
				    sandbox->space,
				    sandbox->loaded,
				    update->how,
				    sandbox->far_space};

	loaded_free(EXCHANGE(update->basis, loaded_hold(sandbox->loaded)));
	free(EXCHANGE(update->request, xstrdup(order.request)));
	compile_submit(sandbox->keeper, &order, &update->wait);
}

static void tell_kept(struct sandbox *sandbox, const char *cause)
{
	AUTO_FREE char *message = xformat("the last good policy stays in force: %s", cause);

	sandbox_notice(sandbox, "policy-error", message);
}

static bool same_table(const struct loaded *a, const struct loaded *b)
{
	const struct table *first = policy_table(a->policy), *second = policy_table(b->policy);

	return first->count == second->count &&
	       memcmp(first->cells, second->cells, first->count * sizeof(*first->cells)) == 0;
}

static void on_built(struct compile_wait *wait, const struct outcome *outcome)
{
	struct update *update = (struct update *)wait;
	struct sandbox *sandbox = update->sandbox;
	int err = outcome->err;

	if (update->basis != sandbox->loaded ||
	    !equals(update->request, sandbox->charter.request)) {
		submit(update);
		return;
	}
	if (!err && outcome->loaded != sandbox->loaded) {
		err = sandbox_switch(sandbox, outcome->loaded);
		if (!err && !update->basis)
			sandbox_report_start(sandbox);
		else if (!err)
			sandbox_report_policy(sandbox, !same_table(outcome->loaded, update->basis));
	}
	/* Its user can kill the child, which must not be a way to miss a managed edit. */
	if (!err || (update->how == POLICY_KEEP_FILES && err == -EINVAL))
		sandbox->settings_version = outcome->settings_version;

	AUTO_FREE char *cause = xstrdup(last_error());
	bool is_retry = sandbox->update_failed && !update->listener && err != -EINVAL;
	if (err && !is_retry && !sandbox->slot->rules.table)
		sandbox_notice(sandbox, "policy-error", cause);
	else if (err && !is_retry)
		tell_kept(sandbox, cause);
	sandbox->update_failed = err != 0;
	finish(update, fail(err, "%s", cause));
}

int live_update(struct sandbox *sandbox, enum policy_update how, update_listener *listener,
		void *context, struct update **out)
{
	if (!sandbox->space || (!sandbox->loaded && !sandbox->binding))
		return fail(-ESTALE, "the rules of sandbox %s can no longer change", sandbox->id);
	struct update *update = xcalloc(1, sizeof(*update));

	*update = (struct update){.wait.done = on_built,
				  .sandbox = sandbox,
				  .how = how,
				  .listener = listener,
				  .context = context};
	LIST_INSERT_HEAD(&sandbox->updates, update, link);
	submit(update);
	if (out)
		*out = update;
	return 0;
}

void live_approve(struct sandbox *sandbox, const char *domain)
{
	AUTO_JSON *json = cJSON_Parse(sandbox->charter.request);
	AUTO_REQUEST request = {0};
	int err = policy_request_from_json(json, &request);

	if (!err && !strings_contain(&request.approved, domain)) {
		strings_add(&request.approved, domain);
		AUTO_JSON *widened = policy_request_to_json(&request);
		free(EXCHANGE(sandbox->charter.request, json_print(widened)));
		sandbox_report_approval(sandbox, domain);
		err = record_save(sandbox);
	}
	if (err || live_update(sandbox, POLICY_KEEP_FILES, NULL, NULL, NULL))
		tell_kept(sandbox, last_error());
}

/* Updates that a client asked for do not count, or a client could hold off managed edits. */
static bool awaits_settings(const struct sandbox *sandbox)
{
	LIST_EACH(update, &sandbox->updates, link)
		if (!update->listener)
			return true;
	return false;
}

void live_follow_settings(struct keeper *keeper)
{
	struct settings *settings = &keeper->settings;
	uint64_t stamp = settings_stamp();

	/* An editor may empty a file before it writes it, so wait until the files hold still. */
	if (EXCHANGE(keeper->stamp_at_tick, stamp) != stamp)
		return;
	if (settings_refresh(settings) &&
	    EXCHANGE(keeper->stamp_told, settings->stamp) != settings->stamp) {
		say("%s", settings->error);
		LIST_EACH(sandbox, &keeper->sandboxes, link)
			tell_kept(sandbox, settings->error);
	}
	if (!settings->managed || settings->stamp != stamp)
		return;
	LIST_EACH(sandbox, &keeper->sandboxes, link)
		if (sandbox->settings_version != settings->version && !awaits_settings(sandbox))
			(void)live_update(sandbox, POLICY_KEEP_FILES, NULL, NULL, NULL);
}
