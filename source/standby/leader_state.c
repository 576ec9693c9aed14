#include "source/standby/leader_state.h"

/* A transfer keeps this many bytes on their way to the standby. */
enum { TRANSFER_WINDOW = 1 << 19 };

void standby_disconnect(struct standby *standby)
{
	g_clear_pointer(&standby->link, link_close);
	g_clear_pointer(&standby->transfer, transfer_free);
	job_cancel(&standby->leader->replica->node->work, &standby->copying);
}

uint64_t leader_position(const struct leader *leader)
{
	return leader->position + !log_is_empty(&leader->log);
}

uint64_t leader_settled_position(const struct leader *leader, const struct standby *except)
{
	uint64_t settled = leader_position(leader);

	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited && standby_at(leader, i) != except)
			settled = MIN(settled, standby_at(leader, i)->confirmed);
	return settled;
}

nanos leader_confirmed_at(const struct leader *leader)
{
	nanos time = leader_now(leader);

	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited)
			time = MIN(time, standby_at(leader, i)->confirmed_at);
	return time;
}

/* A standby whose link has closed may be taking over already. */
bool leader_is_confirmed(const struct leader *leader)
{
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->is_awaited && !standby_at(leader, i)->link)
			return false;
	return leader_now(leader) - leader_confirmed_at(leader) < CONFIRMATION_LIMIT;
}

/* A suspended leader shows no value, so it has nothing to hold back. */
uint64_t leader_released(const struct leader *leader)
{
	if (leader->is_suspended)
		return leader_position(leader);
	return leader_is_confirmed(leader) ? leader_settled_position(leader, NULL) : 0;
}

bool standby_is_listed(const struct standby *standby)
{
	return standby->is_proposed &&
	       election_has_recorded(&standby->leader->replica->election, standby->edition);
}

void standby_send(struct standby *standby, struct span segment, enum log_cue cue)
{
	const struct leader *leader = standby->leader;
	struct span rest = segment;

	if (leader_is_confirmed(leader))
		standby->vouched_at = standby->confirmation.clock;
	standby->sent += rest.length;
	if (cue != CUE_TOPOLOGY) {
		standby->sent_at = leader_now(leader);
		standby->told_settled =
			MIN(leader_settled_position(leader, standby), leader->position);
	}
	do {
		struct log_part part = {
			.bytes = {rest.bytes, MIN(rest.length, LOG_PART_SIZE)},
			.cue = rest.length > LOG_PART_SIZE ? CUE_MORE : cue,
			.position = leader->position,
			.settled = standby->told_settled,
			.clock = leader_now(leader),
			.vouched_at = standby->vouched_at,
			.since_1970 = leader->replica->node->since_1970,
			.is_listed = standby_is_listed(standby),
		};

		link_send_now(standby->link, &(struct message){MESSAGE_LOG, .log = part});
		rest = span_after(rest, part.bytes.length);
	} while (rest.length > 0);
}

void leader_flush_log(struct leader *leader)
{
	if (log_is_empty(&leader->log))
		return;
	leader->position++;
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->link)
			standby_send(standby_at(leader, i), log_segment(&leader->log), CUE_NONE);
	log_reset(&leader->log);
}

/* A slice shows the items as they are now, so it must follow the changes so far. */
static bool copy_slice(struct job *job)
{
	struct standby *standby = OWNER_OF(job, struct standby, copying);
	struct log slice = {.source = standby->leader->replica->source};

	leader_flush_log(standby->leader);
	enum log_cue cue = transfer_write_slice(standby->transfer, &slice);

	standby_send(standby, log_segment(&slice), cue);
	buffer_clear(&slice.bytes, NULL);
	if (cue == CUE_CAUGHT_UP)
		g_clear_pointer(&standby->transfer, transfer_free);
	if (cue == CUE_NONE && standby->sent - standby->copied_upto < TRANSFER_WINDOW)
		return false;
	standby->copied_upto = standby->sent;
	return true;
}

void standby_copy_more(struct standby *standby)
{
	const struct confirmation *confirmation = &standby->confirmation;

	if (standby->transfer && confirmation->taken + TRANSFER_WINDOW >= standby->copied_upto &&
	    (!transfer_has_written_items(standby->transfer) || confirmation->has_items))
		job_defer(&standby->leader->replica->node->work, &standby->copying, copy_slice);
}

struct standby *leader_find_standby(const struct leader *leader, uint64_t identity)
{
	for (guint i = 0; i < leader->standbys->len; i++)
		if (standby_at(leader, i)->name.identity == identity)
			return standby_at(leader, i);
	return NULL;
}

void standby_give_up(struct standby *standby, const char *cause)
{
	struct replica *replica = standby->leader->replica;

	if (!standby->leader->has_asked_successor)
		node_event(replica->node, EVENT_REPLICA_LOST, standby->name.address.text,
		           "lost the standby at %s: %s", standby->name.address.text, cause);
	if (standby->leader->successor == standby)
		standby->leader->successor = NULL;
	standby_disconnect(standby);
	if (standby->is_proposed)
		standby->edition = election_remove(&replica->election, standby->name.identity);
	standby->is_proposed = standby->is_in_step = false;
	replica->must_run_timers = true;
}
