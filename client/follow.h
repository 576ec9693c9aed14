/* A subscription as the client keeps it, across nodes, and the copies that it has handed out. */
#pragma once

#include "client/client.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>

struct copy {
	UT_hash_handle hh;
	struct follow *follow;
	struct stamp stamp; /* of the newest number that the handler was given */
	unsigned round;     /* in which the node last gave a number that was not too old */
	enum { HOLDING_NOTHING, HOLDING_NAN, HOLDING_NUMBER } holding;
	bool is_catching_up;
	size_t item_length;
	char item[];
};

struct follow {
	UT_hash_handle hh;
	nearcast_update_handler *on_update; /* NULL once it has ended */
	void *context;
	bool is_pattern;
	struct copy *copies; /* a pattern's table, or an item's one copy */
	unsigned round;      /* how often a node has answered it */
	size_t catching_up;  /* copies */
	char text[];
};

/* Makes the node start again from its current values. */
bool follow_renew(struct nearcast *client, struct follow *follow);

struct copy *copy_new(struct follow *follow, const char *item, size_t length);
void copy_free_all(struct follow *follow);
/* Tells the handler NaN, if it holds a number. */
void copy_suspend(struct copy *copy);
/* Takes the payload of a message about `item`. */
bool copy_take(struct nearcast *client, struct follow *follow, struct answer_part item,
               struct answer_part payload);
