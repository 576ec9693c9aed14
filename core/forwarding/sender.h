/*
 * Decides what a node sends next. A feed that cannot be served at once waits in its dependent's
 * queue, and gets the item's latest value when its turn comes. Among the trunks that have room, the
 * one with the most urgent feed goes first. First values and other messages are background work,
 * which gets a small share of a busy link.
 */
#pragma once

#include "core/forwarding/feed.h"

struct sender {
	struct heap heartbeats; /* dependents, by when their next is due */
	struct heap top_ups;    /* feeds that may be served when no other waits */
	nanos free_at;          /* when the send that is going on will end */
	uint64_t next_ticket;
	size_t spooled;                 /* messages that the policy's spool keeps */
	TAILQ_HEAD(, dependent) parked; /* those beyond the degree, which wait for a place */
};

struct sender *sender_new(void);
void sender_free(struct sender *sender);

static inline struct feed *feed_in(const struct heap *queue, size_t index)
{
	return OWNER_OF(heap_at(queue, index), struct feed, wait.entry);
}

/* Sends or queues whatever the dependent is now owed. */
void sender_check(struct feed *feed);
/* The same for each feed of an item that has some, and then sender_run(). */
void sender_check_all(struct item *item);
/* Takes the feed out of whichever queue it waits in, and sends nothing. */
void sender_cancel(struct feed *feed);

/* Whether a debt can be paid without waiting. */
bool sender_can_pay(const struct feed *feed, enum debt debt);
/* Has the feed wait its turn, or keeps it waiting. */
void sender_defer(struct feed *feed);

/* Queues a feed that is not waiting, as if it had been since then. */
void sender_queue(struct feed *feed, nanos since, uint64_t ticket, nanos lag);
/* Moves a waiting feed to the place that it now deserves. */
void sender_rerank(struct feed *feed);
/* Call when the trunk may have room again, or something more to send. */
void sender_offer_turn(struct trunk *trunk);

/* Has the dependent's next heartbeat go at the end of this turn. */
void sender_hasten_heartbeat(struct dependent *dependent);

/* Whether the link's next packet is full of background work, so that no more should start yet. */
bool link_is_busy(const struct link *link);

/* Starts every send that is due. */
void sender_run(struct node *node);
nanos sender_deadline(const struct node *node);
