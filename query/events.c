#include "query/events.h"

#include "query/behaviours.h"
#include "query/timer.h"

struct queued_event {
	STAILQ_ENTRY(queued_event) in_queue;
	struct event event;
	struct item_change change;
	struct value before;
	struct value after;
	char name[];
};

/*
 * A step holds one sample of each item, so a second sample in the same instant first ends the step.
 * So does a gap, and so does any relayed change after a sample, which would overwrite the sample's
 * value.
 */
static bool prepare_step(struct graph *graph, const struct item_change *change, nanos now)
{
	const struct term *input = (struct term *)change->input;

	if (input && (change->follows_gap ||
	              (term_is_observed(input) && (change->is_sample || input->is_detached))))
		graph->is_stepping = true;
	return graph_catch_up(graph) && timers_wake(graph, now);
}

static bool take_change(struct graph *graph, const struct item_change *change, nanos now)
{
	struct term *input = (struct term *)change->input;
	struct pattern_matches matches = {0};

	if (!work_remains(graph->work))
		return false;
	if (graph->pattern_count > 0 && change->name.length > 0)
		matches = pattern_index_match(graph->patterns, change->name);
	bool is_ready = (matches.count == 0 && !input_needs(input, change)) ||
	                prepare_step(graph, change, now);

	work_charge(graph->work, matches.work);
	if (is_ready && matches.count > 0)
		patterns_take(graph, matches, change);
	if (is_ready && input_needs(input, change))
		input_take(input, change);
	return is_ready;
}

bool events_take_one(const struct event *event, struct graph *graph)
{
	if (event->kind == EVENT_CHANGE && !take_change(graph, event->change, event->now))
		return false;
	if (event->kind == EVENT_TIME && !timers_wake(graph, event->now))
		return false;
	if (event->kind == EVENT_BEGIN_INSTANT || event->kind == EVENT_END_INSTANT)
		graph->is_in_instant = event->kind == EVENT_BEGIN_INSTANT;
	graph->is_stepping = !graph->is_in_instant;
	return true;
}

void events_add(struct event_queue *queue, const struct event *event, struct graph *graph)
{
	const struct item_change *change = event->change;

	if (change && !change->input && !pattern_index_may_match(graph->patterns, change->name))
		return;
	struct queued_event *copy = g_malloc(sizeof(*copy) + (change ? change->name.length : 0));

	copy->event = *event;
	if (change) {
		copy->event.change = &copy->change;
		copy->before = *change->before;
		copy->after = *change->after;
		copy->change = *change;
		copy->change.before = &copy->before;
		copy->change.after = &copy->after;
		copy->change.name.bytes =
			memcpy(copy->name, change->name.bytes, change->name.length);
	}
	STAILQ_INSERT_TAIL(queue, copy, in_queue);
	work_charge(graph->work, WORK_LOOK);
}

static void drop_first(struct event_queue *queue)
{
	struct queued_event *first = STAILQ_FIRST(queue);

	STAILQ_REMOVE_HEAD(queue, in_queue);
	g_free(first);
}

bool events_catch_up(struct event_queue *queue, struct graph *graph)
{
	while (graph_catch_up(graph)) {
		if (STAILQ_EMPTY(queue))
			return true;
		if (!work_remains(graph->work) ||
		    !events_take_one(&STAILQ_FIRST(queue)->event, graph))
			break;
		drop_first(queue);
		work_charge(graph->work, WORK_LOOK);
	}
	return false;
}

void events_clear(struct event_queue *queue)
{
	while (!STAILQ_EMPTY(queue))
		drop_first(queue);
}
