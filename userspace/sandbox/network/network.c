#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#include "sandbox/network/private.h"

/* Hosts files that are mounted from elsewhere are read again at the next change of policy. */
static int on_change_in_etc(sd_event_source *source, const struct inotify_event *event, void *data)
{
	struct network *network = data;

	(void)source;
	if (event->len && strcmp(event->name, "hosts") != 0)
		return 0;
	LIST_EACH(member, &network->members, link)
		if (member->current.policy && grants_follow_hosts_file(member))
			say("%s", last_error());
	return 0;
}

static bool sandbox_lives(void *enforcer, uint64_t cgroup)
{
	return enforcer_slot(enforcer, cgroup)->cgroup == cgroup;
}

int network_start(sd_event *loop, struct enforcer *enforcer, struct network **out)
{
	AUTO(network) *network = xcalloc(1, sizeof(*network));

	network->loop = loop;
	network->resolver_program = resolver_open_program();
	int err = network->resolver_program < 0 ? network->resolver_program
						: network_maps_open(enforcer, &network->maps);
	if (err)
		return err;
	network->resolver = resolver_new(&(struct resolver_setup){loop, network->resolver_program,
								  -1, lookups_on_message, network});
	grants_end_unless(&network->maps, sandbox_lives, enforcer);
	err = sd_event_add_inotify(loop, &network->hosts_watch, "/etc",
				   IN_CLOSE_WRITE | IN_MOVED_TO, on_change_in_etc, network);
	if (err < 0)
		say("edits to /etc/hosts will not reach running sandboxes: %s", strerror(-err));
	*out = MOVE(network);
	return 0;
}

void network_free(struct network *network)
{
	if (!network)
		return;
	resolver_free(network->resolver);
	fd_close(&network->resolver_program);
	station_release(network->home);
	sd_event_source_disable_unref(network->hosts_watch);
	LIST_EACH(load, &network->loads, link)
		free(load);
	network_maps_close(&network->maps);
	free(network);
}

static struct user_load *load_of(struct network *network, uid_t uid)
{
	LIST_EACH(load, &network->loads, link)
		if (load->uid == uid)
			return load;

	struct user_load *load = xcalloc(1, sizeof(*load));
	load->uid = uid;
	LIST_INSERT_HEAD(&network->loads, load, link);
	return load;
}

/*
 * The first sandbox opens the daemon's own station, which then stays. An adopted sandbox may have
 * sockets that are connected to the earlier daemon's port, so that port is tried first.
 */
static int find_station(struct network *network, const struct member_setup *setup,
			struct station **station)
{
	uint16_t port = setup->adopted ? setup->slot->resolver_port : 0;
	int err =
		setup->netns_fd < 0 ? 0 : station_acquire(network, setup->netns_fd, port, station);

	if (err || network->home)
		return err;
	AUTO_CLOSE int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	err = station_acquire(network, home, 0, &network->home);
	if (err)
		station_release(MOVE(*station));
	return err;
}

int network_join(struct network *network, const struct member_setup *setup,
		 struct network_member **out)
{
	AUTO_CLOSE int root = setup->root_fd < 0 ? -1 : fcntl(setup->root_fd, F_DUPFD_CLOEXEC, 0);
	struct station *station = NULL;

	if (setup->root_fd >= 0 && root < 0)
		return fail_errno("cannot keep the sandbox's root folder");
	int err = find_station(network, setup, &station);
	if (!err)
		err = grants_begin(&network->maps, setup->slot->cgroup);
	if (err) {
		station_release(station);
		return err;
	}

	struct network_member *member = xcalloc(1, sizeof(*member));
	*member = (struct network_member){.network = network,
					  .setup = *setup,
					  .cgroup = setup->slot->cgroup,
					  .root_fd = MOVE_FD(root),
					  .station = station,
					  .load = load_of(network, setup->uid)};
	if (station) {
		setup->slot->netns = station->netns.cookie;
		setup->slot->resolver_port = station->netns.port;
	}
	if (station && member->root_fd >= 0 && setup->is_container)
		member->own_resolver = resolver_new(&(struct resolver_setup){
			network->loop, network->resolver_program, station->netns_fd,
			lookups_on_own_message, member});
	if (setup->adopted)
		answers_load(member);
	else
		member_network_slot(member)->due = 0;
	network->by_slot[slot_of(member->cgroup)] = member;
	LIST_INSERT_HEAD(&network->members, member, link);
	*out = member;
	return 0;
}

static bool has_earlier_grants(const struct network_member *member)
{
	return member->current.policy || member->setup.adopted;
}

int network_prepare(struct network_member *member, const struct policy *policy, uint32_t table)
{
	/* An attempt that was given up may have left grants under a table that is now reused. */
	if (has_earlier_grants(member))
		grants_keep_only(&member->network->maps, member->cgroup,
				 member->setup.slot->rules.table, 0);
	uint32_t epoch =
		member->next.policy ? member->next.epoch : member_network_slot(member)->epoch;

	member->next = (struct generation){policy, table, epoch + 1};
	return grants_write_all(member, &member->next);
}

void network_commit(struct network_member *member)
{
	if (has_earlier_grants(member))
		grants_keep_only(&member->network->maps, member->cgroup, member->next.table,
				 member->next.epoch);
	member->current = member->next;
	__atomic_store_n(&member_network_slot(member)->epoch, member->current.epoch,
			 __ATOMIC_RELEASE);
	cache_clear(member);
	approvals_on_new_policy(member);
}

/*
 * The kernel can only drop packets, which TCP would send again for minutes. The cookie makes sure
 * that no other socket is hit. A refused client of the sandbox's listener is left to time out.
 */
void network_react(struct network_member *member, const struct report *report)
{
	const struct peer *peer = &report->peer;

	if (member->station && !(report->flags & REPORT_ALLOWED) && peer->protocol == IPPROTO_TCP &&
	    peer->cookie)
		(void)netns_reset(&member->station->netns, peer); /* It may have ended already. */
}

void network_leave(struct network_member *member, bool ended)
{
	if (!member)
		return;
	lookups_end(member);
	resolver_free(member->own_resolver);
	streams_stop(member);
	cache_clear(member);
	refusals_clear(member);
	answers_clear(member);
	strings_clear(&member->approving);
	strings_clear(&member->declined);
	if (ended)
		grants_end(&member->network->maps, member->cgroup);
	station_release(member->station);
	fd_close(&member->root_fd);
	member->network->by_slot[slot_of(member->cgroup)] = NULL;
	LIST_REMOVE(member, link);
	free(member);
}
