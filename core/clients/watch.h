/*
 * A pattern that clients follow. The source finds the items that it matches, and each of those
 * gives each of the clients a subscription.
 */
#pragma once

#include "core/clients/clients.h"
#include "core/state/item.h"

struct watch {
	struct channel *channel;
	GPtrArray *subscribers;
	GPtrArray *matches; /* items; none while there are no subscribers */
	void *search;       /* the source's, if this node is one */
	bool needs_sweep;
};

struct watch *watch_new(const struct node *node, struct span pattern, GError **error);
void watch_free(struct watch *watch);

void watch_add(struct watch *watch, struct subscriber *subscriber);
/* Ends the subscriptions that the watch gave it. */
void watch_remove(struct watch *watch, struct subscriber *subscriber);

/* Subscribes everyone to the item, unless they are. Returns false if the node has no room. */
bool watch_match(struct watch *watch, struct item *item);

/* Call when the item may have been deleted. Its watches let go of it once their clients know. */
void watch_sweep_later(const struct item *item);
void watch_sweep_all(struct node *node);
