#include "client/ledger.h"

#include <stdlib.h>

/* uthash lets the chains of a small table grow long, and this one is searched for every value. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS_LOG2 10U
#define HASH_INITIAL_NUM_BUCKETS (1U << HASH_INITIAL_NUM_BUCKETS_LOG2)

/* A source refuses more items than this, and longer names or values. */
enum { MAX_ENTRIES = 4000000, MAX_ITEM_LENGTH = 255, MAX_VALUE_LENGTH = 64 };

/* Most items' values never outgrow this, and so stay in the entry that they started in. */
enum { USUAL_VALUE_LENGTH = 20 };

void ledger_clear(struct ledger *ledger)
{
	ledger_forget_all(ledger);
	buffer_clear(&ledger->in_flight, NULL);
}

static struct span read_text(const char **at)
{
	struct span text = {*at + sizeof(size_t), 0};

	memcpy(&text.length, *at, sizeof(size_t));
	*at = text.bytes + text.length;
	return text;
}

/* Returns where the oldest change's texts start. */
static const char *read_change(const struct ledger *ledger, struct change *change)
{
	memcpy(change, ledger->in_flight.start, sizeof(*change));
	return ledger->in_flight.start + sizeof(*change);
}

void ledger_drop(struct ledger *ledger)
{
	struct change change;
	const char *at = read_change(ledger, &change);

	for (uint32_t i = 0; i < 2 * change.count; i++)
		read_text(&at);
	buffer_skip(&ledger->in_flight, (size_t)(at - ledger->in_flight.start));
}

static struct ledger_entry *find(const struct ledger *ledger, struct span item)
{
	struct ledger_entry *entry;

	HASH_FIND(hh, ledger->entries, item.bytes, (unsigned)item.length, entry);
	return entry;
}

static void remove_entry(struct ledger *ledger, struct ledger_entry *entry)
{
	HASH_DEL(ledger->entries, entry);
	free(entry);
}

/* Frees `old`, which may be NULL, even if there is no memory for the entry that replaces it. */
__attribute__((noinline)) static struct ledger_entry *add_entry(struct ledger *ledger,
                                                                struct ledger_entry *old,
                                                                struct span item,
                                                                size_t value_length, int64_t time)
{
	size_t capacity = value_length > USUAL_VALUE_LENGTH ? MAX_VALUE_LENGTH : USUAL_VALUE_LENGTH;
	struct ledger_entry *entry = malloc(sizeof(*entry) + item.length + capacity);

	if (entry)
		*entry = (struct ledger_entry){.first_at = old ? old->first_at : time,
		                               .item_length = (uint8_t)item.length,
		                               .value_capacity = (uint8_t)capacity};
	if (old)
		remove_entry(ledger, old);
	if (!entry)
		return NULL;
	memcpy(entry->texts, item.bytes, item.length);
	HASH_ADD_KEYPTR(hh, ledger->entries, entry->texts, (unsigned)item.length, entry);
	if (entry->hh.tbl)
		return entry;
	free(entry);
	return NULL;
}

/* What the values of one change share. */
struct arrival {
	int64_t published_at;
	int64_t own_time;
	uint64_t history;
	uint64_t instant;
};

static bool keep(struct ledger *ledger, struct span item, struct span value,
                 const struct arrival *arrival)
{
	if (item.length > MAX_ITEM_LENGTH || value.length > MAX_VALUE_LENGTH)
		return true;
	struct ledger_entry *entry = find(ledger, item);

	if (!entry && HASH_COUNT(ledger->entries) == MAX_ENTRIES)
		return true;
	if (!entry || value.length > entry->value_capacity)
		entry = add_entry(ledger, entry, item, value.length, arrival->published_at);
	if (!entry)
		return false;
	/*
	 * An estimated time may be earlier than that of the last publish, which must not go back.
	 */
	if (arrival->published_at > entry->published_at)
		entry->published_at = arrival->published_at;
	/* Readers hear nothing of a repeat, so it keeps the time of the value that it repeats. */
	if (!short_span_equals(value, ledger_value(entry))) {
		short_span_put(entry->texts + item.length, value);
		entry->value_length = (uint8_t)value.length;
		entry->time = arrival->own_time ? arrival->own_time : entry->published_at;
	}
	entry->own_time = arrival->own_time;
	entry->history = arrival->history;
	entry->instant = arrival->instant;
	return true;
}

/* Whether the source would have ignored the change, as far as the entries show. */
static bool is_late(const struct ledger *ledger, const struct change *change, const char *at)
{
	for (uint32_t i = 0; change->own_time && i < change->count; i++) {
		const struct ledger_entry *entry = find(ledger, read_text(&at));

		if (entry && change->own_time < entry->own_time)
			return true;
		read_text(&at);
	}
	return false;
}

__attribute__((flatten)) bool ledger_apply(struct ledger *ledger, int64_t time, uint64_t history)
{
	struct change change;
	const char *at = read_change(ledger, &change);
	bool has_effect = history || !is_late(ledger, &change, at);
	bool is_whole = true;
	struct arrival arrival = {time, change.own_time, history, ++ledger->instants};

	for (uint32_t i = 0; i < change.count; i++) {
		struct span item = read_text(&at);
		struct span value = read_text(&at);

		if (change.kind == CHANGE_DELETE)
			ledger_forget(ledger, item);
		else if (has_effect)
			is_whole &= keep(ledger, item, value, &arrival);
	}
	buffer_skip(&ledger->in_flight, (size_t)(at - ledger->in_flight.start));
	return is_whole;
}

bool ledger_has(const struct ledger *ledger, struct span item)
{
	return find(ledger, item);
}

void ledger_forget(struct ledger *ledger, struct span item)
{
	struct ledger_entry *entry = find(ledger, item);

	if (entry)
		remove_entry(ledger, entry);
}

void ledger_forget_all(struct ledger *ledger)
{
	struct ledger_entry *entry = ledger->entries;

	HASH_CLEAR(hh, ledger->entries);
	while (entry) {
		struct ledger_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

static int compare_instants(const struct ledger_entry *a, const struct ledger_entry *b)
{
	return (a->instant > b->instant) - (a->instant < b->instant);
}

void ledger_sort(struct ledger *ledger)
{
	HASH_SORT(ledger->entries, compare_instants);
}
