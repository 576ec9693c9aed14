#include "source/standby/leader.h"

#include "source/doubt.h"
#include "source/standby/leader_state.h"
#include "source/succession.h"

#define LONGEST_HEARTBEAT_GAP (100 * MILLISECOND)
/* The topology is sent when the members change, and this often to keep its delays up to date. */
#define TOPOLOGY_INTERVAL (30 * SECOND)
/*
 * A handover starts once every node has answered MESSAGE_STOPPED, or the wait for that has run out.
 * In the second case replies may still be queued on a full link, and they get this much longer.
 */
#define LONGEST_DRAIN (300 * MILLISECOND)

/* A standby that is this many bytes behind the log is given up. */
enum { MOST_UNTAKEN_BYTES = 1 << 28 };

static void standby_free(gpointer standby)
{
	standby_disconnect(standby);
	g_free(standby);
}

struct leader *leader_new(struct replica *replica, struct log_place inherited)
{
	struct leader *leader = g_new(struct leader, 1);

	*leader = (struct leader){
		.replica = replica,
		.inherited = inherited,
		.log.source = replica->source,
		.position =
			MAX(epoch_start(replica->election.wanted.epoch), inherited.position + 1),
		.standbys = g_ptr_array_new_with_free_func(standby_free),
	};
	return leader;
}

void leader_free(struct leader *leader)
{
	leader->replica->source->log = NULL;
	g_ptr_array_unref(leader->standbys);
	buffer_clear(&leader->log.bytes, NULL);
	g_free(leader);
}

struct load leader_standbys_load(const struct leader *leader, uint64_t identity)
{
	const struct standby *standby = leader_find_standby(leader, identity);

	return standby ? standby->load : (struct load){0};
}

void leader_excuse_delay(struct leader *leader)
{
	leader->woke_at = leader_now(leader);
}

static nanos next_heartbeat(const struct standby *standby)
{
	const struct leader *leader = standby->leader;

	return standby->sent_at +
	       MIN(LONGEST_HEARTBEAT_GAP, node_tick_interval(leader->replica->node));
}

static nanos given_up_at(const struct standby *standby)
{
	if (!standby->is_in_step)
		return NEVER;
	return MAX(standby->confirmed_at, standby->leader->woke_at) + CONFIRMATION_LIMIT;
}

static nanos suspended_at(const struct leader *leader)
{
	return leader->is_suspended || leader->standbys->len == 0
	               ? NEVER
	               : leader_confirmed_at(leader) + LONGEST_HOLD_BACK;
}

nanos leader_deadline(const struct leader *leader)
{
	nanos deadline = log_is_empty(&leader->log) ? suspended_at(leader) : 0;

	for (guint i = 0; i < leader->standbys->len; i++) {
		const struct standby *standby = standby_at(leader, i);

		if (standby->link)
			deadline =
				MIN(deadline, MIN(next_heartbeat(standby), given_up_at(standby)));
	}
	return deadline;
}

/*
 * A standby that has caught up is awaited, and then proposed for the roster. A first proposal waits
 * while etcd is away, as it could not be taken back if the standby failed.
 */
static void promote(struct standby *standby)
{
	struct leader *leader = standby->leader;
	struct election *election = &leader->replica->election;

	if (!standby->is_in_step && standby->confirmation.position &&
	    leader_now(leader) - standby->confirmed_at < LONGEST_ROUND_TRIP) {
		standby->is_in_step = standby->is_awaited = true;
		standby->must_reach = leader->position;
	}
	if (standby->is_in_step && !standby->is_proposed &&
	    standby->confirmed >= standby->must_reach &&
	    (election->is_in_touch || standby->edition)) {
		standby->is_proposed = true;
		standby->edition = election_add(election, &standby->name);
	}
}

/* Returns false if the leader can forget the standby. */
static bool check_standby(struct standby *standby)
{
	const struct election *election = &standby->leader->replica->election;

	if (standby->link && given_up_at(standby) <= leader_now(standby->leader))
		standby_give_up(standby, "it has stopped confirming");
	if (standby->link && standby->sent - standby->confirmation.taken > MOST_UNTAKEN_BYTES)
		standby_give_up(standby, "it does not keep up");
	if (standby->link)
		promote(standby);
	if (!standby->is_in_step &&
	    (!standby->edition || election_has_recorded(election, standby->edition))) {
		standby->is_awaited = false;
		standby->edition = 0;
	}
	return standby->link || standby->is_awaited;
}

/* Replies to other nodes may wait for room, and would be lost with their links. */
static bool has_unsent_messages(const struct node *node)
{
	const struct link *link;

	TAILQ_FOREACH(link, &node->links, entry)
		if (link->pending.length > 0 && !link_is_broken(link))
			return true;
	return false;
}

static bool can_hand_over(const struct leader *leader)
{
	return leader->is_handing_over && !leader->successor &&
	       leader_released(leader) == leader->position &&
	       (leader_now(leader) >= leader->drains_until ||
	        !has_unsent_messages(leader->replica->node));
}

static void renew_topology(struct standby *standby)
{
	const struct source *source = standby->leader->replica->source;
	uint64_t digest = succession_topology_digest(source);

	standby->topology_checked_at = leader_now(standby->leader);
	if (digest == standby->told_topology &&
	    leader_now(standby->leader) < standby->topology_due_at)
		return;
	g_autoptr(GByteArray) topology = succession_encode_topology(source);

	standby->told_topology = digest;
	standby->topology_due_at = leader_now(standby->leader) + TOPOLOGY_INTERVAL;
	standby_send(standby, (struct span){(const char *)topology->data, topology->len},
	             CUE_TOPOLOGY);
}

static void keep_informed(struct standby *standby)
{
	struct leader *leader = standby->leader;
	uint64_t settled = leader_settled_position(leader, standby);
	bool is_newly_listed = standby_is_listed(standby) && !standby->is_announced;

	standby->is_announced = standby_is_listed(standby);
	if (is_newly_listed)
		node_event(leader->replica->node, EVENT_REPLICA_UP, standby->name.address.text,
		           "the replica at %s stands by", standby->name.address.text);
	if (leader->is_handing_over ||
	    leader_now(leader) - standby->topology_checked_at >= LONGEST_HEARTBEAT_GAP)
		renew_topology(standby);
	if (standby_is_listed(standby) && can_hand_over(leader)) {
		leader->successor = standby;
		leader->has_asked_successor = true;
		standby_send(standby, span_of(""), CUE_TAKE_OVER);
	} else if (is_newly_listed || settled > standby->told_settled ||
	           next_heartbeat(standby) <= leader_now(leader)) {
		standby_send(standby, span_of(""), CUE_NONE);
	}
}

static void suspend(struct leader *leader)
{
	struct replica *replica = leader->replica;

	node_log(replica->node, "neither etcd nor every standby confirms that this replica leads, "
	                        "so it vouches for nothing until one of them does");
	leader->is_suspended = replica->source->is_passive = true;
	replica->host.interrupt(replica->host.context);
	succession_abdicate(replica->source);
	doubt_all(replica->source, 0);
}

static void resume(struct leader *leader)
{
	struct replica *replica = leader->replica;

	node_log(replica->node, "this replica still leads");
	leader->is_suspended = false;
	replica->changes++;
	replica->source->is_passive = leader->is_handing_over;
	succession_begin(replica->source, span_of(""));
	doubt_end(replica->source);
}

void leader_run_timers(struct leader *leader)
{
	struct replica *replica = leader->replica;

	leader_flush_log(leader);
	for (guint i = leader->standbys->len; i-- > 0;)
		if (!check_standby(standby_at(leader, i)))
			g_ptr_array_remove_index(leader->standbys, i);
	if (leader->standbys->len == 0)
		replica->source->log = NULL;
	replica->election.is_confirmed = leader_is_confirmed(leader);
	if (suspended_at(leader) <= leader_now(leader))
		suspend(leader);
	else if (leader->is_suspended && replica->election.is_confirmed)
		resume(leader);
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->link)
			keep_informed(standby_at(leader, i));
}

void leader_hand_over(struct leader *leader)
{
	leader->drains_until = leader_now(leader) + LONGEST_DRAIN;
	leader->is_handing_over = leader->replica->source->is_passive = true;
	leader->replica->must_run_timers = true;
}

bool leader_may_have_successor(const struct leader *leader)
{
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->edition)
			return true;
	return false;
}

bool leader_has_handed_over(const struct leader *leader)
{
	return leader->has_asked_successor && !leader->is_suspended;
}
