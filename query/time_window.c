/* twavg, twmin and twmax: windows in which a value counts for as long as it is in force. */
#include "query/behaviours.h"
#include "query/timeline.h"
#include "query/timer.h"

struct time_window {
	struct timeline timeline;
	struct timer timer;
	struct decimal block; /* the result of the last finished block, if has_block */
	bool has_block;
	bool tumbles;
	bool has_input;    /* since it was last computed */
	bool is_resumed;   /* and not yet computed */
	bool awaits_input; /* it is lost, and cannot refill before the histories beneath it have */
};

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	struct time_window *window = term->state = g_new(struct time_window, 1);

	*window = (struct time_window){.timer.term = term, .tumbles = expression->window.tumbles};
	timeline_init(&window->timeline, term->operation, expression->window.length,
	              term->graph->now, term->graph->samples);
	return term_listen_beneath(term, term_operand(term, 0), error);
}

static void stop(struct term *term)
{
	struct time_window *window = term->state;
	size_t held = term->graph->samples->held;

	timer_set(&window->timer, NEVER);
	timeline_clear(&window->timeline);
	decimal_clear(&window->block);
	window_charge_for_drops(term->graph, held);
}

static void take(struct edge *edge, G_GNUC_UNUSED const struct decimal *before)
{
	((struct time_window *)edge->reader->state)->has_input = true;
}

/* Whether the result drifts between inputs. Other windows change only at known times. */
static bool ticks(const struct time_window *window)
{
	return window->timeline.operation == OPERATION_TWAVG && !window->tumbles;
}

/* A finished block is the sliding window as it was at the block's end. */
static void advance(struct time_window *window, nanos now)
{
	struct timeline *timeline = &window->timeline;

	if (window->tumbles && now - nanos_into(now, timeline->length) > timeline->clock) {
		timeline_advance(timeline, now - nanos_into(now, timeline->length));
		window->has_block = timeline_read(timeline, &window->block);
	}
	/* A tick is for the whole second however late it runs, so that all nodes agree. */
	timeline_advance(timeline,
	                 ticks(window) && !window->has_input ? now - nanos_into(now, SECOND) : now);
	window->has_input = false;
}

static void forget(struct time_window *window)
{
	timeline_lose(&window->timeline);
	window->block.is_nan = window->has_block = true;
}

static nanos deadline_of(const struct time_window *window)
{
	const struct timeline *timeline = &window->timeline;
	nanos settles_at = timeline->settles_at;

	if (window->tumbles) {
		nanos start = timeline->clock - nanos_into(timeline->clock, timeline->length);

		return start < settles_at ? nanos_after(start, timeline->length) : NEVER;
	}
	if (!ticks(window))
		return timeline_deadline(timeline);
	if (timeline->clock >= settles_at || timeline->level.is_nan)
		return NEVER;
	/* The last tick is never put off, as its result may stand for long. */
	return nanos_earlier(timer_next_tick(&window->timer, 0),
	                     nanos_after(settles_at, nanos_into(-settles_at, SECOND)));
}

static void summarise(const struct time_window *window, struct decimal *result)
{
	const struct timeline *timeline = &window->timeline;

	if (timeline->level.is_nan)
		result->is_nan = true;
	else if (window->tumbles && window->has_block)
		decimal_set(result, &window->block);
	else if (window->tumbles || !timeline_read(timeline, result))
		decimal_set(result, &timeline->level);
}

static void compute(struct term *term, struct decimal *result)
{
	struct time_window *window = term->state;
	const struct decimal *value = &term_operand(term, 0)->value;
	size_t held = term->graph->samples->held;

	/* A value that has not come back was not in force while the source was stopped. */
	if (window->is_resumed && value->is_nan)
		timeline_set(&window->timeline, value);
	window->is_resumed = false;
	advance(window, term->graph->now);
	timeline_set(&window->timeline, value);
	if (window->awaits_input && !value->is_nan) {
		window->awaits_input = false;
		forget(window);
	}
	timer_set(&window->timer, deadline_of(window));
	summarise(window, result);
	window_charge_for_drops(term->graph, held);
	work_charge(term->graph->work, WORK_TERM);
}

static bool save(const struct term *term, GString *out)
{
	const struct time_window *window = term->state;

	g_string_append_printf(out, "%" G_GINT64_FORMAT " %d ", term->graph->now,
	                       window->has_block);
	decimal_save(&window->block, out);
	timeline_save(&window->timeline, out);
	return !window->awaits_input;
}

static bool resume(struct term *term, const char *saved)
{
	struct time_window *window = term->state;
	nanos saved_at;
	int64_t has_block;

	timeline_advance(&window->timeline, term->graph->now);
	if (!integer_load(&saved_at, &saved) || saved_at > term->graph->now ||
	    !integer_load(&has_block, &saved) || !decimal_load(&window->block, &saved) ||
	    !timeline_load(&window->timeline, saved))
		return false;
	window->has_block = has_block;
	window->awaits_input = false;
	window->has_input = true;
	advance(window, saved_at);
	window->is_resumed = window->has_input = true;
	return true;
}

static void lose(struct term *term)
{
	struct time_window *window = term->state;

	timeline_advance(&window->timeline, term->graph->now);
	forget(window);
	window->awaits_input = term_operand(term, 0)->has_history;
}

const struct behaviour time_window_behaviour = {
	.start = start,
	.stop = stop,
	.take = take,
	.compute = compute,
	.save = save,
	.resume = resume,
	.lose = lose,
};
