/* Items that nobody publishes go NaN, and items that stay NaN are forgotten. */
#pragma once

#include "source/state.h"

struct expiry *expiry_new(void);
void expiry_free(struct expiry *expiry);

/* At the item's first publication. */
void expiry_choose_rules(struct source_item *item);

static inline bool expiry_applies(const struct source_item *item)
{
	return item->expiry_rule || item->forget_rule;
}

/* Whether a number that was published so long ago has expired. */
bool expiry_is_due(const struct source_item *item, nanos age);

/* After each value, if a rule applies. `age` is how long ago the value came about. */
void expiry_schedule(struct source_item *item, nanos age);
void expiry_cancel(struct source_item *item);

nanos expiry_deadline(const struct source *source);

/* The next item whose time has come, or NULL. If it is NaN already, it is to be forgotten. */
struct source_item *expiry_take_due(struct source *source);
