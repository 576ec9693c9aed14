/* Describes a split to the optimiser, and applies the optimiser's plan to a split. */
#pragma once

#include "combiner/split.h"
#include "core/state/membership.h"
#include "query/optimiser/query_plan.h"

struct basis_part {
	const struct membership *owner;
	char *name;
	fixed radius; /* when the basis was made */
	struct plan_part_message news;
	double gain; /* how much the result changes with it */
};

/* What a plan is made from. */
struct plan_basis {
	GArray *parts;     /* of struct basis_part */
	GHashTable *users; /* by a part's name, how many of the node's bases have it */
	uint64_t key;      /* of the expression, or 0 if it is just the sum of its parts */
	double sum_gain;
	bool is_firm; /* enough updates have been seen to tell the busy parts from the quiet */
};

/*
 * Whether the optimiser's model fits, as it does for arithmetic. A window must stay where its
 * history is, and the radii of an alert's parts follow from its threshold and not from a plan.
 */
bool split_can_be_planned(const struct split *split);

/* All of a node's bases borrow one table of `users`, whose keys are strings that it frees. */
void basis_init(struct plan_basis *basis, GHashTable *users);
void basis_clear(struct plan_basis *basis);
/*
 * Fails, and changes nothing, unless the split has a value, and a part that has been worth a
 * radius. Parts that must send every change do not fit the optimiser's model.
 */
bool basis_update(struct plan_basis *basis, const struct split *split);
/* Notes where each part starts now, and who else needs it. Fails if a source is out of touch. */
bool basis_look_around(struct plan_basis *basis);
bool basis_has_source(const struct plan_basis *basis, node_id node);

static inline struct basis_part *basis_part_at(const struct plan_basis *basis, unsigned index)
{
	return &g_array_index(basis->parts, struct basis_part, index);
}

/* The delay of one link that would cost as much as all of a plan's `inputs`. */
double basis_delay_of_inputs(const struct plan_basis *basis, const GArray *inputs);

/*
 * Puts a part of the planner's overlay in place of each group that the plan delegates, and gives
 * all the parts prices and first radii. Returns false if the plan does not fit the split.
 */
bool split_follow_plan(struct split *split, struct span expression, const struct plan_basis *basis,
                       const GArray *inputs, struct membership *planner, double radius);

/* The two splits must be equal, by split_equals(). */
void split_copy_prices(const struct split *to, const struct split *from);

bool split_has_delegate(const struct split *split);
bool split_doubts_delegate(const struct split *split);

/* The node that combines the whole split, or 0 if this node has a share of the work. */
node_id split_sole_delegate(const struct split *split);
