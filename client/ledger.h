/*
 * What a client has published: the changes that are still in flight, and the latest value of each
 * item that is its own. All zeros is empty. The times are since 1970, by the source's clock.
 */
#pragma once

#include "base/buffer.h"
#include "base/short_span.h"
#include "client/table.h"

#include <stdint.h>

enum change_kind { CHANGE_PUBLISH, CHANGE_IF_NEW, CHANGE_DELETE };

/* What one command does to one or more items. */
struct change {
	enum change_kind kind;
	uint32_t count;
	int64_t own_time; /* the time that the program gave, or 0 */
	int64_t made_at;  /* by holding_own_clock() */
};

/* The latest value of one item, with all that RESTORE needs to put it back. */
struct ledger_entry {
	UT_hash_handle hh;
	int64_t time;         /* the value's time, as readers get it */
	int64_t published_at; /* the latest publish, even if it was a repeat */
	int64_t first_at;     /* the first publish, from which the source infers streaming */
	int64_t own_time;
	uint64_t history; /* of the source that confirmed it; 0 if none has */
	uint64_t instant; /* the same for values that were published together */
	uint8_t item_length;
	uint8_t value_length;
	uint8_t value_capacity;
	char texts[]; /* the item, and then the value */
};

struct ledger {
	struct buffer in_flight; /* each change, followed by its items and values */
	struct ledger_entry *entries;
	uint64_t instants;
};

static inline struct span ledger_item(const struct ledger_entry *entry)
{
	return (struct span){entry->texts, entry->item_length};
}

static inline struct span ledger_value(const struct ledger_entry *entry)
{
	return (struct span){entry->texts + entry->item_length, entry->value_length};
}

void ledger_clear(struct ledger *ledger);

/* Makes sure that a change can be added whose items and values take `bytes` in all. */
static inline bool ledger_reserve(struct ledger *ledger, const struct change *change, size_t bytes)
{
	size_t size = sizeof(*change) + 2 * sizeof(size_t) * change->count + bytes;

	return buffer_space(&ledger->in_flight) >= size ||
	       buffer_reserve(&ledger->in_flight, size, NULL);
}

/* `texts` has an item and a value for each of the change's count. */
static inline void ledger_add(struct ledger *ledger, const struct change *change,
                              const struct span *texts)
{
	char *out = ledger->in_flight.end + sizeof(*change);

	memcpy(ledger->in_flight.end, change, sizeof(*change));
	for (const struct span *text = texts; text < texts + 2 * (size_t)change->count; text++) {
		memcpy(out, &text->length, sizeof(size_t));
		out = short_span_put(out + sizeof(size_t), *text);
	}
	ledger->in_flight.end = out;
}

/* Copies the oldest change in flight. Returns false if there is none. */
static inline bool ledger_peek(const struct ledger *ledger, struct change *oldest)
{
	if (buffer_length(&ledger->in_flight) == 0)
		return false;
	memcpy(oldest, ledger->in_flight.start, sizeof(*oldest));
	return true;
}

/* Discards the oldest change in flight, which had no effect. */
void ledger_drop(struct ledger *ledger);
/*
 * Enters the oldest change in flight as made at `time`. A `history` of 0 means that no source has
 * confirmed it. If memory runs out, this fails and forgets the items that it could not update.
 */
bool ledger_apply(struct ledger *ledger, int64_t time, uint64_t history);

bool ledger_has(const struct ledger *ledger, struct span item);
void ledger_forget(struct ledger *ledger, struct span item);
void ledger_forget_all(struct ledger *ledger);

/* Puts the entries in the order in which they were last published. */
void ledger_sort(struct ledger *ledger);
