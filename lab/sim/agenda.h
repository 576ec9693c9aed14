/* Events in order of time. Those of one instant come in the order in which they were set. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

/* To be embedded in its owner. All zeros but for `happen` is an event that is not set. */
struct agenda_event {
	void (*happen)(struct agenda_event *event);
	size_t place; /* private */
};

#define OWNER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* All zeros is an empty agenda. The members are private. */
struct agenda {
	struct agenda_entry *heap;
	size_t count;
	size_t capacity;
	uint64_t serial;
};

void agenda_clear(struct agenda *agenda);

/* Adds the event, moves it, or with NEVER takes it off. */
void agenda_set(struct agenda *agenda, struct agenda_event *event, nanos time);

/* NEVER if it is empty. */
nanos agenda_next_time(const struct agenda *agenda);

/* Takes the earliest event off. There must be one. */
struct agenda_event *agenda_take(struct agenda *agenda);
