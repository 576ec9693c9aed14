#include "lab/sim/agenda.h"

/* The heap counts from 1, so that a place of 0 can mean that an event is not set. */
enum { NOWHERE, ROOT };

struct agenda_entry {
	nanos time;
	uint64_t serial;
	struct agenda_event *event;
};

static bool is_earlier(const struct agenda_entry *a, const struct agenda_entry *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void put(struct agenda *agenda, size_t place, struct agenda_entry entry)
{
	agenda->heap[place] = entry;
	entry.event->place = place;
}

/* Moves a hole up or down until the entry belongs in it. */
static void fill(struct agenda *agenda, size_t hole, struct agenda_entry entry)
{
	const struct agenda_entry *heap = agenda->heap;

	for (; hole > ROOT && is_earlier(&entry, &heap[hole / 2]); hole /= 2)
		put(agenda, hole, heap[hole / 2]);
	for (size_t child; (child = 2 * hole) <= agenda->count; hole = child) {
		child += child < agenda->count && is_earlier(&heap[child + 1], &heap[child]);
		if (!is_earlier(&heap[child], &entry))
			break;
		put(agenda, hole, heap[child]);
	}
	put(agenda, hole, entry);
}

static void take_off(struct agenda *agenda, struct agenda_event *event)
{
	struct agenda_entry last = agenda->heap[agenda->count--];

	if (last.event != event)
		fill(agenda, event->place, last);
	event->place = NOWHERE;
}

static size_t new_hole(struct agenda *agenda)
{
	if (++agenda->count >= agenda->capacity) {
		agenda->capacity = 2 * agenda->count;
		agenda->heap = g_renew(struct agenda_entry, agenda->heap, agenda->capacity);
	}
	return agenda->count;
}

void agenda_clear(struct agenda *agenda)
{
	g_free(agenda->heap);
	*agenda = (struct agenda){0};
}

void agenda_set(struct agenda *agenda, struct agenda_event *event, nanos time)
{
	size_t place = event->place;

	if (time == (place == NOWHERE ? NEVER : agenda->heap[place].time))
		return;
	if (time == NEVER)
		take_off(agenda, event);
	else
		fill(agenda, place == NOWHERE ? new_hole(agenda) : place,
		     (struct agenda_entry){time, agenda->serial++, event});
}

nanos agenda_next_time(const struct agenda *agenda)
{
	return agenda->count > 0 ? agenda->heap[ROOT].time : NEVER;
}

struct agenda_event *agenda_take(struct agenda *agenda)
{
	struct agenda_event *event = agenda->heap[ROOT].event;

	take_off(agenda, event);
	return event;
}
