/*
 * Stand-ins for the nodes around a layout. They keep their own account of the assignments, and
 * fail the test at any that closes a cycle, exceeds a degree, or puts a repository above one with a
 * shorter --stale-after.
 */
#pragma once

#include "layout/layout.h"

enum { WORLD_MEMBERS = 256, WORLD_ITEMS = 32 };

struct world_item {
	struct layout_item *handle;
	double value;
};

/* A provider that a holding may draw on until that assignment has settled. */
struct former {
	struct world_member *provider;
	uint64_t until;
};

/* One member's account of one item. */
struct holding {
	bool is_needed;
	struct world_member *provider;
	GArray *formers;
	struct terms terms;
};

struct world_member {
	struct layout_member *handle; /* NULL once it is removed */
	unsigned degree;
	nanos stale_after;
	double x, y; /* a delay is a distance, in milliseconds */
	struct holding holdings[WORLD_ITEMS];
};

struct world {
	struct layout *layout;
	struct work work;
	GRand *random;
	nanos now;
	nanos send_cost;
	nanos stale_after;                          /* of the members that are added from now on */
	double width;                               /* of the square in which members lie */
	struct world_member members[WORLD_MEMBERS]; /* the source is the first */
	unsigned member_count;
	struct world_item items[WORLD_ITEMS];
	unsigned moves;
};

struct world_options {
	struct layout_options layout;
	unsigned source_degree;
	uint32_t seed;
	int64_t work_budget; /* 0 for no limit */
	bool is_loopback;    /* microseconds, in place of the paper's milliseconds */
};

struct world *world_new(struct world_options options);
void world_free(struct world *world);

/* A member that has measured its delays, and is still to be admitted. */
struct world_member *world_add(struct world *world, unsigned degree);
/* Adds and admits a member, or returns NULL if there was no room. */
struct world_member *world_join(struct world *world, unsigned degree);
void world_remove(struct world *world, struct world_member *member);
void world_measure(struct world *world, struct world_member *a, struct world_member *b);

/* INFINITY for none. */
void world_need(struct world *world, struct world_member *member, unsigned item, double tolerance);
/* Moves the item's value a step up or down. */
void world_change(struct world *world, unsigned item, double step);

/*
 * Reports the member's move, if it has one and its new provider has the item; else returns false.
 */
bool world_settle(struct world *world, struct world_member *member, unsigned item);
void world_advance(struct world *world, nanos duration);
/* Settles every move and runs the timers, until the layout has nothing more to do. */
void world_calm(struct world *world);

/* The hops by which the item reaches the member through live providers, or -1 if it does not. */
int world_depth(const struct world *world, const struct world_member *member, unsigned item);
/* How many live members may draw on the provider, for any item. */
unsigned world_dependents(const struct world *world, const struct world_member *provider);
