/* A client's subscriptions: starts and ends them, and repeats them to each new node. */
#pragma once

#include "client/client.h"
#include "client/table.h"

/* What a subscription's handler was last told about one item. */
struct copy {
	UT_hash_handle hh;
	struct subscription *subscription;
	struct stamp stamp; /* of the newest of the source's values that the handler was given */
	unsigned restarts;  /* the client's count, when the stamp was set */
	unsigned round;     /* the subscription's, when a number was last accepted */
	enum { SHOWN_NOTHING, SHOWN_NAN, SHOWN_NUMBER } shown;
	enum { NAN_NONE, NAN_RECENT, NAN_OLD } nan_age; /* for sweeping a pattern's NaNs */
	bool is_catching_up; /* a GET is making the node fetch a newer value */
	size_t item_length;
	char item[];
};

struct subscription {
	UT_hash_handle hh;
	nearcast_update_handler *on_update; /* NULL once it has ended */
	void *context;
	bool is_pattern;
	bool takes_repeats;  /* its text ends in @all */
	struct copy *copies; /* a pattern's table, or an item's one copy */
	unsigned round;      /* goes up each time a node answers the SUBSCRIBE */
	size_t catching_up;  /* how many of its copies are catching up */
	size_t recent_nans;  /* copies that have become NAN_RECENT since the last sweep */
	char text[];
};

/* NULL if there is none with that text, or it has ended. */
struct subscription *subscriptions_find(struct nearcast *client, bool is_pattern, struct span text);
/* NULL when memory has run out. The caller puts the copy in the subscription's `copies`. */
struct copy *subscriptions_new_copy(struct subscription *subscription, const char *item,
                                    size_t length);
/* Frees a chain of copies, linked by `hh.next`, that are in no table. */
void subscriptions_free_copies(struct copy *first);

/* Subscribes again, so that the node starts from its current values. */
bool subscriptions_renew(struct nearcast *client, struct subscription *subscription);
/* Sends the pace and every subscription to a new node. */
bool subscriptions_resume_all(struct nearcast *client);
/* No handler is called after this, though the subscriptions go on. */
void subscriptions_mute_all(struct nearcast *client);
void subscriptions_free_all(struct nearcast *client);

/* The length of the item's name in ITEM@TOLERANCE. */
size_t subscriptions_name_length(const char *subscription);
