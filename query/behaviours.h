/* The kinds of term. Each has a file of its own. */
#pragma once

#include "query/graph.h"

extern const struct behaviour item_behaviour;
extern const struct behaviour arithmetic_behaviour;
extern const struct behaviour comparison_behaviour;
extern const struct behaviour aggregate_behaviour;
extern const struct behaviour pattern_behaviour;
extern const struct behaviour window_behaviour;
extern const struct behaviour time_window_behaviour;
extern const struct behaviour change_behaviour;
extern const struct behaviour estimate_behaviour;
extern const struct behaviour hysteresis_behaviour;
extern const struct behaviour age_behaviour;
extern const struct behaviour sensor_behaviour;
extern const struct behaviour fusion_behaviour;
extern const struct behaviour fusion_metric_behaviour;
extern const struct behaviour tuple_behaviour;
extern const struct behaviour stream_behaviour;
extern const struct behaviour definition_behaviour;

const struct behaviour *behaviour_of(const struct expression *expression);

/* Call definition_check() before the definition's term is made, and definition_add() after. */
bool definition_check(const struct graph *graph, struct span name, GError **error);
bool definition_add(struct graph *graph, struct span name, struct span expression,
                    struct term *term, GError **error);

/* What a definition's name stands for, or else the term itself. */
const struct term *term_behind_names(const struct term *term);
/* Whether the term is detached (query/relay.h), or is a definition of a term that is. */
bool term_is_relayed(const struct term *term);

struct tuple_state {
	struct value value; /* the term's result */
	long changes;
};

void stream_report(const struct term *stream, const struct query *query, bool is_sample);

/* Lists the histories in an expression that has just been defined. */
void histories_add_definition(struct graph *graph, const char *name,
                              const struct expression *expression);

/* A named item's change can be skipped if only alerts read it, and none of them would flip. */
static inline bool input_needs(const struct term *item, const struct item_change *change)
{
	return item && (!LIST_EMPTY(&item->readers) || !LIST_EMPTY(&item->queries) ||
	                change->name.length == 0 || !value_is_measurable(change->after) ||
	                !interval_contains(item->flip_free, interval_possible(change->after, 0)));
}

void input_take(struct term *item, const struct item_change *change);
/* Brings an item's term up to date after skipped changes. Call it before adding a reader. */
void input_catch_up(struct term *item);
/* After input_keep_digits(), input_digits() gives the item's value as it was published. */
void input_keep_digits(struct term *item);
const struct value *input_digits(const struct term *item);
/* When the item was last published, or NEVER. */
nanos input_published_at(const struct term *item);

/* Call this when a term that is compared with constants has a new value. */
void thresholds_begin_crossing(struct term *subject, bool was_nan);
/* Updates the comparisons that flip, while work remains. Returns true once all are done. */
bool thresholds_cross(struct term *subject);

/*
 * Adds the existing matches to the aggregate, while work remains. Returns true once that has ended.
 */
bool pattern_gather(struct term *term);
/* Fails if the aggregate has had to leave out a match. */
bool pattern_check(const struct term *term, GError **error);
/* Gives the change to each aggregate whose pattern matches. */
void patterns_take(struct graph *graph, struct pattern_matches matches,
                   const struct item_change *change);

/* Charges the turn for the samples that were dropped since the graph held `held_before`. */
void window_charge_for_drops(struct graph *graph, size_t held_before);
