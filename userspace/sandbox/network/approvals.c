#include "sandbox/network/approvals.h"

#include <arpa/nameser.h>

#include "base/text.h"
#include "sandbox/network/private.h"

#define MAX_WAITING 64     /* look-ups of one sandbox; further ones are refused at once */
#define MAX_REMEMBERED 256 /* answers for one sandbox */
#define PATIENCE_US (120 * US_PER_SECOND)

struct approver {
	LIST_ENTRY(approver) link;
	struct network *network;
	uid_t uid;
	void (*wake)(void *owner);
	void *owner;
};

static bool has_approver(const struct network_member *member)
{
	LIST_EACH(approver, &member->network->approvers, link)
		if (approver->uid == member->setup.uid)
			return true;
	return false;
}

static bool must_wait(const struct lookup *lookup)
{
	const struct network_member *member = lookup->member;
	const struct policy *policy = member->current.policy;

	if (!policy_may_ask(policy) || member_is_audited(member) ||
	    name_verdict(policy, lookup->name) != HOST_UNLISTED ||
	    strings_contain(&member->declined, lookup->name))
		return false;
	return has_approver(member) || strings_contain(&member->approving, lookup->name);
}

static void resume_lookups(struct network_member *member)
{
	LIST_EACH(lookup, &member->lookups, link)
		if (lookup->patience && !must_wait(lookup))
			lookup_decide(lookup, false);
}

static int on_no_answer(sd_event_source *source, uint64_t now, void *lookup)
{
	(void)source, (void)now;
	lookup_decide(lookup, false);
	return 0;
}

bool approval_await(struct lookup *lookup)
{
	struct network_member *member = lookup->member;
	unsigned waiting = 0;

	/* Nobody wants to be asked about reverse look-ups, or about the host's own name. */
	if ((lookup->type != ns_t_a && lookup->type != ns_t_aaaa) || !strchr(lookup->name, '.') ||
	    !must_wait(lookup))
		return false;
	LIST_EACH(other, &member->lookups, link)
		waiting += other->patience != NULL;
	if (waiting >= MAX_WAITING ||
	    sd_event_add_time_relative(member->network->loop, &lookup->patience, CLOCK_MONOTONIC,
				       PATIENCE_US, 0, on_no_answer, lookup) < 0)
		return false;
	LIST_EACH(approver, &member->network->approvers, link)
		if (approver->uid == member->setup.uid)
			approver->wake(approver->owner);
	return true;
}

void approvals_on_new_policy(struct network_member *member)
{
	struct strings earlier = EXCHANGE(member->approving, (struct strings){0});

	FOR_EACH(domain, &earlier)
		if (name_verdict(member->current.policy, *domain) == HOST_UNLISTED)
			strings_add(&member->approving, *domain);
	strings_clear(&earlier);
	resume_lookups(member);
}

struct approver *approver_new(struct network *network, uid_t uid, void (*wake)(void *owner),
			      void *owner)
{
	struct approver *approver = xcalloc(1, sizeof(*approver));

	*approver = (struct approver){.network = network, .uid = uid, .wake = wake, .owner = owner};
	LIST_INSERT_HEAD(&network->approvers, approver, link);
	return approver;
}

void approver_free(struct approver *approver)
{
	if (!approver)
		return;
	LIST_REMOVE(approver, link);
	LIST_EACH(member, &approver->network->members, link)
		resume_lookups(member);
	free(approver);
}

bool approver_next(const struct approver *approver, struct question *question)
{
	const struct lookup *oldest = NULL;

	LIST_EACH(member, &approver->network->members, link)
		LIST_EACH(lookup, &member->lookups, link)
			if (member->setup.uid == approver->uid && lookup->patience &&
			    !strings_contain(&member->approving, lookup->name) &&
			    (!oldest || lookup->ticket < oldest->ticket))
				oldest = lookup;
	if (oldest)
		*question = (struct question){oldest->member->setup.id, oldest->name,
					      oldest->client.actor};
	return oldest != NULL;
}

static void decline(struct network_member *member, const char *domain)
{
	if (member->declined.count >= MAX_REMEMBERED)
		strings_clear(&member->declined);
	strings_add(&member->declined, domain);
	resume_lookups(member);
}

/* Returns 1 while the sandbox's policy is being built again. */
static int approve(struct network_member *member, const char *domain)
{
	const struct policy *policy = member->current.policy;
	enum host_verdict verdict = policy_host(policy, domain, 0);
	const char *id = member->setup.id;

	if (verdict == HOST_ALLOWED)
		return 0;
	if (verdict == HOST_DENIED) {
		struct explanation why = explain_host(policy, domain, 0);

		return fail(-EPERM, "sandbox %s: %s is denied by %s in %s", id, domain, why.rule,
			    why.source);
	}
	if (!policy_may_ask(policy))
		return fail(
			-EPERM,
			"sandbox %s takes no approvals: its settings have strictAllowlist or allowManagedDomainsOnly",
			id);
	if (strings_contain(&member->approving, domain))
		return 1;
	if (member->approving.count >= MAX_REMEMBERED)
		return fail(-EBUSY, "sandbox %s has too many approvals under way", id);
	strings_add(&member->approving, domain);
	member->setup.approve(member->setup.owner, domain);
	return 1;
}

static bool is_meant(const struct network_member *member, const struct approval *approval)
{
	if (!member->current.policy)
		return false;
	if (!approval->sandbox)
		return member->setup.uid == approval->uid;
	return equals(member->setup.id, approval->sandbox) &&
	       (member->setup.uid == approval->uid || approval->uid == 0);
}

int network_answer(struct network *network, const struct approval *approval)
{
	int pending = 0, found = 0, err = 0;

	if (!is_plain_name(approval->domain))
		return fail(-EINVAL, "\"%s\" is not a domain; write it like api.example.com",
			    approval->domain);
	LIST_EACH(member, &network->members, link) {
		if (!is_meant(member, approval))
			continue;
		found++;
		if (!approval->allowed) {
			decline(member, approval->domain);
			continue;
		}
		int result = approve(member, approval->domain);
		err = result < 0 ? result : err;
		pending += result > 0;
	}
	if (!found)
		return fail(-ESRCH, approval->sandbox ? "you have no such sandbox"
						      : "you have no running sandbox");
	return err && !pending ? err : pending;
}
