#include "combiner/owners.h"

static const struct ownership mixed = {.is_mixed = true};

GPtrArray *aggregate_owners(const struct expression *aggregate, const struct owners *owners)
{
	GPtrArray *found = g_ptr_array_new();

	owners->of_pattern(owners->context, span_of(aggregate->text), found);
	return found;
}

struct ownership expression_ownership(const struct expression *expression,
                                      const struct owners *owners)
{
	struct ownership whole = {0};

	if (expression->operation == OPERATION_ITEM)
		whole.owner = owners->of_item(owners->context, span_of(expression->text));
	if (expression_has_pattern(expression)) {
		g_autoptr(GPtrArray) found = aggregate_owners(expression, owners);

		return found->len > 1 ? mixed : (struct ownership){.owner = found->pdata[0]};
	}
	for (unsigned i = 0; i < expression->operands->len; i++) {
		struct ownership operand =
			expression_ownership(expression_operand(expression, i), owners);

		if (operand.is_mixed ||
		    (operand.owner && whole.owner && operand.owner != whole.owner))
			return mixed;
		if (operand.owner)
			whole = operand;
	}
	return whole;
}

bool expression_can_be_combined(const struct expression *expression, struct span text,
                                GError **error)
{
	return expression->operation != OPERATION_TUPLE ||
	       error_set(error,
	                 "the tuple %s spans sources, which share no instant; all of a tuple "
	                 "must be at one source",
	                 quote_span(text).text);
}
