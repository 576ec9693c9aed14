#include "source/standby/leader.h"

#include "source/doubt.h"
#include "source/standby/transfer.h"
#include "source/succession.h"

#define LONGEST_HEARTBEAT_GAP (100 * MILLISECOND)
/* A topology goes when the members change, and otherwise for the sake of its delays. */
#define TOPOLOGY_INTERVAL (30 * SECOND)
/*
 * A handover starts once every node has answered MESSAGE_STOPPED, or the wait for that has run out.
 * In the second case replies may still be queued on a full link, and they get this much longer.
 */
#define LONGEST_DRAIN (300 * MILLISECOND)

/* A transfer keeps so many bytes on their way. A standby that is far behind is given up. */
enum { TRANSFER_WINDOW = 1 << 19, MOST_UNTAKEN_BYTES = 1 << 28 };

struct standby {
	struct replica_peer peer;
	struct leader *leader;
	struct replica_name name;
	struct link *link;         /* NULL once it is lost */
	struct transfer *transfer; /* until all of that has been sent */
	struct job copying;
	uint64_t sent;        /* bytes, on this link */
	uint64_t copied_upto; /* the same, when the transfer's window was last filled */
	nanos sent_at;
	uint64_t told_settled;
	uint64_t told_topology;    /* its digest */
	nanos topology_checked_at; /* when that was last compared */
	nanos topology_due_at;
	nanos vouched_at;                 /* by its own clock */
	struct confirmation confirmation; /* the latest on this link */
	struct load load;

	/*
	 * A standby is awaited before it is proposed for the roster, and until its removal has been
	 * recorded. So it has all that was released, whenever a write takes effect.
	 */
	bool is_awaited;
	bool is_in_step;     /* it has caught up on this link */
	uint64_t must_reach; /* before it is proposed */
	bool is_proposed;
	uint64_t edition; /* of the roster that last added or removed it; or 0 */
	uint64_t confirmed;
	nanos confirmed_at; /* when the log that it has confirmed was sent */
	bool is_announced;  /* as listed, in the node's log and to itself */
};

struct leader {
	struct replica *replica;
	struct log_place inherited;
	struct log log;
	uint64_t position; /* of the last segment that was sent */
	GPtrArray *standbys;
	nanos woke_at;
	bool is_suspended;
	bool is_handing_over;
	nanos drains_until;
	const struct standby *successor; /* that it has asked, and still has a link to */
	bool has_asked_successor;
};

static nanos now(const struct leader *leader)
{
	return leader->replica->node->now;
}

static struct standby *standby_at(const struct leader *leader, guint index)
{
	return leader->standbys->pdata[index];
}

static void disconnect(struct standby *standby)
{
	g_clear_pointer(&standby->link, link_close);
	g_clear_pointer(&standby->transfer, transfer_free);
	job_cancel(&standby->leader->replica->node->work, &standby->copying);
}

static void standby_free(gpointer standby)
{
	disconnect(standby);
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

uint64_t leader_position(const struct leader *leader)
{
	return leader->position + !log_is_empty(&leader->log);
}

/* How far every standby that could take over has the log. `except` may be NULL. */
static uint64_t settled_position(const struct leader *leader, const struct standby *except)
{
	uint64_t settled = leader_position(leader);

	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited && standby_at(leader, i) != except)
			settled = MIN(settled, standby_at(leader, i)->confirmed);
	return settled;
}

/* The latest time at which the replica is known to have been the leader. */
static nanos confirmed_at(const struct leader *leader)
{
	nanos time = now(leader);

	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited)
			time = MIN(time, standby_at(leader, i)->confirmed_at);
	return time;
}

/* A standby whose link has closed may be taking over already. */
static bool is_confirmed(const struct leader *leader)
{
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited && !standby_at(leader, i)->link)
			return false;
	return now(leader) - confirmed_at(leader) < CONFIRMATION_LIMIT;
}

/* A suspended leader shows no value, so it has nothing to hold back. */
uint64_t leader_released(const struct leader *leader)
{
	if (leader->is_suspended)
		return leader_position(leader);
	return is_confirmed(leader) ? settled_position(leader, NULL) : 0;
}

static bool is_listed(const struct standby *standby)
{
	return standby->is_proposed &&
	       election_has_recorded(&standby->leader->replica->election, standby->edition);
}

static void send_segment(struct standby *standby, struct span rest, enum log_cue cue)
{
	const struct leader *leader = standby->leader;

	if (is_confirmed(leader))
		standby->vouched_at = standby->confirmation.clock;
	standby->sent += rest.length;
	if (cue != CUE_TOPOLOGY) {
		standby->sent_at = now(leader);
		standby->told_settled = MIN(settled_position(leader, standby), leader->position);
	}
	do {
		struct log_part part = {
			.bytes = {rest.bytes, MIN(rest.length, LOG_PART_SIZE)},
			.cue = rest.length > LOG_PART_SIZE ? CUE_MORE : cue,
			.position = leader->position,
			.settled = standby->told_settled,
			.clock = now(leader),
			.vouched_at = standby->vouched_at,
			.since_1970 = leader->replica->node->since_1970,
			.is_listed = is_listed(standby),
		};

		link_send_now(standby->link, &(struct message){MESSAGE_LOG, .log = part});
		rest = span_after(rest, part.bytes.length);
	} while (rest.length > 0);
}

static void flush_log(struct leader *leader)
{
	if (log_is_empty(&leader->log))
		return;
	leader->position++;
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->link)
			send_segment(standby_at(leader, i), log_segment(&leader->log), CUE_NONE);
	log_reset(&leader->log);
}

/* A slice shows the items as they are now, so it must follow the changes so far. */
static bool copy_slice(struct job *job)
{
	struct standby *standby = OWNER_OF(job, struct standby, copying);
	struct log slice = {.source = standby->leader->replica->source};

	flush_log(standby->leader);
	enum log_cue cue = transfer_write_slice(standby->transfer, &slice);

	send_segment(standby, log_segment(&slice), cue);
	buffer_clear(&slice.bytes, NULL);
	if (cue == CUE_CAUGHT_UP)
		g_clear_pointer(&standby->transfer, transfer_free);
	if (cue == CUE_NONE && standby->sent - standby->copied_upto < TRANSFER_WINDOW)
		return false;
	standby->copied_upto = standby->sent;
	return true;
}

static void copy_more(struct standby *standby)
{
	const struct confirmation *confirmation = &standby->confirmation;

	if (standby->transfer && confirmation->taken + TRANSFER_WINDOW >= standby->copied_upto &&
	    (!transfer_has_written_items(standby->transfer) || confirmation->has_items))
		job_defer(&standby->leader->replica->node->work, &standby->copying, copy_slice);
}

static struct standby *find_standby(const struct leader *leader, uint64_t identity)
{
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->name.identity == identity)
			return standby_at(leader, i);
	return NULL;
}

struct load leader_standbys_load(const struct leader *leader, uint64_t identity)
{
	const struct standby *standby = find_standby(leader, identity);

	return standby ? standby->load : (struct load){0};
}

static void give_up(struct standby *standby, const char *cause)
{
	struct replica *replica = standby->leader->replica;

	if (!standby->leader->has_asked_successor)
		node_event(replica->node, EVENT_REPLICA_LOST, standby->name.address.text,
		           "lost the standby at %s: %s", standby->name.address.text, cause);
	if (standby->leader->successor == standby)
		standby->leader->successor = NULL;
	disconnect(standby);
	if (standby->is_proposed)
		standby->edition = election_remove(&replica->election, standby->name.identity);
	standby->is_proposed = standby->is_in_step = false;
	replica->must_run_timers = true;
}

static void on_lost(struct replica_peer *standby, const char *cause)
{
	((struct standby *)standby)->link = NULL;
	give_up((struct standby *)standby, cause);
}

static bool may_enlist(const struct leader *leader, const struct enlist *enlist, GError **error)
{
	const struct standby *known = find_standby(leader, enlist->identity);
	const struct replica_name *twin =
		known && known->link &&
				!span_equals(enlist->address, span_of(known->name.address.text))
			? &known->name
			: NULL;

	if (enlist->identity == leader->replica->election.self.identity)
		twin = &leader->replica->election.self;
	for (guint i = 0; i < leader->standbys->len; i++) {
		const struct standby *other = standby_at(leader, i);

		if (other != known && other->link &&
		    span_equals(enlist->address, span_of(other->name.address.text)))
			return error_set(error, SHARED_ADDRESS, other->name.address.text);
	}
	if (twin)
		return error_set(error,
		                 "its store is a copy of that of the replica at %s; give it an "
		                 "empty folder with --data",
		                 twin->address.text);
	return known || leader->standbys->len + 1 < MAX_REPLICAS ||
	       error_set(error, "the source has reached its limit of %d replicas", MAX_REPLICAS);
}

static void welcome(struct standby *standby)
{
	struct leader *leader = standby->leader;
	struct replica *replica = leader->replica;

	link_send_now(standby->link,
	              &(struct message){MESSAGE_ENLISTED, .enlisted = leader->inherited});
	send_segment(standby, span_of(replica->source->settings->str), CUE_SETTINGS);
	standby->transfer = transfer_new(replica->source);
	replica->source->log = &leader->log;
}

/* The link is for writes that are passed on, of which the leader need keep no record. */
static bool accept_write_link(const struct leader *leader, struct link *link)
{
	link->stale_after = REPLICA_STALE_AFTER;
	if (!leader->is_suspended)
		link_send_now(link, &(struct message){.kind = MESSAGE_ENLISTED});
	return !leader->is_suspended;
}

static bool take_enlist(struct leader *leader, struct link *link, const struct enlist *enlist)
{
	struct replica *replica = leader->replica;
	const struct roster *roster = &replica->election.wanted;
	struct standby *standby = find_standby(leader, enlist->identity);
	g_autoptr(GError) error = NULL;
	struct replica_name name = {enlist->identity, .has_store = enlist->has_store};

	if (enlist->secret != roster->secret || enlist->epoch != roster->epoch ||
	    leader->is_handing_over || !replica_name_set_address(&name, enlist->address))
		return false;
	if (!link->trunk->is_apart)
		return accept_write_link(leader, link);
	if (!may_enlist(leader, enlist, &error)) {
		link_send_now(link, &(struct message){MESSAGE_REFUSE,
		                                      .refuse.reason = span_of(error->message)});
		return false;
	}
	if (standby && standby->link)
		give_up(standby, "it is connecting again");
	flush_log(leader);
	if (!standby)
		g_ptr_array_add(leader->standbys, standby = g_new0(struct standby, 1));
	*standby = (struct standby){{on_lost},
	                            leader,
	                            name,
	                            link,
	                            .is_awaited = standby->is_awaited,
	                            .edition = standby->edition,
	                            .confirmed = standby->confirmed,
	                            .confirmed_at = standby->confirmed_at};
	link->peer = standby;
	link->stale_after = REPLICA_STALE_AFTER;
	welcome(standby);
	return true;
}

static bool take_confirmation(struct standby *standby, const struct confirmation *confirmation)
{
	struct leader *leader = standby->leader;

	if (confirmation->position > leader->position || confirmation->echo > now(leader) ||
	    confirmation->taken > standby->sent || (confirmation->position && standby->transfer))
		return false;
	standby->confirmation = *confirmation;
	if (confirmation->position) {
		standby->confirmed = confirmation->position;
		standby->confirmed_at = confirmation->echo;
	}
	copy_more(standby);
	leader->replica->must_run_timers = true;
	return true;
}

bool leader_receive(struct leader *leader, struct link *link, const struct message *message)
{
	if (!link->peer)
		return message->kind == MESSAGE_ENLIST &&
		       take_enlist(leader, link, &message->enlist);
	if (message->kind == MESSAGE_LOAD) {
		((struct standby *)link->peer)->load = message->load;
		return true;
	}
	return message->kind == MESSAGE_CONFIRM && take_confirmation(link->peer, &message->confirm);
}

void leader_excuse_delay(struct leader *leader)
{
	leader->woke_at = now(leader);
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
	               : confirmed_at(leader) + LONGEST_HOLD_BACK;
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

/* While etcd is away, a proposal could not be taken back if the standby failed. */
static void promote(struct standby *standby)
{
	struct leader *leader = standby->leader;
	struct election *election = &leader->replica->election;

	if (!standby->is_in_step && standby->confirmation.position &&
	    now(leader) - standby->confirmed_at < LONGEST_ROUND_TRIP) {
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

/* Returns false if nothing more need be known of it. */
static bool check_standby(struct standby *standby)
{
	const struct election *election = &standby->leader->replica->election;

	if (standby->link && given_up_at(standby) <= now(standby->leader))
		give_up(standby, "it has stopped confirming");
	if (standby->link && standby->sent - standby->confirmation.taken > MOST_UNTAKEN_BYTES)
		give_up(standby, "it does not keep up");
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
	       (now(leader) >= leader->drains_until || !has_unsent_messages(leader->replica->node));
}

static void renew_topology(struct standby *standby)
{
	const struct source *source = standby->leader->replica->source;
	uint64_t digest = succession_topology_digest(source);

	standby->topology_checked_at = now(standby->leader);
	if (digest == standby->told_topology && now(standby->leader) < standby->topology_due_at)
		return;
	g_autoptr(GByteArray) topology = succession_encode_topology(source);

	standby->told_topology = digest;
	standby->topology_due_at = now(standby->leader) + TOPOLOGY_INTERVAL;
	send_segment(standby, (struct span){(const char *)topology->data, topology->len},
	             CUE_TOPOLOGY);
}

static void keep_informed(struct standby *standby)
{
	struct leader *leader = standby->leader;
	uint64_t settled = settled_position(leader, standby);
	bool is_newly_listed = is_listed(standby) && !standby->is_announced;

	standby->is_announced = is_listed(standby);
	if (is_newly_listed)
		node_event(leader->replica->node, EVENT_REPLICA_UP, standby->name.address.text,
		           "the replica at %s stands by", standby->name.address.text);
	if (leader->is_handing_over ||
	    now(leader) - standby->topology_checked_at >= LONGEST_HEARTBEAT_GAP)
		renew_topology(standby);
	if (is_listed(standby) && can_hand_over(leader)) {
		leader->successor = standby;
		leader->has_asked_successor = true;
		send_segment(standby, span_of(""), CUE_TAKE_OVER);
	} else if (is_newly_listed || settled > standby->told_settled ||
	           next_heartbeat(standby) <= now(leader)) {
		send_segment(standby, span_of(""), CUE_NONE);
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

	flush_log(leader);
	for (guint i = leader->standbys->len; i-- > 0;)
		if (!check_standby(standby_at(leader, i)))
			g_ptr_array_remove_index(leader->standbys, i);
	if (leader->standbys->len == 0)
		replica->source->log = NULL;
	replica->election.is_confirmed = is_confirmed(leader);
	if (suspended_at(leader) <= now(leader))
		suspend(leader);
	else if (leader->is_suspended && replica->election.is_confirmed)
		resume(leader);
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->link)
			keep_informed(standby_at(leader, i));
}

void leader_hand_over(struct leader *leader)
{
	leader->drains_until = now(leader) + LONGEST_DRAIN;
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
