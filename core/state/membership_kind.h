/* The hooks where the kinds of membership differ. A kind with no items or links omits theirs. */
#pragma once

#include "core/state/host.h"
#include "core/value/reading.h"
#include "core/value/tolerance.h"

struct channel;
struct item;
struct link;
struct membership;
struct table_walk;
struct watch;

struct membership_kind {
	/* Its items begin with a struct item, and its own state with a struct membership. */
	size_t item_size;
	nanos linger;      /* between item_tidy_later() and tidy_item() */
	bool sees_repeats; /* of a value, which only the source does */

	/* May be NULL. */
	bool (*init_item)(struct item *item, GError **error);
	/*
	 * For a kind that has items which no struct item stands for; else NULL. The first takes the
	 * place of init_item(), and the kind calls item_admit() and item_allocate() itself.
	 */
	struct item *(*make_item)(struct membership *membership, struct span name, GError **error);
	bool (*visit_some)(const struct membership *membership, struct table_walk *walk,
	                   item_visitor *visit, void *context);
	/* With those two: the exact reading, making nothing. False leaves it to a subscription. */
	bool (*peek_item)(const struct membership *membership, struct span name,
	                  struct reading *reading);
	/* See item_refresh(). May be NULL. */
	void (*refresh_item)(struct item *item);
	/* Relaxes whatever is no longer needed, and frees the item if nothing is. */
	void (*tidy_item)(struct item *item);
	/* Frees its own part of the item, and tells nobody. May be NULL. */
	void (*clear_item)(struct item *item);

	/* Demand, which may be tighter than any so far. These two may be NULL. */
	void (*subscription_added)(struct item *item, const struct channel *channel);
	void (*feed_asked)(struct item *item, fixed radius, uint64_t floor);

	/* Between these, watch_match() is to get every item that the pattern matches. May be NULL.
	 */
	void (*start_watch)(struct membership *membership, struct watch *watch);
	void (*stop_watch)(struct membership *membership, struct watch *watch);
	/* Whether it has by now got those that were there at the start. */
	bool (*has_all_matches)(const struct membership *membership, const struct watch *watch);
	/* Whether an item that was matched has been deleted since. */
	bool (*is_deleted)(const struct item *item);

	/* Returns false if the message has no business on that link. */
	bool (*receive)(struct link *link, const struct message *message);
	/* See trunk_receive_steady(). It must not close the link. May be NULL. */
	size_t (*receive_steady)(struct link *link, const struct message *news, size_t count,
	                         const bool *is_throttled);
	/* A link that had a `peer` has failed, and is gone. */
	void (*peer_lost)(void *peer, const char *cause);
	/* A link that can be mended has broken. It waits for link_mend(), or for its end. */
	void (*peer_cut_off)(void *peer, enum link_break how, const char *cause);

	/* `stalled` says that the node was kept from running for longer than two ticks. May be
	 * NULL. */
	void (*time_passed)(struct membership *membership, bool stalled);
	/* Once in each node_tick_interval(), while it has trunks. May be NULL. */
	void (*tick)(struct membership *membership);
	void (*overloaded)(struct membership *membership, nanos lag);
	nanos (*deadline)(const struct membership *membership);
	void (*run_timers)(struct membership *membership);

	/* May be NULL. Ends its own subscriptions, before any membership is cleared. */
	void (*unsubscribe)(struct membership *membership);
	/* Frees what refers to items and links, while they are there. The node frees the rest. */
	void (*clear)(struct membership *membership);
};
