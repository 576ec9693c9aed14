/* Which sources an expression reads. */
#pragma once

#include "query/expression.h"

/* An owner is any address that stands for one source. */
struct owners {
	void *context;
	void *(*of_item)(void *context, struct span name);
	/* Adds the owner of every item that the pattern could match, once each and at least one. */
	void (*of_pattern)(void *context, struct span pattern, GPtrArray *owners);
};

/* What an expression reads. A constant has no owner. */
struct ownership {
	void *owner;
	bool is_mixed; /* it reads several sources, and `owner` is NULL */
};

struct ownership expression_ownership(const struct expression *expression,
                                      const struct owners *owners);

/* Refuses a tuple, whose parts can be of one instant only at the source that has them all. */
bool expression_can_be_combined(const struct expression *expression, struct span text,
                                GError **error);

/* The owners for an aggregate of a pattern, in an array that the caller frees. */
GPtrArray *aggregate_owners(const struct expression *aggregate, const struct owners *owners);

static inline bool expression_has_pattern(const struct expression *expression)
{
	return expression->text && operation_aggregates(expression->operation);
}

static inline bool expression_has_history(const struct expression *expression)
{
	return expression->window.length || expression->operation == OPERATION_CHANGE ||
	       expression->operation == OPERATION_HYSTERESIS;
}

/* See combiner/evaluator.h. */
static inline bool expression_needs_evaluator(const struct expression *expression)
{
	return expression_has_history(expression) || operation_fuses(expression->operation) ||
	       operation_is_fusion_metric(expression->operation) ||
	       expression->operation == OPERATION_ESTIMATE;
}
