#include "source/standby/follower.h"

#include "common/text.h"
#include "core/node.h"
#include "source/doubt.h"
#include "source/journal/replica.h"
#include "source/standby/deference.h"
#include "source/standby/playback.h"
#include "source/standby/settings.h"

#define RETRY_INTERVAL (100 * MILLISECOND)
#define RETRY_AFTER_REFUSAL (2 * SECOND)
/* By then the lease of an earlier process has ended, and a listing that is possible has come. */
#define WARNING_DELAY (3 * ETCD_LEASE_TIME)

/* A segment that the standby has taken, and will confirm once its store has that batch. */
struct unstored {
	uint64_t batch;
	uint64_t position;
	nanos clock; /* the leader's; 0 for a segment from before it had caught up on this link */
};

enum stage { STAGE_DIALLED, STAGE_ENLISTED, STAGE_COPYING, STAGE_CURRENT };

struct follower {
	struct replica_peer peer;
	struct replica *replica;
	struct playback *playback;

	uint64_t epoch;   /* of the leader that it last dialled */
	nanos dial_at;    /* NEVER while it has a link */
	bool may_succeed; /* that leader is out of reach, or has asked it to take over */
	bool is_known_cut_off;
	struct deference deference;
	nanos own_lease_seen_at; /* since when its own address has had a live leader; or NEVER */

	/* Of the present link. */
	struct link *link;
	enum stage stage;
	struct log_place inherited; /* by the leader */
	GString *parts;             /* of a segment that is not whole yet */
	struct confirmation confirmation;
	bool owes_confirmation;
	bool is_listed;
	nanos load_reported_at;
	nanos listing_due_at; /* NEVER unless it has caught up, and waits for that */

	GString *topology;
	struct log_place place;
	uint64_t settled; /* as far as the other standbys have the log */
	uint64_t stored;
	GArray *unstored;
	nanos vouched_at;

	uint64_t last_released;
	nanos flowed_at;    /* when output was last released, or none was held back */
	bool shows_nothing; /* no client has had a value since the items were doubted */
	nanos ran_at;
};

static nanos now(const struct follower *follower)
{
	return follower->replica->node->now;
}

static const struct roster *roster_of(const struct follower *follower)
{
	return &follower->replica->election.seen.roster;
}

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

/* Its readers may see only what any successor would have too, and what its own store could keep. */
uint64_t follower_released(const struct follower *follower)
{
	return follower->shows_nothing ? follower->place.position
	                               : MIN(follower->settled, follower->stored);
}

bool follower_is_ready(const struct follower *follower)
{
	const struct replica *replica = follower->replica;

	return follower->link && follower->is_listed && !replica->source->is_doubted &&
	       roster_has(roster_of(follower), replica->election.self.identity);
}

static bool holds_back_output(const struct follower *follower)
{
	return follower_released(follower) < follower->place.position;
}

static void give_up_output(struct follower *follower)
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
	if (doubted_at(follower) <= now(follower))
		doubt_all(follower->replica->source, follower->vouched_at);
}

/* After a long freeze, the writes that wait in its sockets may be older than the leader's. */
void follower_time_passed(struct follower *follower, bool stalled)
{
	if (stalled && now(follower) - follower->ran_at > LONGEST_HOLD_BACK)
		give_up_output(follower);
	follower->ran_at = now(follower);
	check_lag(follower);
}

static void hang_up(struct follower *follower, nanos pause)
{
	g_clear_pointer(&follower->link, link_close);
	follower->dial_at = now(follower) + pause;
	follower->replica->must_run_timers = true;
}

/* A link that was reset may be all that is wrong, so the leader gets one more try. */
static void lose(struct follower *follower, bool tries_again, const char *cause)
{
	if (!follower->is_known_cut_off)
		node_event(follower->replica->node, EVENT_REPLICA_LOST,
		           roster_of(follower)->replicas[0].address.text, "%s the leader at %s: %s",
		           follower->stage > STAGE_ENLISTED ? "lost" : "cannot reach",
		           roster_of(follower)->replicas[0].address.text, cause);
	follower->is_known_cut_off = true;
	follower->may_succeed |= !tries_again;
	hang_up(follower, follower->stage == STAGE_CURRENT ? 0 : RETRY_INTERVAL);
}

static void on_lost(struct replica_peer *peer, const char *cause)
{
	struct follower *follower = (struct follower *)peer;

	follower->link = NULL;
	lose(follower, follower->stage > STAGE_ENLISTED, cause);
}

static void refuse(struct follower *follower, const char *reason)
{
	struct replica *replica = follower->replica;

	if (g_strcmp0(replica->refusal, reason) != 0 && replica->has_been_ready)
		node_log(replica->node, "cannot stand by for the leader at %s: %s",
		         roster_of(follower)->replicas[0].address.text, reason);
	g_free(replica->refusal);
	replica->refusal = g_strdup(reason);
	follower->may_succeed = false;
	hang_up(follower, RETRY_AFTER_REFUSAL);
}

/* Catching up would replace the items in its store with those of another source. */
static bool would_lose_items(const struct follower *follower)
{
	const struct replica *replica = follower->replica;

	return replica->election.lineage != roster_of(follower)->lineage &&
	       replica->source->journal && journal_has_had_items(replica->source->journal);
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
	const struct roster *roster = roster_of(follower);

	if (roster->count > 0 && roster->epoch != follower->epoch) {
		hang_up(follower, 0);
		follower->epoch = roster->epoch;
		follower->may_succeed = follower->is_known_cut_off = false;
		deference_start(&follower->deference, now(follower));
	}
	if (follower->link || !replica->election.has_read)
		return;
	if (replica->is_stopping || !replica_knows_other_leader(replica)) {
		follower->may_succeed = true;
		follower->dial_at = NEVER;
	} else if (follower->dial_at <= now(follower) || follower->dial_at == NEVER) {
		dial(follower);
	}
}

/* Whether the new leader has every change that this replica has. */
static bool is_continued(const struct follower *follower)
{
	const struct log_place *place = &follower->place;

	return place->epoch == follower->epoch || (place->epoch == follower->inherited.epoch &&
	                                           place->position <= follower->inherited.position);
}

static void start_copying(struct follower *follower)
{
	struct replica *replica = follower->replica;
	struct source *source = replica->source;

	doubt_all(source, follower->vouched_at);
	if (holds_back_output(follower) && !(follower->place.epoch && is_continued(follower)))
		give_up_output(follower);
	g_clear_pointer(&replica->refusal, g_free);
	follower->stage = STAGE_COPYING;
	follower->place.epoch = 0;
	follower->may_succeed = follower->is_known_cut_off = false;
	replica->election.is_new = replica->election.is_forced = false;
	replica_set_lineage(replica, roster_of(follower)->lineage);
	playback_start_copy(follower->playback);
}

static void take_settings(struct follower *follower, struct span settings)
{
	g_autoptr(GError) error = NULL;

	if (would_lose_items(follower))
		refuse(follower, "its store has the items of another source; give it an empty "
		                 "folder with --data, or stop the leader and use --force-leader");
	else if (!settings_check(follower->replica->source->settings->str, settings, &error))
		refuse(follower, error->message);
	else
		start_copying(follower);
}

static void note_unstored(struct follower *follower, const struct log_part *part)
{
	const struct source *source = follower->replica->source;
	struct unstored latest = {source->journal ? journal_urgent_batch(source->journal) : 0,
	                          part->position,
	                          follower->stage == STAGE_CURRENT ? part->clock : 0};
	GArray *all = follower->unstored;

	if (all->len > 0 && g_array_index(all, struct unstored, all->len - 1).batch == latest.batch)
		g_array_set_size(all, all->len - 1);
	g_array_append_val(all, latest);
}

static bool take_cue(struct follower *follower, enum log_cue cue)
{
	if (cue == CUE_ITEMS_SENT && follower->stage == STAGE_COPYING) {
		playback_delete_the_rest(follower->playback);
	} else if (cue == CUE_CAUGHT_UP && playback_has_all_items(follower->playback)) {
		follower->stage = STAGE_CURRENT;
		follower->place.epoch = follower->epoch;
		follower->listing_due_at = now(follower) + WARNING_DELAY;
		playback_end_copy(follower->playback);
	} else if (cue == CUE_TAKE_OVER) {
		follower->may_succeed = true;
	} else {
		return cue == CUE_NONE;
	}
	return true;
}

static bool take_segment(struct follower *follower, struct span segment,
                         const struct log_part *part)
{
	g_autoptr(GError) error = NULL;

	follower->confirmation.taken += segment.length;
	follower->owes_confirmation = follower->replica->must_run_timers = true;
	if (follower->stage == STAGE_ENLISTED && part->cue == CUE_SETTINGS) {
		take_settings(follower, segment);
		return true;
	}
	if (part->cue == CUE_TOPOLOGY) {
		g_string_append_len(g_string_truncate(follower->topology, 0), segment.bytes,
		                    (gssize)segment.length);
		return true;
	}
	if (follower->stage < STAGE_COPYING || part->vouched_at > now(follower))
		return false;
	if (!holds_back_output(follower))
		follower->flowed_at = now(follower);
	follower->place.position = part->position;
	follower->settled = MAX(follower->settled, part->settled);
	if (part->is_listed && !follower->is_listed)
		election_read_soon(&follower->replica->election);
	follower->is_listed = part->is_listed;
	if (!playback_segment(follower->playback, segment, part->since_1970, &error)) {
		follower->place.epoch = 0;
		doubt_all(follower->replica->source, follower->vouched_at);
		refuse(follower, error->message);
		return true;
	}
	if (!take_cue(follower, (enum log_cue)part->cue))
		return false;
	note_unstored(follower, part);
	if (follower->stage == STAGE_CURRENT)
		follower->vouched_at = part->vouched_at;
	return true;
}

static bool take_part(struct follower *follower, const struct log_part *part)
{
	GString *parts = follower->parts;

	if (part->cue != CUE_MORE && parts->len == 0)
		return take_segment(follower, part->bytes, part);
	g_string_append_len(parts, part->bytes.bytes, (gssize)part->bytes.length);
	if (part->cue == CUE_MORE)
		return parts->len <= MAX_SEGMENT_SIZE;
	follower->parts = g_string_new(NULL);
	bool is_sound = take_segment(follower, (struct span){parts->str, parts->len}, part);

	g_string_free(parts, TRUE);
	return is_sound;
}

bool follower_receive(struct follower *follower, struct link *link, const struct message *message)
{
	if (link != follower->link) {
		if (message->kind == MESSAGE_ENLIST)
			deference_hear(&follower->deference, roster_of(follower), &message->enlist,
			               now(follower));
		follower->replica->must_run_timers = true;
		return false;
	}
	if (follower->stage > STAGE_DIALLED)
		return message->kind == MESSAGE_LOG && take_part(follower, &message->log);
	if (message->kind == MESSAGE_REFUSE) {
		struct span text = message->refuse.reason;
		g_autofree char *reason =
			name_check(text, NULL) ? text_copy(text) : g_strdup(quote_span(text).text);

		refuse(follower, reason);
	} else if (message->kind == MESSAGE_ENLISTED) {
		follower->stage = STAGE_ENLISTED;
		follower->inherited = message->enlisted;
	} else {
		return false;
	}
	return true;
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
	confirmation->clock = now(follower);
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
	return holds_back_output(follower) ? follower->flowed_at + LONGEST_HOLD_BACK : NEVER;
}

nanos follower_deadline(const struct follower *follower)
{
	nanos deadline =
		follower->deference.until > now(follower) ? follower->deference.until : NEVER;

	if (has_stored_more(follower))
		return 0;
	deadline = MIN(deadline, MIN(follower->dial_at, silent_at(follower)));
	return MIN(deadline, MIN(doubted_at(follower), output_given_up_at(follower)));
}

/* What it has taken must be safe in its store before it can answer for that alone. */
static enum candidacy candidacy(const struct follower *follower)
{
	const struct election *election = &follower->replica->election;

	if (!follower->may_succeed || follower->replica->is_stopping || follower->unstored->len > 0)
		return CANDIDACY_NONE;
	if (follower->place.epoch)
		return CANDIDACY_WARM;
	return election->is_forced || election->are_others_cold ||
	                       follower->deference.until <= now(follower)
	               ? CANDIDACY_COLD
	               : CANDIDACY_NONE;
}

/* These two would otherwise leave it waiting for ever, without a word. */
static void check_address(struct follower *follower)
{
	struct replica *replica = follower->replica;
	const struct election *election = &replica->election;

	if (!election->is_in_touch || !election->seen.has_live_leader ||
	    replica_knows_other_leader(replica))
		follower->own_lease_seen_at = NEVER;
	else if (follower->own_lease_seen_at == NEVER)
		follower->own_lease_seen_at = now(follower);
	else if (election->read_at - follower->own_lease_seen_at > WARNING_DELAY &&
	         !replica->refusal)
		replica->refusal = g_strdup_printf(SHARED_ADDRESS, election->self.address.text);
}

static void check_listing(struct follower *follower)
{
	if (follower->listing_due_at > now(follower))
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
	                now(follower) - follower->vouched_at < lag_limit(source->node->stale_after);

	if (follower_released(follower) > follower->last_released)
		follower->flowed_at = now(follower);
	follower->last_released = follower_released(follower);
	check_lag(follower);
	if (output_given_up_at(follower) <= now(follower)) {
		give_up_output(follower);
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
	if (silent_at(follower) <= now(follower))
		lose(follower, false, "it has gone silent");
	seek_leader(follower);
	update_vouching(follower);
	check_address(follower);
	check_listing(follower);
	replica->election.are_others_cold = deference_is_needless(
		&follower->deference, roster_of(follower), replica->election.self.identity);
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
