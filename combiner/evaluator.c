#include "combiner/evaluator.h"

#include "query/query.h"

#include <stdlib.h>

/* An operand, as an item that is named by its index. */
struct input {
	struct query_input *handle;
	struct value value;
};

struct evaluator {
	struct formula *formula;
	struct queries *queries;
	char *text;
	struct query *query; /* NULL until every part has had a reading */
	struct value result;
	bool is_refilling; /* after a loss of samples */
	struct input inputs[];
};

static void *follow(void *context, struct span name, struct query_input *handle,
                    G_GNUC_UNUSED GError **error)
{
	struct input *input = &((struct evaluator *)context)->inputs[strtoul(name.bytes, NULL, 10)];

	input->handle = handle;
	return input;
}

static void read_input(const void *input, struct value *value)
{
	*value = ((const struct input *)input)->value;
}

static void take_result(void *context, G_GNUC_UNUSED void *owner, const struct value *value)
{
	((struct evaluator *)context)->result = *value;
}

static struct expression *over_inputs(const struct expression *call, unsigned *inputs)
{
	struct expression *copy = expression_copy_root(call);

	for (unsigned i = 0; i < call->operands->len; i++) {
		if (!evaluator_reads_operands(call)) {
			expression_append(copy, over_inputs(expression_operand(call, i), inputs));
			continue;
		}
		expression_append(copy, expression_new(OPERATION_ITEM, NULL));
		expression_operand(copy, i)->text = g_strdup_printf("%u", (*inputs)++);
	}
	return copy;
}

struct evaluator *evaluator_new(struct formula *formula, struct sample_room *room, GError **error)
{
	unsigned count = 0;
	g_autoptr(expression_tree) call = over_inputs(formula->expression, &count);
	struct evaluator *evaluator = g_malloc0(sizeof(*evaluator) + count * sizeof(struct input));

	evaluator->formula = formula;
	evaluator->text = expression_spell(call);
	evaluator->queries = queries_new(&(struct query_host){.context = evaluator,
	                                                      .follow = follow,
	                                                      .read = read_input,
	                                                      .result = take_result,
	                                                      .samples = room});
	struct query *trial =
		queries_add(evaluator->queries, span_of(evaluator->text), NULL, 0, error);

	if (trial)
		queries_remove(evaluator->queries, trial);
	else
		g_clear_pointer(&evaluator, evaluator_free);
	return evaluator;
}

void evaluator_free(struct evaluator *evaluator)
{
	queries_free(evaluator->queries);
	g_free(evaluator->text);
	g_free(evaluator);
}

/* As at a source, the function starts from the present values, which do not count as samples. */
static void start(struct evaluator *evaluator, nanos now)
{
	for (unsigned i = 0; i < evaluator->formula->operands->len; i++)
		decimal_write(&formula_operand(evaluator->formula, i)->value,
		              &evaluator->inputs[i].value);
	evaluator->query =
		queries_add(evaluator->queries, span_of(evaluator->text), NULL, now, NULL);
}

static void take_operands(struct evaluator *evaluator, nanos now)
{
	struct formula *formula = evaluator->formula;

	queries_begin_instant(evaluator->queries);
	for (unsigned i = 0; i < formula->operands->len; i++) {
		const struct formula *operand = formula_operand(formula, i);
		struct input *input = &evaluator->inputs[i];

		decimal_write(&operand->value, &input->value);
		queries_change(evaluator->queries,
		               &(struct item_change){.input = input->handle,
		                                     .after = &input->value,
		                                     .is_sample = operand->has_sample &&
		                                                  !formula->has_lost_samples,
		                                     .follows_gap = operand->has_lost_samples},
		               now);
	}
	queries_end_instant(evaluator->queries);
}

void evaluator_compute(struct evaluator *evaluator, nanos now)
{
	struct formula *formula = evaluator->formula;

	if (evaluator->query)
		take_operands(evaluator, now);
	else if (!formula->is_awaited)
		start(evaluator, now);
	else
		evaluator->result = value_nan;
	/* A window above this one misses samples for as long as this one is NaN for its loss. */
	formula->has_lost_samples |= evaluator->is_refilling;
	evaluator->is_refilling = formula->has_lost_samples && !value_is_number(&evaluator->result);
	decimal_read(&formula->value, &evaluator->result);
}

nanos evaluator_deadline(const struct evaluator *evaluator)
{
	return queries_deadline(evaluator->queries);
}
