#include "source/standby/follower.h"

#include "core/node.h"
#include "source/doubt.h"
#include "source/journal/replica.h"
#include "source/standby/follower_state.h"

#define RETRY_INTERVAL (100 * MILLISECOND)

void follower_free(struct follower *follower)
{
	g_clear_pointer(&follower->link, link_close);
	playback_free(follower->playback);
	g_string_free(follower->parts, TRUE);
	g_string_free(follower->topology, TRUE);
	g_array_unref(follower->unstored);
	g_free(follower);
}

struct log_place follower_place(const struct follower *follower)
{
	return follower->place;
}

struct span follower_topology(const struct follower *follower)
{
	return (struct span){follower->topology->str, follower->topology->len};
}

/* A standby's readers may see only what every other standby has too, and what its own store has. */
uint64_t follower_released(const struct follower *follower)
{
	return follower->shows_nothing ? follower->place.position
	                               : MIN(follower->settled, follower->stored);
}

bool follower_is_ready(const struct follower *follower)
{
	const struct replica *replica = follower->replica;

	return follower->link && follower->is_listed && !replica->source->is_doubted &&
	       roster_has(follower_roster(follower), replica->election.self.identity);
}

bool follower_holds_back_output(const struct follower *follower)
{
	return follower_released(follower) < follower->place.position;
}

void follower_give_up_output(struct follower *follower)
{
	const struct replica_host *host = &follower->replica->host;

	host->interrupt(host->context);
	doubt_all(follower->replica->source, follower->vouched_at);
	follower->shows_nothing = true;
}

static nanos doubted_at(const struct follower *follower)
{
	if (follower->replica->source->is_doubted)
		return NEVER;
	return follower->vouched_at + lag_limit(follower->replica->node->stale_after);
}

static void check_lag(struct follower *follower)
{
	if (doubted_at(follower) <= follower_now(follower))
		doubt_all(follower->replica->source, follower->vouched_at);
}

/* After a long freeze, writes that wait in the sockets could undo newer ones made at the leader. */
void follower_time_passed(struct follower *follower, bool stalled)
{
	if (stalled && follower_now(follower) - follower->ran_at > LONGEST_HOLD_BACK)
		follower_give_up_output(follower);
	follower->ran_at = follower_now(follower);
	check_lag(follower);
}

void follower_hang_up(struct follower *follower, nanos pause)
{
	g_clear_pointer(&follower->link, link_close);
	follower->dial_at = follower_now(follower) + pause;
	follower->replica->must_run_timers = true;
}

/* A link that was reset may be all that is wrong, so the leader gets one more try. */
static void lose(struct follower *follower, bool tries_again, const char *cause)
{
	if (!follower->is_known_cut_off)
		node_event(follower->replica->node, EVENT_REPLICA_LOST,
		           follower_roster(follower)->replicas[0].address.text,
		           "%s the leader at %s: %s",
		           follower->stage > STAGE_ENLISTED ? "lost" : "cannot reach",
		           follower_roster(follower)->replicas[0].address.text, cause);
	follower->is_known_cut_off = true;
	follower->may_succeed |= !tries_again;
	follower_hang_up(follower, follower->stage == STAGE_CURRENT ? 0 : RETRY_INTERVAL);
}

static void on_lost(struct replica_peer *peer, const char *cause)
{
	struct follower *follower = (struct follower *)peer;

	follower->link = NULL;
	lose(follower, follower->stage > STAGE_ENLISTED, cause);
}

static void dial(struct follower *follower)
{
	follower->link = replica_dial_leader(follower->replica, TRUNK_APART, &follower->peer);
	follower->dial_at = NEVER;
	follower->stage = STAGE_DIALLED;
	follower->confirmation = (struct confirmation){0};
	follower->owes_confirmation = follower->is_listed = false;
	follower->listing_due_at = NEVER;
	g_string_truncate(follower->parts, 0);
	for (guint i = 0; i < follower->unstored->len; i++)
		g_array_index(follower->unstored, struct unstored, i).clock = 0;
}

static void seek_leader(struct follower *follower)
{
	const struct replica *replica = follower->replica;
	const struct roster *roster = follower_roster(follower);

	if (roster->count > 0 && roster->epoch != follower->epoch) {
		follower_hang_up(follower, 0);
		follower->epoch = roster->epoch;
		follower->may_succeed = follower->is_known_cut_off = false;
		deference_start(&follower->deference, follower_now(follower));
	}
	if (follower->link || !replica->election.has_read)
		return;
	if (replica->is_stopping || !replica_knows_other_leader(replica)) {
		follower->may_succeed = true;
		follower->dial_at = NEVER;
	} else if (follower->dial_at <= follower_now(follower) || follower->dial_at == NEVER) {
		dial(follower);
	}
}

static bool has_stored_more(const struct follower *follower)
{
	const struct journal *journal = follower->replica->source->journal;

	return follower->unstored->len > 0 &&
	       (!journal ||
	        journal_has_committed(journal,
	                              g_array_index(follower->unstored, struct unstored, 0).batch));
}

static void confirm(struct follower *follower)
{
	struct confirmation *confirmation = &follower->confirmation;

	for (; has_stored_more(follower); g_array_remove_index(follower->unstored, 0)) {
		const struct unstored *first =
			&g_array_index(follower->unstored, struct unstored, 0);

		follower->stored = MAX(follower->stored, first->position);
		if (first->clock) {
			confirmation->position = first->position;
			confirmation->echo = first->clock;
			follower->owes_confirmation = true;
		}
	}
	if (!follower->link || !follower->owes_confirmation)
		return;
	follower->owes_confirmation = false;
	confirmation->clock = follower_now(follower);
	confirmation->has_items = playback_has_all_items(follower->playback);
	link_send_now(follower->link, &(struct message){MESSAGE_CONFIRM, .confirm = *confirmation});
}

static void report_load(struct follower *follower)
{
	const struct node *node = follower->replica->node;

	if (!follower->link || follower->stage < STAGE_COPYING ||
	    node->now - follower->load_reported_at < load_report_spacing(node->stale_after))
		return;
	follower->load_reported_at = node->now;
	link_send_now(follower->link,
	              &(struct message){MESSAGE_LOAD, .load = node_stats(node).load});
}

static nanos silent_at(const struct follower *follower)
{
	return follower->link ? follower->link->trunk->heard_at + TAKEOVER_SILENCE : NEVER;
}

static nanos output_given_up_at(const struct follower *follower)
{
	return follower_holds_back_output(follower) ? follower->flowed_at + LONGEST_HOLD_BACK
	                                            : NEVER;
}

nanos follower_deadline(const struct follower *follower)
{
	nanos deadline = follower->deference.until > follower_now(follower)
	                         ? follower->deference.until
	                         : NEVER;

	if (has_stored_more(follower))
		return 0;
	deadline = MIN(deadline, MIN(follower->dial_at, silent_at(follower)));
	return MIN(deadline, MIN(doubted_at(follower), output_given_up_at(follower)));
}

/* A replica may lead only once its store has all that it has taken from the log. */
static enum candidacy candidacy(const struct follower *follower)
{
	const struct election *election = &follower->replica->election;

	if (!follower->may_succeed || follower->replica->is_stopping || follower->unstored->len > 0)
		return CANDIDACY_NONE;
	if (follower->place.epoch)
		return CANDIDACY_WARM;
	return election->is_forced || election->are_others_cold ||
	                       follower->deference.until <= follower_now(follower)
	               ? CANDIDACY_COLD
	               : CANDIDACY_NONE;
}

/* This check and the next explain two mistakes that would leave a replica waiting for ever. */
static void check_address(struct follower *follower)
{
	struct replica *replica = follower->replica;
	const struct election *election = &replica->election;

	if (!election->is_in_touch || !election->seen.has_live_leader ||
	    replica_knows_other_leader(replica))
		follower->own_lease_seen_at = NEVER;
	else if (follower->own_lease_seen_at == NEVER)
		follower->own_lease_seen_at = follower_now(follower);
	else if (election->read_at - follower->own_lease_seen_at > WARNING_DELAY &&
	         !replica->refusal)
		replica->refusal = g_strdup_printf(SHARED_ADDRESS, election->self.address.text);
}

static void check_listing(struct follower *follower)
{
	if (follower->listing_due_at > follower_now(follower))
		return;
	follower->listing_due_at = NEVER;
	if (follower->link && !follower->is_listed)
		node_log(follower->replica->node,
		         "this replica has caught up, but is not listed as current: either the "
		         "leader cannot use etcd, or a round trip to it and a write to this store "
		         "take over %d ms",
		         (int)(LONGEST_ROUND_TRIP / MILLISECOND));
}

static void update_vouching(struct follower *follower)
{
	struct source *source = follower->replica->source;
	bool is_fresh = follower->link && follower->stage == STAGE_CURRENT &&
	                follower->vouched_at &&
	                follower_now(follower) - follower->vouched_at <
	                        lag_limit(source->node->stale_after);

	if (follower_released(follower) > follower->last_released)
		follower->flowed_at = follower_now(follower);
	follower->last_released = follower_released(follower);
	check_lag(follower);
	if (output_given_up_at(follower) <= follower_now(follower)) {
		follower_give_up_output(follower);
	} else if (is_fresh && source->is_doubted) {
		follower->shows_nothing = false;
		doubt_end(source);
	}
}

void follower_run_timers(struct follower *follower)
{
	struct replica *replica = follower->replica;

	confirm(follower);
	report_load(follower);
	if (silent_at(follower) <= follower_now(follower))
		lose(follower, false, "it has gone silent");
	seek_leader(follower);
	update_vouching(follower);
	check_address(follower);
	check_listing(follower);
	replica->election.are_others_cold = deference_is_needless(
		&follower->deference, follower_roster(follower), replica->election.self.identity);
	replica->election.candidacy = candidacy(follower);
	replica->election.warm_epoch = follower->place.epoch;
}

struct follower *follower_new(struct replica *replica, uint64_t position)
{
	struct follower *follower = g_new(struct follower, 1);

	*follower =
		(struct follower){.peer.lost = on_lost,
	                          .replica = replica,
	                          .playback = playback_new(replica->source),
	                          .dial_at = NEVER,
	                          .own_lease_seen_at = NEVER,
	                          .listing_due_at = NEVER,
	                          .parts = g_string_new(NULL),
	                          .topology = g_string_new(NULL),
	                          .place.position = position,
	                          .shows_nothing = true,
	                          .ran_at = replica->node->now,
	                          .unstored = g_array_new(FALSE, FALSE, sizeof(struct unstored))};
	return follower;
}
