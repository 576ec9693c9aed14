/*
 * An item's subscriptions, indexed so that an update costs in proportion to those that it makes
 * due. They lie in blocks under a binary tree, each of whose nodes has an interval in which all
 * below it are content.
 */
#pragma once

#include "core/value/interval.h"

struct subscription;

/* All zeros is an empty audience, which holds no memory. */
struct audience {
	struct subscription **subscriptions;
	struct interval *calm; /* the tree: node n has children 2n and 2n + 1 */
	uint32_t count;
	uint32_t capacity;
};

void audience_add(struct audience *audience, struct subscription *subscription);
void audience_remove(struct audience *audience, struct subscription *subscription);

/* Call when a subscription's calm interval has changed outside audience_review(). */
void audience_note(struct audience *audience, const struct subscription *subscription);

/* Reviews every subscription that may not be content with `possible`. */
void audience_review(struct audience *audience, const struct interval *possible);
