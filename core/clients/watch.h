/*
 * A pattern that clients follow. The source finds the items that it matches, and each of those
 * gives each of the clients a subscription.
 */
#pragma once

#include "core/clients/subscription.h"

struct watch {
	struct node *node;
	struct channel *channel;
	GPtrArray *psubscriptions;
	struct table matches; /* items; none while there are no psubscriptions */
	/* The scopes of its subscribers, or NULL if it must keep every match. */
	GPtrArray *scopes;
	bool has_unread_matches; /* some subscriber has passed over a match */
	size_t later_matches;    /* of items that are newer than the latest search */
	struct job sweeping;
	struct table_walk sweep_walk;
	void *search; /* the source's, if this node is one */

	GError *refusal; /* why it has been given up, or NULL */
	nanos refused_until;
};

struct watch *watch_new(struct node *node, struct span pattern, GError **error);
void watch_free(struct watch *watch);

/* The item may be NULL. */
bool watch_has_match(const struct watch *watch, const struct item *item);
void watch_add_match(struct watch *watch, struct item *item);
/* Takes the item out of a table that is, or was, a watch's matches. */
void watch_matches_remove(struct table *matches, struct item *item);
/* Call for each match of an item that was made after the latest search. */
void watch_note_later_match(struct watch *watch);

/*
 * A watch keeps only the matches that some subscriber's token allows. Its first subscriber starts
 * the list of scopes, and later ones add to it. watch_add_scope() returns whether the watch may
 * have passed over matches that the new scope allows.
 */
void watch_start_scopes(struct watch *watch, struct scope *scope);
bool watch_add_scope(struct watch *watch, struct scope *scope);
bool watch_scopes_allow(const struct watch *watch, struct span name);

/* Has every membership find the watch's matches again. */
void watch_search_again(struct watch *watch);
/* Ends the refusal that watch_give_up() began. */
void watch_resume(struct watch *watch);

/* Visits each watch that has psubscriptions. */
void watches_each(struct membership *membership,
                  void (*visit)(struct membership *membership, struct watch *watch));
/* Has the membership find all its matches again. */
void watches_renew(struct membership *membership);
