/*
 * An item's subscriptions, indexed so that an update costs in proportion to those that it makes
 * due. They lie in blocks under a binary tree. Each node of the tree has a calm interval: while the
 * item stays inside it, no subscription below that node needs a check.
 */
#pragma once

#include "core/state/item.h"

void audience_add(struct audience *audience, struct subscription *subscription);
void audience_remove(struct audience *audience, struct subscription *subscription);

/* Call when a subscription's calm interval has changed outside audience_check(). */
void audience_note(struct audience *audience, const struct subscription *subscription);

/* Prefetches the memory that a check starts with. The audience must not be empty. */
void audience_prefetch(const struct audience *audience);

/* Checks some subscriptions, and gives the interval in which all of them are then calm. */
typedef void block_checker(struct subscription *const *subscriptions, size_t count,
                           struct interval *calm);

/* An audience above this is checked in slices. It is more than a node may have connections. */
enum { LARGE_AUDIENCE = 131072 };

/* As audience_check(), but in slices. Each slice uses the item's value at that time. */
void audience_check_later(struct item *item, block_checker *check);

/* Has every subscription checked that may not be content with `possible`. */
void audience_check(struct audience *audience, const struct interval *possible,
                    block_checker *check);
