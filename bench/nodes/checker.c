#include "bench/nodes/checker.h"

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

struct checker {
	size_t items;
	size_t subscribers;
	size_t items_per_subscriber;
	struct history *published; /* for each item */
	size_t *follower_counts;   /* for each item */
	struct follower *followers;
};

struct checker *checker_new(size_t items, size_t subscribers, size_t items_per_subscriber)
{
	struct checker checker = {
		.items = items,
		.subscribers = subscribers,
		.items_per_subscriber = items_per_subscriber,
		.published = g_new0(struct history, items),
		.follower_counts = g_new0(size_t, items),
		.followers = g_new0(struct follower, subscribers),
	};

	return g_memdup2(&checker, sizeof(checker));
}

void checker_free(struct checker *checker)
{
	for (size_t i = 0; i < checker->subscribers; i++)
		g_free(checker->followers[i].copies);
	g_free(checker->followers);
	g_free(checker->follower_counts);
	g_free(checker->published);
	g_free(checker);
}

void checker_add_subscriber(struct checker *checker, size_t subscriber, size_t first,
                            const struct tolerance *tolerance)
{
	checker->followers[subscriber] = (struct follower){
		first, *tolerance, g_new0(struct history, checker->items_per_subscriber)};
	for (size_t i = 0; i < checker->items_per_subscriber; i++)
		checker->follower_counts[(first + i) % checker->items]++;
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

size_t checker_note_published(struct checker *checker, size_t item, struct span value)
{
	history_add(&checker->published[item], value);
	return checker->follower_counts[item];
}

bool checker_note_delivered(struct checker *checker, size_t subscriber, size_t item,
                            struct span value)
{
	struct follower *follower = &checker->followers[subscriber];
	size_t copy = item + (item < follower->first ? checker->items : 0) - follower->first;

	if (item >= checker->items || copy >= checker->items_per_subscriber ||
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

size_t checker_wrong_copies(const struct checker *checker)
{
	size_t wrong = 0;

	for (size_t i = 0; i < checker->subscribers; i++) {
		const struct follower *follower = &checker->followers[i];

		for (size_t copy = 0; copy < checker->items_per_subscriber; copy++)
			wrong += !copy_is_right(
				&follower->copies[copy],
				&checker->published[(follower->first + copy) % checker->items],
				&follower->tolerance);
	}
	return wrong;
}
