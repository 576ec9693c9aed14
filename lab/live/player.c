#include "lab/live/player.h"

/*
 * A value counts as changed from when it is sent, so any wait for the source to take it counts as
 * loss. This limit keeps that wait short.
 */
enum { MAX_UNCONFIRMED = 256 };

#define LONGEST_WAIT (100 * MILLISECOND)

static size_t unconfirmed(const struct player *player)
{
	size_t count = 0;

	for (guint i = 0; i < player->publishers->len; i++)
		count += nearcast_unconfirmed(player->publishers->pdata[i]);
	return count;
}

static bool await_confirmation(const struct player *player, size_t allowed)
{
	while (unconfirmed(player) > allowed)
		if (!loop_turn(player->loop, loop_now() + LONGEST_WAIT))
			break;
	return loop_check(player->loop, NULL);
}

static bool publish(const struct player *player, size_t item, const char *text)
{
	struct nearcast *publisher = player->publishers->pdata[player->owners[item]];
	struct value value;

	if (!await_confirmation(player, MAX_UNCONFIRMED))
		return false;
	value_parse(&value, text, strlen(text), NULL);
	fidelity_note_source(player->meter, item, &value, loop_now());
	return !nearcast_publish(publisher, player->trace->items->pdata[item], text) ||
	       loop_fail(player->loop, nearcast_error(publisher));
}

bool player_publish_first_values(const struct player *player)
{
	for (size_t item = 0; item < player->trace->items->len; item++)
		if (!publish(player, item, player->trace->first_values[item]))
			return false;
	return await_confirmation(player, 0);
}

/* How long after the start a row is due. */
static nanos offset_of(const struct player *player, size_t row)
{
	const struct recorded_row *rows = player->trace->rows;

	return (nanos)((double)(rows[row].time - rows[0].time) / player->speed);
}

/* Progress is in the trace's time, or in rows if those are all due at once. */
static void report_progress(const struct player *player, nanos start, size_t next_row)
{
	size_t rows = player->trace->row_count;
	nanos length = offset_of(player, rows - 1);
	nanos played = MIN(loop_now() - start, offset_of(player, next_row));

	player->progress(length > 0 ? (double)played / (double)length
	                            : (double)next_row / (double)rows);
}

bool player_play(const struct player *player, nanos *took)
{
	nanos start = loop_now();

	fidelity_set_period(player->meter, start, NEVER);
	for (size_t i = 0; i < player->trace->row_count; i++) {
		const struct recorded_row *row = &player->trace->rows[i];
		nanos due = start + offset_of(player, i);

		do
			report_progress(player, start, i);
		while (loop_now() < due &&
		       loop_turn(player->loop, MIN(due, loop_now() + LONGEST_WAIT)));
		if (!row_is_first(player->trace, row) && !publish(player, row->item, row->value))
			return false;
	}
	*took = loop_now() - start + 1;
	fidelity_set_period(player->meter, start, start + *took);
	return await_confirmation(player, 0);
}
