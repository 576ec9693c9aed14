/*
 * A working copy of one item's tree, on which the search tries changes. Its cost is kept up to date
 * through each change.
 */
#pragma once

#include "layout/link_price.h"

/* One placement in the draft. */
struct vertex {
	struct placement *placement;
	struct forecast own;
	unsigned early;        /* an index into early_shares */
	struct traffic others; /* what its member sends of other items */
	double send_cost;
	double lag;
	unsigned spare_links;

	struct vertex *present_parent; /* before any change to the draft */
	struct vertex *parent;
	struct vertex *first_child;
	struct vertex *next_sibling;

	/* The next five fields describe the feed from the vertex's parent. */
	struct traffic feed;
	bool is_needed; /* by its member, or by a descendant */
	double delay;
	struct link_price link_price;
	double fixed_cost; /* of the move and of a new link, whatever the traffic */

	double cost; /* of feeding its children */
};

struct draft {
	const struct layout *layout;
	struct vertex *vertices; /* the source's is first */
	unsigned count;
	double update_price;
	double move_cost;
	double cost; /* in seconds outside tolerance, per second */
};

/* Starts from the item's present tree, in which every provider must be a live member. */
void draft_init(struct draft *draft, const struct layout *layout, struct layout_item *item);
void draft_clear(struct draft *draft);

/* Goes back to the item's present tree. */
void draft_revert(struct draft *draft);

/* Gives each vertex in turn the early share with which the tree costs least. */
void draft_choose_early_shares(struct draft *draft);

/* Local search: tries small changes at random, and keeps those that lower the cost. */
void draft_improve(struct draft *draft, GRand *random, unsigned tries);
