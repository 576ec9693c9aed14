/*
 * Keeps an item at the value of an expression that reads several sources. It follows the parts as
 * a client would, and gives the item the bound that follows from theirs.
 */
#pragma once

#include "combiner/shares.h"
#include "core/clients/subscriber.h"
#include "core/state/item.h"

/* What the combinations of one node share. */
struct combinations {
	struct membership *membership; /* has the parts that are themselves combined */
	struct owners owners;          /* each is the membership that has the owner's items */
	struct subscriber subscriber;
	struct heap timers;
	struct sample_room samples;
	size_t queued_news;
	/* Called after one of the result's combinations has been computed. It must not free any. */
	void (*computed)(struct item *result);
};

/* The tightest tolerances that the item's followers ask for. UNBOUNDED stands for none. */
struct combination_need {
	fixed radius;
	fixed percent;
};

/* Takes each result of a combination, in place of an item. */
struct combination_sink {
	void (*take)(struct combination_sink *sink, struct formula *root);
	/* While this holds, the parts' news waits. */
	bool (*is_busy)(struct combination_sink *sink);
	/* Begins or ends a run of results of which only the last may be shown. */
	void (*set_instant)(struct combination_sink *sink, bool begins);
	nanos deadline; /* at which it wants a result even without news, or NEVER */
};

struct combination;

/*
 * When a fusion or a definition gives up on a doubted part: just before the part's readers would
 * get NaN.
 */
static inline nanos give_up_time(const struct node *node, nanos doubted_since)
{
	return doubted_since == NEVER ? NEVER : doubted_since + node->stale_after / 8 * 7;
}

void combinations_init(struct combinations *all, struct membership *membership,
                       const struct owners *owners);
/* Each combination must have been freed. */
void combinations_clear(struct combinations *all);
nanos combinations_deadline(const struct combinations *all);
void combinations_run_timers(struct combinations *all);

/*
 * The combination takes over the split, and starts with the radii that the parts ask for. Nothing
 * else may set the result's reading and bound.
 */
struct combination *combination_new(struct combinations *all, struct item *result,
                                    struct split *split, GError **error);
struct combination *combination_new_for_sink(struct combinations *all,
                                             struct combination_sink *sink, struct split *split,
                                             GError **error);
void combination_free(struct combination *combination);

void combination_set_need(struct combination *combination, struct combination_need need);
/*
 * Call before a new reader sees the result. If that has yet to reflect what the node knows, such as
 * a publish or a lost link, it is in doubt until it does.
 */
void combination_doubt_if_behind(struct combination *combination);
const struct split *combination_split(const struct combination *combination);
/* The need as a radius, with any percentage taken of the present value. */
double combination_radius(const struct combination *combination);
/* See shares_preview(). */
void combination_preview(struct combination *combination, double radius, fixed *radii);

/* A candidate follows its parts, but leaves the result alone until it is promoted. */
void combination_make_candidate(struct combination *combination);
/* Whether the combination's bound meets the need. */
bool combination_is_ready(const struct combination *combination);
void combination_promote(struct combination *combination);
