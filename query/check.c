/* Checks calls from their text alone, so that a repository refuses what the source would. */
#include "query/parser.h"

#include "query/decimal.h"

static bool reads_an_item(const struct expression *expression)
{
	for (unsigned i = 0; i < expression->operands->len; i++)
		if (reads_an_item(expression_operand(expression, i)))
			return true;
	return expression->text && expression->operation != OPERATION_NUMBER;
}

/* How many combinations of sensors have to be compared. */
static double count_combinations(const struct expression *fusion)
{
	unsigned sensors = fusion->operands->len;
	bool has_variance = false;
	double combinations = 1;

	for (unsigned i = 0; i < sensors; i++)
		has_variance |= expression_operand(fusion, i)->operands->len > SENSOR_VARIANCE;
	if (!has_variance || !fusion->goal.target || fusion->operation == OPERATION_FUSE_MIN)
		return 1;
	for (unsigned i = 0; i < MIN(fusion->goal.keep, sensors); i++)
		combinations = combinations * (sensors - i) / (i + 1);
	return combinations;
}

static bool check_fusion(struct parser *parser, const struct expression *call)
{
	if (call->operands->len > FUSION_MAX_SENSORS)
		return parser_fail(parser, call->place, "it has %u sensors, and the limit is %d",
		                   call->operands->len, FUSION_MAX_SENSORS);
	if (call->goal.confidence && !call->goal.target)
		return parser_fail(parser, call->place, "a confidence needs a target to be met");
	if (count_combinations(call) > FUSION_MAX_COMBINATIONS)
		return parser_fail(parser, call->place,
		                   "its sensors make more than the limit of %d combinations; use "
		                   "fewer, or plain scores, or fuse_min",
		                   FUSION_MAX_COMBINATIONS);
	return true;
}

/* Gives NaN for anything but a number with signs before it. */
static void read_literal(const struct expression *expression, struct decimal *number)
{
	if (expression->operation == OPERATION_NEGATE) {
		read_literal(expression_operand(expression, 0), number);
		decimal_negate(number);
	} else if (expression->operation == OPERATION_NUMBER) {
		decimal_parse(number, span_of(expression->text));
	} else {
		number->is_nan = true;
	}
}

static bool check_thresholds(struct parser *parser, const struct expression *call)
{
	g_auto(decimal_type) low = {0};
	g_auto(decimal_type) high = {0};

	read_literal(expression_operand(call, HYSTERESIS_LOW), &low);
	read_literal(expression_operand(call, HYSTERESIS_HIGH), &high);
	return high.is_nan || decimal_compare(&low, &high) <= 0 ||
	       parser_fail(parser, expression_operand(call, HYSTERESIS_LOW)->place,
	                   "the lower threshold comes first, as in hysteresis(A, 95, 100)");
}

static bool has_shape(const struct expression *call)
{
	const struct notation *notation = &notations[call->operation];
	unsigned count = call->operands->len;

	if (count < notation->fewest || count > notation->most)
		return false;
	const struct expression *first = expression_operand(call, 0);

	if (operation_is_fusion_metric(call->operation))
		return first->operation == OPERATION_ITEM ||
		       (operation_fuses(first->operation) &&
		        (first->goal.target || call->operation == OPERATION_QUALITY));
	if (call->operation == OPERATION_ESTIMATE)
		return call->tolerance;
	return call->window.length ? count == notation->fewest
	                           : !operation_needs_window(call->operation);
}

bool check_call(struct parser *parser, const struct expression *call)
{
	enum operation operation = call->operation;
	const struct notation *notation = &notations[operation];

	if (!has_shape(call))
		return parser_fail(parser, call->place, "%s is written like %s%s", notation->symbol,
		                   notation->symbol, notation->example);
	if (operation_fuses(operation))
		return check_fusion(parser, call);
	const struct expression *last = expression_operand(call, call->operands->len - 1);

	if (operation == OPERATION_HYSTERESIS)
		return check_thresholds(parser, call);
	if (operation == OPERATION_AGE && last->operation != OPERATION_ITEM)
		return parser_fail(
			parser, last->place,
			"age takes one item's name; for several, write max(age(A), age(B))");
	if (operation_weighs_time(operation) && call->window.by_count)
		return parser_fail(parser, call->place,
		                   "%s goes by time, so its window is a duration such as 1h",
		                   notation->symbol);
	if (call->window.length && !reads_an_item(last))
		return parser_fail(parser, last->place,
		                   "this must read an item, or the window would stay empty");
	/* avg(A, 20) is far more often a mistaken window than half of A + 20. */
	if (call->operands->len == 2 && last->operation == OPERATION_NUMBER &&
	    (operation == OPERATION_SUM || operation == OPERATION_AVG ||
	     operation == OPERATION_COUNT))
		return parser_fail(parser, last->place,
		                   "for a window, write \"last %s\" or a duration such as 10m",
		                   last->text);
	return true;
}
