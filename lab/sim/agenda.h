/* Events in order of time. Events at the same time come in the order in which they were set. */
#pragma once

#include "base/nanos.h"
#include "common/heap.h"

/*
 * An event is embedded in its owner. It starts as all zeros but for `happen`, and is then not set.
 */
struct agenda_event {
	void (*happen)(struct agenda_event *event);
	struct heap_entry entry; /* private */
};

/* All zeros is an empty agenda. The members are private. */
struct agenda {
	struct heap events;
	uint64_t serial;
};

static inline void agenda_clear(struct agenda *agenda)
{
	heap_clear(&agenda->events);
}

/* Adds the event, moves it, or with NEVER takes it off. */
static inline void agenda_set(struct agenda *agenda, struct agenda_event *event, nanos time)
{
	struct heap_entry *entry = &event->entry;

	if (time == NEVER)
		heap_remove(&agenda->events, entry);
	else if (!heap_entry_is_set(entry) || heap_key_of(&agenda->events, entry).rank != time)
		heap_set(&agenda->events, entry, (struct heap_key){time, agenda->serial++});
}

/* NEVER if the agenda is empty. */
static inline nanos agenda_next_time(const struct agenda *agenda)
{
	return heap_lowest_rank(&agenda->events);
}

/* Takes the earliest event off. There must be one. */
static inline struct agenda_event *agenda_take(struct agenda *agenda)
{
	struct heap_entry *first = heap_at(&agenda->events, 0);

	heap_remove(&agenda->events, first);
	return OWNER_OF(first, struct agenda_event, entry);
}
