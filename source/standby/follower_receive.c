/* The messages that a follower gets: the leader's answer, and then its log. */
#include "common/text.h"
#include "source/doubt.h"
#include "source/journal/replica.h"
#include "source/standby/follower_state.h"
#include "source/standby/settings.h"

#define RETRY_AFTER_REFUSAL (2 * SECOND)

static void refuse(struct follower *follower, const char *reason)
{
	struct replica *replica = follower->replica;

	if (g_strcmp0(replica->refusal, reason) != 0 && replica->has_been_ready)
		node_log(replica->node, "cannot stand by for the leader at %s: %s",
		         follower_roster(follower)->replicas[0].address.text, reason);
	g_free(replica->refusal);
	replica->refusal = g_strdup(reason);
	follower->may_succeed = false;
	follower_hang_up(follower, RETRY_AFTER_REFUSAL);
}

/* Whether catching up would replace the items in this replica's store with another source's. */
static bool would_lose_items(const struct follower *follower)
{
	const struct replica *replica = follower->replica;

	return replica->election.lineage != follower_roster(follower)->lineage &&
	       replica->source->journal && journal_has_had_items(replica->source->journal);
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
	if (follower_holds_back_output(follower) &&
	    !(follower->place.epoch && is_continued(follower)))
		follower_give_up_output(follower);
	g_clear_pointer(&replica->refusal, g_free);
	follower->stage = STAGE_COPYING;
	follower->place.epoch = 0;
	follower->may_succeed = follower->is_known_cut_off = false;
	replica->election.is_new = replica->election.is_forced = false;
	replica_set_lineage(replica, follower_roster(follower)->lineage);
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
		follower->listing_due_at = follower_now(follower) + WARNING_DELAY;
		playback_end_copy(follower->playback);
	} else if (cue == CUE_TAKE_OVER) {
		follower->may_succeed = true;
	} else {
		return cue == CUE_NONE;
	}
	return true;
}

static bool take_changes(struct follower *follower, struct span segment,
                         const struct log_part *part)
{
	g_autoptr(GError) error = NULL;

	if (follower->stage < STAGE_COPYING || part->vouched_at > follower_now(follower))
		return false;
	if (!follower_holds_back_output(follower))
		follower->flowed_at = follower_now(follower);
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

static bool take_segment(struct follower *follower, struct span segment,
                         const struct log_part *part)
{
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
	return take_changes(follower, segment, part);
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
			deference_hear(&follower->deference, follower_roster(follower),
			               &message->enlist, follower_now(follower));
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
