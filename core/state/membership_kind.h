/*
 * The hooks in which the kinds of membership differ. A kind that has no items, or no links, leaves
 * the hooks for those NULL.
 */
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
	/* The kind's own item begins with a struct item, and its state with a struct membership. */
	size_t item_size;
	nanos linger;      /* between item_tidy_later() and tidy_item() */
	bool sees_repeats; /* of a value, which only the source does */

	/* May be NULL. */
	bool (*init_item)(struct item *item, GError **error);
	/*
	 * The next three are NULL, unless the kind keeps most items in a smaller form than struct
	 * item. make_item() then replaces init_item(), and calls item_admit() and item_allocate()
	 * itself.
	 */
	struct item *(*make_item)(struct membership *membership, struct span name, GError **error);
	bool (*visit_some)(const struct membership *membership, struct table_walk *walk,
	                   item_visitor *visit, void *context);
	/* Gives the exact reading without making an item. If it fails, the caller subscribes. */
	bool (*peek_item)(const struct membership *membership, struct span name,
	                  struct reading *reading);
	/* See item_refresh(). May be NULL. */
	void (*refresh_item)(struct item *item);
	/* Relaxes whatever is no longer needed, and frees the item if nothing is. */
	void (*tidy_item)(struct item *item);
	/* Frees the kind's own part of the item, and tells nobody. May be NULL. */
	void (*clear_item)(struct item *item);

	/* These two tell of new demand, which may be tighter than any so far. They may be NULL. */
	void (*subscription_added)(struct item *item, const struct channel *channel);
	void (*feed_asked)(struct item *item, fixed radius, uint64_t floor);

	/*
	 * From the start to the stop, the kind passes each item that the pattern matches to
	 * watch_match(). They may be NULL.
	 */
	void (*start_watch)(struct membership *membership, struct watch *watch);
	void (*stop_watch)(struct membership *membership, struct watch *watch);
	/* Whether the watch has had all the items that existed when it started. */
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

	/* `stalled` means that the node could not run for over two ticks. May be NULL. */
	void (*time_passed)(struct membership *membership, bool stalled);
	/* Called once in each node_tick_interval(), while the node has trunks. May be NULL. */
	void (*tick)(struct membership *membership);
	void (*overloaded)(struct membership *membership, nanos lag);
	nanos (*deadline)(const struct membership *membership);
	void (*run_timers)(struct membership *membership);

	/* May be NULL. Ends its own subscriptions, before any membership is cleared. */
	void (*unsubscribe)(struct membership *membership);
	/* Frees what refers to items and links, while they are there. The node frees the rest. */
	void (*clear)(struct membership *membership);
};
