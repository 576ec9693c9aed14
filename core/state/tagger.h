/*
 * Every place where source-based tagging (core/experiments/source_tagging.c) takes part in a node's
 * work. It keeps its records in the `tagging_state` of items and dependents. A tag travels in
 * struct update, and is in struct item while that update is being spread.
 */
#pragma once

#include "core/protocol/message.h"

struct dependent;
struct item;

/* A repository's dealings with the provider of one item. */
struct supply_status {
	uint64_t first_request; /* changes with the provider */
	uint64_t request;
	fixed asked;
	bool is_confirmed;
};

/* No hook is NULL. */
struct tagger {
	/* At the source: the tag for the new value of an item that has a tagging_state. */
	fixed (*tag)(struct item *item);
	void (*take_resync)(struct dependent *dependent, struct item *item,
	                    const struct resync *resync);
	/* Frees the tagging_state of a dependent that has one. */
	void (*forget_dependent)(struct dependent *dependent);
	/* News of the item was lost when a link broke. */
	void (*news_lost)(struct item *item);

	/* At a repository: it is about to ask for the item at this radius, or UNBOUNDED to stop. */
	void (*asking)(struct item *item, fixed radius);
	/* The repository has adopted its provider's news, which may be a value with no tag. */
	void (*adopted)(struct item *item, const struct supply_status *supply, bool is_untagged);
};
