/* Items that nobody publishes go NaN, and items that stay NaN are forgotten. */
#pragma once

#include "source/state.h"

struct item_expiry {
	struct source_item *item;
	nanos due_at;
	struct heap_entry timer;
	uint16_t expiry_rule;
	uint16_t forget_rule;
	bool awaits_forgetting;
};

struct expiry *expiry_new(void);
void expiry_free(struct expiry *expiry);

/* Finds the rules that apply to the item. Call this when it is first published. */
void expiry_choose_rules(struct source_item *item);

static inline bool expiry_applies(const struct source_item *item)
{
	return item->expiry;
}

static inline bool expiry_may_forget(const struct source_item *item)
{
	return item->expiry && item->expiry->forget_rule;
}

/* Whether a number that was published `age` ago has expired. */
bool expiry_is_due(const struct source_item *item, nanos age);

/* Call this after each value, if a rule applies. `age` is how long ago the item got the value. */
void expiry_schedule(struct source_item *item, nanos age);

/* Call this when the item is deleted. */
void expiry_end(struct source_item *item);

nanos expiry_deadline(const struct source *source);

/*
 * Takes the first timer, which must be due. Returns its item, or NULL if the item has been
 * published since the timer was set. The caller forgets the item if it `awaits_forgetting`, and
 * otherwise makes it NaN.
 */
struct source_item *expiry_take_due(struct source *source);
