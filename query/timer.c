#include "query/timer.h"

void timer_set(struct timer *timer, nanos deadline)
{
	struct heap *timers = &timer->term->graph->timers;

	if (deadline == NEVER)
		heap_remove(timers, &timer->entry);
	else if (!heap_entry_is_set(&timer->entry) ||
	         heap_key_of(timers, &timer->entry).rank != deadline)
		heap_set(timers, &timer->entry, (struct heap_key){.rank = deadline});
}

nanos timer_next_tick(const struct timer *timer, nanos origin)
{
	const struct graph *graph = timer->term->graph;
	nanos into_second = nanos_into(graph->now - nanos_into(origin, SECOND), SECOND);
	nanos due = nanos_after(graph->now, SECOND - into_second);

	return graph->host.put_off_tick ? graph->host.put_off_tick(graph->host.context, due) : due;
}

bool timers_wake(struct graph *graph, nanos now)
{
	graph->now = MAX(graph->now, now);
	while (graph->timers.count > 0 && heap_lowest_rank(&graph->timers) <= graph->now) {
		struct timer *timer = OWNER_OF(heap_at(&graph->timers, 0), struct timer, entry);

		if (!work_remains(graph->work))
			return false;
		heap_remove(&graph->timers, &timer->entry);
		term_schedule(timer->term);
		work_charge(graph->work, WORK_STEP / 2);
	}
	return true;
}
