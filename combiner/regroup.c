#include "combiner/regroup.h"

/* The operands of one operation, gathered by owner. */
struct groups {
	const struct split_rules *rules;
	struct expression *whole; /* has an operand of the same operation for each group */
	GHashTable *by_owner;
};

bool expression_is_part(const struct expression *expression, const struct split_rules *rules)
{
	struct ownership ownership = expression_ownership(expression, rules->owners);

	if (ownership.is_mixed)
		return rules->windows_are_parts && expression_has_history(expression);
	/* Only an item's source knows its age. */
	return ownership.owner &&
	       (!rules->keeps_items_apart || expression->text ||
	        expression->operation == OPERATION_AGE || expression_needs_evaluator(expression));
}

static struct expression *copy_of(const struct expression *expression)
{
	struct expression *copy = expression_copy_root(expression);

	for (unsigned i = 0; i < expression->operands->len; i++)
		expression_append(copy, copy_of(expression_operand(expression, i)));
	return copy;
}

static struct expression *number(unsigned value, const char *place)
{
	struct expression *leaf = expression_new(OPERATION_NUMBER, place);

	leaf->text = g_strdup_printf("%u", value);
	return leaf;
}

static struct expression *apply(enum operation operation, struct expression *first,
                                struct expression *second)
{
	struct expression *result = expression_wrap(first, operation);

	expression_append(result, second);
	return result;
}

static struct groups groups_new(enum operation operation, const char *place,
                                const struct split_rules *rules)
{
	return (struct groups){rules, expression_new(operation, place),
	                       g_hash_table_new(NULL, NULL)};
}

static void groups_add(struct groups *groups, struct expression *operand)
{
	struct ownership ownership = expression_ownership(operand, groups->rules->owners);
	struct expression *group =
		ownership.is_mixed ? NULL : g_hash_table_lookup(groups->by_owner, ownership.owner);

	if (group) {
		expression_append(group, operand);
		return;
	}
	group = expression_wrap(operand, groups->whole->operation);
	expression_append(groups->whole, group);
	if (!ownership.is_mixed)
		g_hash_table_insert(groups->by_owner, ownership.owner, group);
}

static struct expression *unwrap_single(struct expression *list)
{
	if (list->operands->len > 1)
		return list;
	struct expression *only = g_ptr_array_steal_index(list->operands, 0);

	expression_free(list);
	return only;
}

/* Returns the whole, which may have a single operand. */
static struct expression *groups_finish(struct groups *groups)
{
	GPtrArray *operands = groups->whole->operands;

	for (unsigned i = 0; i < operands->len; i++)
		operands->pdata[i] = unwrap_single(operands->pdata[i]);
	g_hash_table_unref(groups->by_owner);
	return groups->whole;
}

static bool is_literal(const struct expression *expression)
{
	return expression->operation == OPERATION_NUMBER ||
	       (expression->operation == OPERATION_NEGATE &&
	        is_literal(expression_operand(expression, 0)));
}

static bool is_list(const struct expression *expression)
{
	return !expression->text && !expression->window.length;
}

static void add_terms(struct groups *sum, const struct expression *expression);

/* The expression as a sum, which may have a single term. */
static struct expression *terms_of(const struct expression *expression,
                                   const struct split_rules *rules)
{
	struct groups sum = groups_new(OPERATION_ADD, expression->place, rules);

	add_terms(&sum, expression);
	return groups_finish(&sum);
}

/* A factor of NULL negates. */
static struct expression *scale(const struct expression *factor, struct expression *term)
{
	return factor ? apply(OPERATION_MULTIPLY, copy_of(factor), term)
	              : expression_wrap(term, OPERATION_NEGATE);
}

/*
 * 2*(a+b) adds 2*a and 2*b. Terms that read several sources stay together, or nested factors would
 * multiply the size of the tree. A quotient is rounded, so a division is never spread.
 */
static void add_scaled_terms(struct groups *sum, const struct expression *factor,
                             const struct expression *scaled)
{
	g_autoptr(expression_tree) terms = terms_of(scaled, sum->rules);
	struct expression *mixed = expression_new(OPERATION_ADD, scaled->place);

	for (unsigned i = 0; i < terms->operands->len; i++) {
		struct expression *term = expression_operand(terms, i);

		if (expression_ownership(term, sum->rules->owners).is_mixed)
			expression_append(mixed, term);
		else
			groups_add(sum, scale(factor, term));
	}
	g_free(g_ptr_array_steal(terms->operands, NULL));
	if (mixed->operands->len > 0)
		groups_add(sum, scale(factor, unwrap_single(mixed)));
	else
		expression_free(mixed);
}

static void add_operands(struct groups *sum, const struct expression *list)
{
	for (unsigned i = 0; i < list->operands->len; i++)
		add_terms(sum, expression_operand(list, i));
}

/* Returns false unless the expression is a sum, a negation or a product with a number. */
static bool take_apart(struct groups *sum, const struct expression *expression)
{
	enum operation operation = expression->operation;

	if (is_list(expression) && (operation == OPERATION_ADD || operation == OPERATION_SUM)) {
		add_operands(sum, expression);
		return true;
	}
	if (operation == OPERATION_NEGATE) {
		add_scaled_terms(sum, NULL, expression_operand(expression, 0));
		return true;
	}
	for (unsigned i = 0; operation == OPERATION_MULTIPLY && i < 2; i++)
		if (is_literal(expression_operand(expression, i))) {
			add_scaled_terms(sum, expression_operand(expression, i),
			                 expression_operand(expression, !i));
			return true;
		}
	return false;
}

static void add_terms(struct groups *sum, const struct expression *expression)
{
	if (expression_is_part(expression, sum->rules) || !take_apart(sum, expression))
		groups_add(sum, expression_regroup(expression, sum->rules));
}

static struct expression *regroup_average(const struct expression *list,
                                          const struct split_rules *rules)
{
	struct groups sum = groups_new(OPERATION_ADD, list->place, rules);

	add_operands(&sum, list);
	return apply(OPERATION_DIVIDE, unwrap_single(groups_finish(&sum)),
	             number(list->operands->len, list->place));
}

/* count(a,b) is 2+0*a+0*b, which is NaN if either is. */
static struct expression *regroup_count(const struct expression *list,
                                        const struct split_rules *rules)
{
	struct groups sum = groups_new(OPERATION_ADD, list->place, rules);
	g_autoptr(expression_tree) zero = number(0, list->place);

	groups_add(&sum, number(list->operands->len, list->place));
	for (unsigned i = 0; i < list->operands->len; i++)
		add_scaled_terms(&sum, zero, expression_operand(list, i));
	return unwrap_single(groups_finish(&sum));
}

static struct expression *regroup_comparison(const struct expression *comparison,
                                             const struct split_rules *rules)
{
	struct groups difference = groups_new(OPERATION_ADD, comparison->place, rules);

	add_terms(&difference, expression_operand(comparison, 0));
	add_scaled_terms(&difference, NULL, expression_operand(comparison, 1));
	return apply(comparison->operation, unwrap_single(groups_finish(&difference)),
	             number(0, comparison->place));
}

static struct expression *regroup_list(const struct expression *list,
                                       const struct split_rules *rules)
{
	struct groups groups = groups_new(list->operation, list->place, rules);

	for (unsigned i = 0; i < list->operands->len; i++)
		groups_add(&groups, expression_regroup(expression_operand(list, i), rules));
	return groups_finish(&groups);
}

static struct expression *regroup_operands(const struct expression *expression,
                                           const struct split_rules *rules)
{
	struct expression *copy = expression_copy_root(expression);

	for (unsigned i = 0; i < expression->operands->len; i++)
		expression_append(copy,
		                  expression_regroup(expression_operand(expression, i), rules));
	return copy;
}

struct expression *expression_regroup(const struct expression *expression,
                                      const struct split_rules *rules)
{
	if (expression_is_part(expression, rules))
		return copy_of(expression);
	if (!is_list(expression))
		return regroup_operands(expression, rules);
	switch (expression->operation) {
	case OPERATION_ADD:
	case OPERATION_SUM:
		return unwrap_single(terms_of(expression, rules));
	case OPERATION_AVG:
		return regroup_average(expression, rules);
	case OPERATION_COUNT:
		return regroup_count(expression, rules);
	case OPERATION_MIN:
	case OPERATION_MAX:
	case OPERATION_AND:
	case OPERATION_OR:
		return regroup_list(expression, rules);
	default:
		return notations[expression->operation].binding == BINDING_COMPARISON
		               ? regroup_comparison(expression, rules)
		               : regroup_operands(expression, rules);
	}
}
