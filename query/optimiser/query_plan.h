/*
 * Where the parts of an expression over several sources are combined, and what that costs.
 *
 * A part is taken for a random walk. If its variance grows by v a second, a copy within r of it
 * needs v/r² updates a second, and so keeps d·v/r² in transit on a link of delay d. The total of
 * that over all links is the plan's *network usage*. The links' radii must add up to the reader's,
 * and the usage is least when each gets a share in proportion to its *cost*, ∛(d·v). It then comes
 * to (total cost)³/radius², so the best plan is the one whose costs add up to least.
 */
#pragma once

#include "query/optimiser/hierarchy.h"

enum { PLAN_MAX_PARTS = 64 };

/* Nodes add this many seconds to each delay, as a message has a cost even between neighbours. */
#define LEAST_PLANNED_DELAY 0.0005

/* Bit i stands for part i. */
typedef uint64_t part_set;

struct plan_part {
	member_id source;
	double variance; /* its growth in a second, in the result's units */
};

/* A result that a node is combining already. */
struct advertisement {
	part_set parts;
	member_id node;
	double cost;   /* of all the links that lead to it */
	double radius; /* that those links share */
};

struct plan_request {
	member_id reader;
	double radius;
	const struct plan_part *parts;
	unsigned part_count;
	const struct advertisement *advertisements;
	unsigned advertisement_count;
	/* For each part, the share of its traffic to the reader that others cause; or NULL. */
	const double *shared;
	bool reader_is_source;   /* of any items, not only of these parts */
	bool reader_is_delegate; /* it feeds the result to others */
	/* For experiments: as in the paper, each node is taken to be where its coordinator is. */
	bool is_as_published;

	void *context;
	/* Whether these parts make a value of their own, as terms of a sum do. NULL allows all. */
	bool (*may_group)(void *context, part_set parts);
	/* Whether one node can send a result to another. NULL allows all. */
	bool (*may_feed)(void *context, member_id provider, member_id dependent);
};

/* A part at its source, or a result at the node that combines it. */
struct plan_step {
	part_set parts;
	member_id node;
	const struct advertisement *reused; /* or NULL; no other step is within a reused one */
	const struct cluster *cluster;      /* in which it is yet to be placed; NULL once it is */
};

/*
 * Any two steps are disjoint, or one is within the other. Each is sent to the smallest step that
 * it is within, or else to the reader.
 */
struct query_plan {
	const struct hierarchy *hierarchy;
	const struct plan_request *request;
	struct plan_step steps[2 * PLAN_MAX_PARTS];
	unsigned step_count;
	uint64_t considered; /* partial plans that were compared to find it */
};

static inline bool parts_are_within(part_set parts, part_set whole)
{
	return (parts & ~whole) == 0;
}

static inline unsigned parts_count(part_set parts)
{
	return (unsigned)__builtin_popcountll(parts);
}

static inline part_set first_parts(unsigned count)
{
	return count ? UINT64_MAX >> (PLAN_MAX_PARTS - count) : 0;
}

static inline part_set request_all_parts(const struct plan_request *request)
{
	return first_parts(request->part_count);
}

double request_variance(const struct plan_request *request, part_set parts);
/* The delay of one link on which these parts, combined, would have that cost. */
double request_delay_of_cost(const struct plan_request *request, part_set parts, double cost);

/*
 * Whether the reader may pass the result on to others when `node` combines the whole of it. A
 * reader that is a source passes on only what it combines itself. Other readers also pass on what
 * one of the parts' sources combines. So no result can come to depend on itself.
 */
bool request_may_relay(const struct plan_request *request, member_id node);

/*
 * Makes the plan in which the reader combines all the parts. It borrows the hierarchy and request.
 */
void query_plan_init(struct query_plan *plan, const struct hierarchy *hierarchy,
                     const struct plan_request *request);

/*
 * Adds the step in place of any with the same parts. A reused step also replaces those within it.
 */
void query_plan_put(struct query_plan *plan, struct plan_step step);
/* The step that this step is sent to, or NULL for the reader. */
const struct plan_step *query_plan_consumer(const struct query_plan *plan,
                                            const struct plan_step *step);
member_id query_plan_destination(const struct query_plan *plan, const struct plan_step *step);

/* Whether later plans may draw the result from the reader. */
bool query_plan_offers_result(const struct query_plan *plan);

/* The cost of the link from the step to its destination. */
double query_plan_link_cost(const struct query_plan *plan, const struct plan_step *step);
/* The cost of all the links that carry nothing but these parts. */
double query_plan_cost(const struct query_plan *plan, part_set parts);
/* The network usage, in updates in transit, if nothing is shared with other queries. */
double query_plan_usage(const struct query_plan *plan);
