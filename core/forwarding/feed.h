/* One item on its way to one dependent: what it was promised, holds, and is owed. */
#pragma once

#include "core/forwarding/outbox.h"
#include "core/item.h"

#define FEED_NOT_QUEUED SIZE_MAX

struct feed {
	struct item *item;
	struct dependent *dependent;

	/* The dependent's latest WANT. */
	uint64_t request;
	fixed asked;
	uint64_t floor;
	struct terms terms;

	/* What it has been told, or is sure to be by the outbox. */
	bool is_started;
	bool is_confirmed; /* that its latest request is met */
	uint64_t answered;
	fixed granted;
	uint64_t sequence;
	struct value held;
	struct outbox outbox;

	nanos due_since;
	nanos lateness; /* of its news, when it fell due */
	nanos sent_at;
	nanos slowness;     /* how long a value that is sent usually stays good */
	bool is_disowned;   /* the dependent has been told that nothing vouches for its value */
	bool awaits_top_up; /* then its place is among the node's top-ups, and it is owed nothing */
	/* For the send queue. Among equal ranks, the lower ticket goes first. */
	size_t place;
	nanos rank;
	uint64_t ticket;
};

/* `sequence` is that of the reading which the dependent already has. feed_ask() must follow. */
struct feed *feed_new(struct dependent *dependent, struct item *item, uint64_t sequence);
void feed_free(struct feed *feed);

void feed_ask(struct feed *feed, const struct message *want);

/* Sends or queues whatever the dependent is now owed. */
void feed_review(struct feed *feed, fixed tag);

/* Its turn has come. Returns whether a value went, which takes the send cost. */
bool feed_send_waiting(struct feed *feed);
void feed_drop_waiting(struct feed *feed);
/* Its turn among the top-ups has come. */
void feed_send_top_up(struct feed *feed);

/* How far what the dependent holds is from the node's value; INFINITY if either is no number. */
double feed_error(const struct feed *feed);

/*
 * Returns how long it has waited without the dependent's knowing. One that has been held back for
 * long, here or with its waits upstream counted in, is disowned by itself, so that the dependent
 * need not doubt its other items.
 */
nanos feed_own_up(struct feed *feed);
