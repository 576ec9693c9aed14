#include "query/appraisal.h"

#include "query/expression.h"

/* A fusion may compare thousands of combinations at one update. */
enum { OPERANDS_IN_A_FUSION = 500 };

static bool appraise_pattern(const struct expression *aggregate, const struct scope *scope,
                             struct quota *cost, GError **error)
{
	bool ranks = aggregate->operation == OPERATION_MIN || aggregate->operation == OPERATION_MAX;

	quota_count(cost, RESOURCE_PATTERNS, ranks ? COSTLY_PATTERN : 1);
	return scope_contains(scope, span_of(aggregate->text)) ||
	       scope_refuse("read all that could match", span_of(aggregate->text), error);
}

/* The quality of a defined fusion tells of its inputs, which the token need not name. */
static bool check_metric(const struct expression *metric, const struct scope *scope, GError **error)
{
	const struct expression *fusion = expression_operand(metric, 0);

	return !fusion->text || scope_contains(scope, span_of("*")) ||
	       scope_refuse("read the inputs of", span_of(fusion->text), error);
}

/* A window over time keeps its changes even if it tumbles. */
static void count_window(const struct expression *call, struct quota *cost)
{
	const struct window_size *window = &call->window;
	int64_t seconds = window->length / SECOND + (window->length % SECOND > 0);

	if (!window->tumbles || operation_weighs_time(call->operation))
		quota_count(cost, RESOURCE_SAMPLES,
		            (uint64_t)(window->by_count ? window->length : seconds));
}

static bool appraise(const struct expression *expression, const struct scope *scope,
                     struct quota *cost, GError **error)
{
	enum operation operation = expression->operation;

	quota_count(cost, RESOURCE_OPERANDS, operation_fuses(operation) ? OPERANDS_IN_A_FUSION : 1);
	count_window(expression, cost);
	for (unsigned i = 0; i < expression->operands->len; i++)
		if (!appraise(expression_operand(expression, i), scope, cost, error))
			return false;
	if (operation_is_fusion_metric(operation))
		return check_metric(expression, scope, error);
	if (operation == OPERATION_NUMBER || !expression->text)
		return true;
	if (operation != OPERATION_ITEM)
		return appraise_pattern(expression, scope, cost, error);
	quota_count(cost, RESOURCE_NAMES, 1);
	return scope_allows(scope, span_of(expression->text)) ||
	       scope_refuse("read", span_of(expression->text), error);
}

bool expression_appraise(struct span text, const struct scope *scope, struct quota *cost,
                         GError **error)
{
	g_autoptr(expression_tree) tree = expression_parse(text, error);

	quota_count(cost, RESOURCE_EXPRESSIONS, 1);
	return tree && appraise(tree, scope, cost, error);
}
