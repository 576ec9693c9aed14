/*
 * Counts the items that each holder of signed tokens has created here, so that one of them cannot
 * fill the source. An item counts until it is deleted, whoever publishes it meanwhile.
 */
#pragma once

#include "source/hold.h"

struct creations *creations_new(void);
void creations_free(struct creations *creations);

/* The slow half of creations_admit(). */
bool creations_admit_new(const struct holder *holder, const struct source_item *item,
                         GHashTable **admitted, GError **error);

/*
 * Whether the holder, which may be NULL, has room to publish the item. The error is a SCOPE_ERROR.
 * A batch collects its new items in `*admitted`, which starts as NULL and which the caller unrefs.
 * For an item that is published at once, `admitted` is NULL.
 */
static inline bool creations_admit(const struct holder *holder, const struct source_item *item,
                                   GHashTable **admitted, GError **error)
{
	return item->is_published || !holder || !holder->account ||
	       creations_admit_new(holder, item, admitted, error);
}

/* The holder, which may be NULL, is publishing a new item. */
void creations_add(const struct holder *holder, const struct source_item *item);
/* The item is being deleted. */
void creations_remove(const struct source_item *item);
