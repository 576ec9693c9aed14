#include "source/journal/replica.h"
#include "core/node_setup.h"
#include "source/derived.h"
#include "source/doubt.h"
#include "source/standby/follower.h"
#include "source/standby/leader.h"
#include "source/standby/write_link.h"
#include "source/succession.h"

/* No source can have this name, as a name that starts with "=" is an expression. */
#define REPLICAS_OVERLAY "=replicas"

static struct replica *replica_of(const struct membership *membership)
{
	return (struct replica *)membership;
}

static void start_leading(struct replica *replica)
{
	struct source *source = replica->source;
	const struct roster *roster = &replica->election.wanted;

	node_event(replica->node, EVENT_TAKEOVER, source->name,
	           "this replica leads, in epoch %" G_GUINT64_FORMAT, roster->epoch);
	replica->leader = leader_new(replica, follower_place(replica->follower));
	replica->election.candidacy = CANDIDACY_NONE;
	succession_begin(source, follower_topology(replica->follower));
	g_clear_pointer(&replica->follower, follower_free);
	g_clear_pointer(&replica->write_link, write_link_free);
	g_clear_pointer(&replica->refusal, g_free);
	replica_set_lineage(replica, roster->lineage);
	source->membership.epoch = roster->epoch;
	source->started_at = replica->node->since_1970;
	/* The last leader may have got further than this replica knows. */
	source->sequence = source->first_sequence =
		MAX(source->sequence + epoch_start(1), epoch_start(roster->epoch));
	derived_release(source);
	source->is_passive = false;
	doubt_end(source);
	if (replica->is_stopping)
		leader_hand_over(replica->leader);
}

static void stop_leading(struct replica *replica)
{
	struct source *source = replica->source;
	bool has_handed_over = leader_has_handed_over(replica->leader);

	node_event(replica->node, EVENT_TAKEOVER, source->name, "the replica at %s has taken over",
	           replica_roster(replica)->replicas[0].address.text);
	if (!has_handed_over)
		replica->host.interrupt(replica->host.context);
	replica->follower = follower_new(replica, leader_position(replica->leader));
	replica->write_link = write_link_new(replica);
	g_clear_pointer(&replica->leader, leader_free);
	source->is_passive = true;
	succession_abdicate(source);
	doubt_all(source, has_handed_over ? replica->node->now : 0);
}

static void take_roster(struct replica *replica)
{
	const struct election *election = &replica->election;
	bool is_barred = election_is_barred(election);

	if (election->is_leader && !replica->leader)
		start_leading(replica);
	else if (!election->is_leader && replica->leader)
		stop_leading(replica);
	if (is_barred && !replica->is_known_barred)
		node_log(replica->node,
		         "no replica leads, and etcd does not list this one as current; start one "
		         "that is, or else the one with the latest items with --force-leader");
	replica->is_known_barred = is_barred;
}

void replica_take_answer(struct replica *replica, const struct etcd_answer *answer)
{
	if (replica->etcd_failure && replica->election.request.verb != ETCD_RENEW) {
		node_log(replica->node, "etcd answers again");
		g_clear_pointer(&replica->etcd_failure, g_free);
	}
	int64_t revision = replica->election.seen.revision;

	election_take_answer(&replica->election, answer, replica->node->now);
	replica->changes += replica->election.seen.revision != revision;
	take_roster(replica);
	replica->must_run_timers = true;
}

void replica_take_failure(struct replica *replica, const char *cause)
{
	if (!replica->etcd_failure) {
		node_log(replica->node, "cannot use etcd at %s; trying again", cause);
		replica->etcd_failure = g_strdup(cause);
	}
	election_take_failure(&replica->election, replica->node->now);
}

static bool receive(struct link *link, const struct message *message)
{
	struct replica *replica = replica_of(link->membership);

	if (replica->leader)
		return leader_receive(replica->leader, link, message);
	return link->trunk->is_apart ? follower_receive(replica->follower, link, message)
	                             : write_link_receive(replica->write_link, link, message);
}

static void peer_lost(void *peer, const char *cause)
{
	((struct replica_peer *)peer)->lost(peer, cause);
}

static void time_passed(struct membership *membership, bool stalled)
{
	struct replica *replica = replica_of(membership);

	if (replica->follower)
		follower_time_passed(replica->follower, stalled);
	else if (stalled)
		leader_excuse_delay(replica->leader);
}

static nanos deadline(const struct membership *membership)
{
	const struct replica *replica = replica_of(membership);

	if (replica->must_run_timers)
		return replica->node->now;
	return MIN(election_deadline(&replica->election),
	           replica->leader ? leader_deadline(replica->leader)
	                           : MIN(follower_deadline(replica->follower),
	                                 write_link_deadline(replica->write_link)));
}

static void run_timers(struct membership *membership)
{
	struct replica *replica = replica_of(membership);
	struct source *source = replica->source;
	const struct node *node = replica->node;

	if (replica->leader) {
		leader_run_timers(replica->leader);
	} else {
		follower_run_timers(replica->follower);
		write_link_run_timers(replica->write_link);
	}
	replica->must_run_timers = false;
	source->membership.is_ready =
		replica->leader ? !source->is_doubted : follower_is_ready(replica->follower);
	replica->has_been_ready |= source->membership.is_ready;

	const struct etcd_request *request =
		election_next_request(&replica->election, node->now, node->since_1970);

	if (request)
		replica->host.ask_etcd(replica->host.context, request);
}

static void clear(struct membership *membership)
{
	struct replica *replica = replica_of(membership);

	g_clear_pointer(&replica->leader, leader_free);
	g_clear_pointer(&replica->follower, follower_free);
	g_clear_pointer(&replica->write_link, write_link_free);
	g_free(replica->etcd_failure);
	g_free(replica->refusal);
}

static const struct membership_kind replica_kind = {
	.receive = receive,
	.peer_lost = peer_lost,
	.time_passed = time_passed,
	.deadline = deadline,
	.run_timers = run_timers,
	.clear = clear,
};

struct replica *replica_new(struct source *source, const struct replica_options *options,
                            const struct replica_host *host)
{
	struct replica *replica = source->replica = g_new0(struct replica, 1);
	struct election *election = &replica->election;
	const struct journal *journal = source->journal;

	node_add_membership(source->node, &replica->membership, &replica_kind);
	replica->membership.name = REPLICAS_OVERLAY;
	replica->node = source->node;
	replica->source = source;
	replica->host = *host;
	election->self.identity = journal ? journal_identity(journal) : options->fallback_identity;
	election->self.has_store = journal;
	replica_name_set_address(&election->self, span_of(options->address));
	election->run = source->node->host.id;
	election->secret = options->secret;
	election->lineage = source->history;
	election->is_new = !replica_owns_store(source);
	election->is_forced = options->is_forced;
	source->is_passive = true;
	source->membership.is_ready = false;
	doubt_all(source, source->node->now);
	replica->follower = follower_new(replica, 1);
	replica->write_link = write_link_new(replica);
	return replica;
}

bool replica_owns_store(const struct source *source)
{
	return source->journal && journal_lineage(source->journal);
}

void replica_disown_store(struct source *source)
{
	if (source->journal)
		journal_set_lineage(source->journal, 0);
}

uint64_t replica_position(const struct replica *replica)
{
	return replica->leader ? leader_position(replica->leader)
	                       : follower_place(replica->follower).position;
}

uint64_t replica_released(const struct replica *replica)
{
	if (doubt_is_spreading(replica->source))
		return 0;
	return replica->leader ? leader_released(replica->leader)
	                       : follower_released(replica->follower);
}

bool replica_is_leader(const struct replica *replica)
{
	return replica->leader;
}

const char *replica_refusal(const struct replica *replica)
{
	return replica->refusal;
}

const struct roster *replica_roster(const struct replica *replica)
{
	return &replica->election.seen.roster;
}

bool replica_has_etcd(const struct replica *replica)
{
	return replica->election.is_in_touch;
}

struct load replica_standbys_load(const struct replica *replica, uint64_t identity)
{
	return replica->leader ? leader_standbys_load(replica->leader, identity) : (struct load){0};
}

const char *replica_leaders_address(const struct replica *replica)
{
	return replica_knows_other_leader(replica)
	               ? replica_roster(replica)->replicas[0].address.text
	               : NULL;
}

uint64_t replica_changes(const struct replica *replica)
{
	return replica->changes;
}

struct link *replica_link_to_leader(const struct replica *replica)
{
	return replica->write_link ? write_link_get(replica->write_link) : NULL;
}

bool replica_takes_writes_on(const struct replica *replica, const struct link *link)
{
	return replica->leader && link->membership == &replica->membership &&
	       !link->trunk->is_apart;
}

void replica_stop(struct replica *replica)
{
	replica->is_stopping = replica->must_run_timers = true;
	if (replica->leader)
		leader_hand_over(replica->leader);
}

bool replica_is_handing_over(const struct replica *replica)
{
	return replica->is_stopping && replica->leader &&
	       leader_may_have_successor(replica->leader);
}
