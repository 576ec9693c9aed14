/*
 * The forwarding policy: the places where a published algorithm departs from what nearcast does by
 * default. A hook that is NULL changes nothing, so the default policy is all zeros.
 * core/experiments/ has the algorithms, one to a file.
 */
#pragma once

#include "core/state/tagger.h"

struct feed;
struct node;

/* For an algorithm that owes a dependent particular past messages, and not just the latest. */
struct spool {
	/* Keeps what the feed is owed, if that must wait. Returns whether anything is kept. */
	bool (*take)(struct feed *feed);
	/* Sends the oldest message, and queues the feed again. Returns whether a value went. */
	bool (*send)(struct feed *feed);
	void (*discard)(struct feed *feed);
};

struct policy {
	/* Takes the place of the rule for when a dependent needs the node's value. */
	bool (*needs_value)(const struct feed *feed);
	/* Takes the place of the order by worth, and so of holding back. The lowest goes first. */
	nanos (*rank)(const struct feed *feed);
	const struct spool *spool;
	const struct tagger *tagger;
	/* Called after the node has sent what it can. */
	void (*shed)(struct node *node);
	bool ignores_overload;
	bool without_top_ups;
	bool hurries_requests; /* a repository sends them even if the link has no room */
};
