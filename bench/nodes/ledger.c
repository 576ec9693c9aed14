#include "bench/nodes/ledger.h"

struct history {
	uint32_t count;
	uint32_t hash; /* of every value so far */
	uint8_t length;
	char latest[VALUE_MAX_LENGTH];
};

struct follower {
	size_t first;
	struct tolerance tolerance;
	struct history *copies;
};

struct ledger {
	size_t items;
	size_t subscribers;
	size_t items_per_subscriber;
	struct history *published; /* for each item */
	size_t *audience;          /* for each item */
	struct follower *followers;
};

struct ledger *ledger_new(size_t items, size_t subscribers, size_t items_per_subscriber)
{
	struct ledger ledger = {
		.items = items,
		.subscribers = subscribers,
		.items_per_subscriber = items_per_subscriber,
		.published = g_new0(struct history, items),
		.audience = g_new0(size_t, items),
		.followers = g_new0(struct follower, subscribers),
	};

	return g_memdup2(&ledger, sizeof(ledger));
}

void ledger_free(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->subscribers; i++)
		g_free(ledger->followers[i].copies);
	g_free(ledger->followers);
	g_free(ledger->audience);
	g_free(ledger->published);
	g_free(ledger);
}

void ledger_add_subscriber(struct ledger *ledger, size_t subscriber, size_t first,
                           const struct tolerance *tolerance)
{
	ledger->followers[subscriber] = (struct follower){
		first, *tolerance, g_new0(struct history, ledger->items_per_subscriber)};
	for (size_t i = 0; i < ledger->items_per_subscriber; i++)
		ledger->audience[(first + i) % ledger->items]++;
}

static void history_add(struct history *history, struct span value)
{
	uint32_t hash = history->hash;

	for (size_t i = 0; i < value.length; i++) {
		history->latest[i] = value.bytes[i];
		hash = hash * 31 + (uint8_t)value.bytes[i];
	}
	history->hash = hash;
	history->length = (uint8_t)value.length;
	history->count++;
}

size_t ledger_note_published(struct ledger *ledger, size_t item, struct span value)
{
	history_add(&ledger->published[item], value);
	return ledger->audience[item];
}

bool ledger_note_delivered(struct ledger *ledger, size_t subscriber, size_t item, struct span value)
{
	struct follower *follower = &ledger->followers[subscriber];
	size_t copy = item + (item < follower->first ? ledger->items : 0) - follower->first;

	if (item >= ledger->items || copy >= ledger->items_per_subscriber ||
	    value.length > VALUE_MAX_LENGTH)
		return false;
	history_add(&follower->copies[copy], value);
	return true;
}

static bool copy_is_right(const struct history *copy, const struct history *published,
                          const struct tolerance *tolerance)
{
	struct value held, source;

	if (copy->count >= published->count)
		return copy->count == published->count && copy->hash == published->hash;
	return value_parse(&held, copy->latest, copy->length, NULL) &&
	       value_parse(&source, published->latest, published->length, NULL) &&
	       tolerance_is_met(tolerance, &held, &source);
}

size_t ledger_wrong_copies(const struct ledger *ledger)
{
	size_t wrong = 0;

	for (size_t i = 0; i < ledger->subscribers; i++) {
		const struct follower *follower = &ledger->followers[i];

		for (size_t copy = 0; copy < ledger->items_per_subscriber; copy++)
			wrong += !copy_is_right(
				&follower->copies[copy],
				&ledger->published[(follower->first + copy) % ledger->items],
				&follower->tolerance);
	}
	return wrong;
}
