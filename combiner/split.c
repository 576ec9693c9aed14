#include "combiner/split.h"

#include "combiner/evaluator.h"
#include "combiner/overlap.h"
#include "combiner/regroup.h"
#include "core/value/sample_stream.h"
#include "query/query.h"
#include "query/scanner.h"

struct splitter {
	struct split_rules rules;
	struct split *split;
	GHashTable *parts; /* by owner and name */
	struct overlap *overlap;
	const char *overlap_place;
};

/* Where in the expression a formula stands. */
struct position {
	bool is_sampled;
	bool is_optional;
};

static guint part_hash(gconstpointer part)
{
	return g_str_hash(((const struct part *)part)->name);
}

static gboolean part_equal(gconstpointer first, gconstpointer second)
{
	const struct part *a = first;
	const struct part *b = second;

	return a->owner == b->owner && g_str_equal(a->name, b->name);
}

static void part_free(void *data)
{
	struct part *part = data;

	decimal_clear(&part->value);
	g_free(part->name);
	g_free(part);
}

static void formula_free(void *data)
{
	struct formula *formula = data;

	g_clear_pointer(&formula->evaluator, evaluator_free);
	g_ptr_array_unref(formula->operands);
	decimal_clear(&formula->value);
	g_free(formula);
}

static struct formula *formula_new(const struct expression *expression, struct position position)
{
	struct formula *formula = g_new(struct formula, 1);

	*formula = (struct formula){.expression = expression,
	                            .operands = g_ptr_array_new_with_free_func(formula_free),
	                            .is_optional = position.is_optional};
	return formula;
}

static char *name_of(const struct expression *expression, bool is_sampled)
{
	if (expression->operation == OPERATION_ITEM && !is_sampled)
		return g_strdup(expression->text);
	g_autofree char *spelled = expression_spell(expression);
	/* Parsing the text again flattens its sums, so that equal parts are one item. */
	g_autofree char *canonical = expression_canonical(span_of(spelled), NULL);

	return g_strconcat(canonical ? canonical : spelled, is_sampled ? STREAM_SUFFIX : "", NULL);
}

static struct part *obtain_part(struct splitter *splitter, const struct expression *expression,
                                void *owner, bool is_sampled)
{
	struct part wanted = {name_of(expression, is_sampled),
	                      owner,
	                      is_sampled,
	                      .price = 1,
	                      .value.is_nan = true,
	                      .radii[RADIUS_VOUCHED] = UNBOUNDED};
	struct part *part = g_hash_table_lookup(splitter->parts, &wanted);

	if (part) {
		g_free(wanted.name);
		return part;
	}
	part = g_memdup2(&wanted, sizeof(wanted));
	g_hash_table_add(splitter->parts, part);
	g_ptr_array_add(splitter->split->parts, part);
	if (is_sampled && overlap_add(splitter->overlap, part, expression))
		splitter->overlap_place = expression->place;
	return part;
}

static struct formula *leaf_new(struct splitter *splitter, const struct expression *expression,
                                void *owner, struct position position)
{
	struct formula *leaf = formula_new(expression, position);

	/* Only a source can stream samples. */
	splitter->split->miscounts_samples |= position.is_sampled && !owner;
	leaf->part = obtain_part(splitter, expression, owner, position.is_sampled && owner);
	return leaf;
}

static void add_matches(struct splitter *splitter, struct formula *formula,
                        struct position position)
{
	const struct expression *aggregate = formula->expression;
	g_autoptr(GPtrArray) owners = aggregate_owners(aggregate, splitter->rules.owners);
	struct expression count = *aggregate;

	count.operation = OPERATION_COUNT;
	for (unsigned i = 0; i < owners->len; i++) {
		g_ptr_array_add(formula->operands,
		                leaf_new(splitter, aggregate, owners->pdata[i], position));
		if (aggregate->operation == OPERATION_COUNT)
			continue;
		struct formula *leaf = formula_new(aggregate, position);

		leaf->part = obtain_part(splitter, &count, owners->pdata[i], false);
		leaf->part->is_count = true;
		g_ptr_array_add(formula->operands, leaf);
	}
}

static struct formula *cut(struct splitter *splitter, const struct expression *expression,
                           struct position position);

/* A fusion's inputs lie within its sensors. */
static void add_inputs(struct splitter *splitter, struct formula *formula,
                       const struct expression *call, struct position position)
{
	position.is_sampled |= expression_has_history(call);
	position.is_optional |= call->operation == OPERATION_SENSOR;
	for (unsigned i = 0; i < call->operands->len; i++) {
		const struct expression *operand = expression_operand(call, i);

		if (!evaluator_reads_operands(call)) {
			add_inputs(splitter, formula, operand, position);
			continue;
		}
		struct formula *input = cut(splitter, operand, position);

		input->is_reading = call->operation == OPERATION_SENSOR && i == SENSOR_READING;
		g_ptr_array_add(formula->operands, input);
	}
}

static struct formula *cut(struct splitter *splitter, const struct expression *expression,
                           struct position position)
{
	/* -A would be one more item at the source, where others may already follow A. */
	if (expression->operation != OPERATION_NEGATE &&
	    expression_is_part(expression, &splitter->rules))
		return leaf_new(splitter, expression,
		                expression_ownership(expression, splitter->rules.owners).owner,
		                position);
	struct formula *formula = formula_new(expression, position);

	if (expression->operation == OPERATION_NUMBER) {
		decimal_parse(&formula->value, span_of(expression->text));
	} else if (expression_has_pattern(expression)) {
		add_matches(splitter, formula, position);
	} else if (expression_needs_evaluator(expression)) {
		add_inputs(splitter, formula, expression, position);
	} else {
		for (unsigned i = 0; i < expression->operands->len; i++)
			g_ptr_array_add(formula->operands,
			                cut(splitter, expression_operand(expression, i), position));
	}
	return formula;
}

/* `overlap` gets the place of a part that samples an item which another does too, or NULL. */
static struct split *cut_all(const struct expression *tree, const struct owners *owners,
                             struct position root, bool keeps_items_apart, const char **overlap)
{
	g_autoptr(GHashTable) parts = g_hash_table_new(part_hash, part_equal);
	struct split *split = g_new0(struct split, 1);
	struct splitter splitter = {{owners, !expression_has_history(tree), keeps_items_apart},
	                            split,
	                            parts,
	                            overlap_new(),
	                            NULL};

	split->tree = expression_regroup(tree, &splitter.rules);
	split->parts = g_ptr_array_new_with_free_func(part_free);
	split->root = cut(&splitter, split->tree, root);
	overlap_free(splitter.overlap);
	*overlap = splitter.overlap_place;
	return split;
}

static size_t size_of(const struct formula *formula)
{
	size_t size = 1;

	for (unsigned i = 0; i < formula->operands->len; i++)
		size += size_of(formula_operand(formula, i));
	return size;
}

static bool has_siblings(const struct split *split)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < split->parts->len; i++) {
		const struct part *part = split_part(split, i);

		if (part->owner && !g_hash_table_add(owners, part->owner))
			return true;
	}
	return false;
}

static bool check_parts(const struct split *split, struct span text, GError **error)
{
	if (split->parts->len > SPLIT_MAX_PARTS)
		return error_set(error, "%s has %u parts at its sources, and the limit is %d",
		                 quote_span(text).text, split->parts->len, SPLIT_MAX_PARTS);
	for (unsigned i = 0; i < split->parts->len; i++)
		if (!name_check(span_of(split_part(split, i)->name), error))
			return false;
	return true;
}

static struct split *split_at(struct span expression, const struct owners *owners,
                              struct position root, GError **error)
{
	g_autoptr(expression_tree) tree = expression_parse(expression, error);

	if (!tree || !expression_can_be_combined(tree, expression, error))
		return NULL;
	const char *overlap;
	g_autoptr(split_type) split = cut_all(tree, owners, root, false, &overlap);

	if (overlap) {
		split_free(split);
		split = cut_all(tree, owners, root, true, &overlap);
	}
	split->miscounts_samples |= overlap != NULL;
	if (overlap && expression_has_history(tree)) {
		error_set(error, "a window over several sources would sample an item twice, as "
		                 "this reads one that another pattern, window or name in it does");
		error_point_at(error, expression, overlap);
		return NULL;
	}
	if (!check_parts(split, expression, error))
		return NULL;
	split->size = size_of(split->root);
	split->has_siblings = has_siblings(split);
	return g_steal_pointer(&split);
}

struct split *split_new(struct span expression, const struct owners *owners, GError **error)
{
	return split_at(expression, owners, (struct position){0}, error);
}

struct split *split_new_sampled(struct span expression, const struct owners *owners, GError **error)
{
	return split_at(expression, owners, (struct position){.is_sampled = true}, error);
}

void split_free(struct split *split)
{
	formula_free(split->root);
	g_ptr_array_unref(split->parts);
	expression_free(split->tree);
	g_free(split);
}

struct part *split_add_delegated(struct split *split, struct formula *sum, const char *name,
                                 void *owner)
{
	struct formula *leaf =
		formula_new(sum ? sum->expression : split->tree, (struct position){0});

	leaf->part = g_new(struct part, 1);
	*leaf->part = (struct part){g_strdup(name), owner, .is_delegated = true,
	                            .value.is_nan = true, .radii[RADIUS_VOUCHED] = UNBOUNDED};
	g_ptr_array_add(split->parts, leaf->part);
	if (sum) {
		g_ptr_array_add(sum->operands, leaf);
	} else {
		formula_free(split->root);
		split->root = leaf;
	}
	return leaf->part;
}

static bool formula_reads(const struct formula *formula, const struct part *part)
{
	for (unsigned i = 0; i < formula->operands->len; i++)
		if (formula_reads(formula_operand(formula, i), part))
			return true;
	return formula->part == part;
}

void split_drop_unused_parts(struct split *split)
{
	for (unsigned i = split->parts->len; i-- > 0;)
		if (!formula_reads(split->root, split_part(split, i)))
			g_ptr_array_remove_index(split->parts, i);
}

bool split_equals(const struct split *a, const struct split *b)
{
	bool is_equal = a->parts->len == b->parts->len;

	for (unsigned i = 0; is_equal && i < a->parts->len; i++)
		is_equal = part_equal(split_part(a, i), split_part(b, i));
	return is_equal;
}
