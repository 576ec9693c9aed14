#include "combiner/planned_split.h"

#include "combiner/bound.h"
#include "combiner/shares.h"
#include "common/span_table.h"
#include "core/link/link.h"
#include "core/protocol/delegated.h"
#include "core/state/item.h"
#include "query/query.h"

#include <inttypes.h>
#include <math.h>

/*
 * The least variance, as a share of the busiest part's. A part that has yet to move still needs a
 * place and a price.
 */
#define LEAST_VARIANCE 1e-4
/*
 * A new plan starts with this share of the radius. The rest lets a candidate meet the need although
 * its gains have changed.
 */
#define FIRST_SHARE 0.9

/* A basis is firm once its parts have had this many updates each, on average. */
enum { FIRM_UPDATES = 40 };

/* The sum in a split that has the most parts for terms. The arrays go by the split's parts. */
struct outline {
	struct formula *sum; /* or NULL */
	double sum_gain;
	struct formula *terms[PLAN_MAX_PARTS]; /* the sum's operand that is that part, or NULL */
	part_set term_set;
	double gains[PLAN_MAX_PARTS];
};

static bool is_arithmetic(const struct formula *formula)
{
	enum operation operation = formula_operation(formula);
	enum binding binding = notations[operation].binding;

	if (formula->part)
		return formula->part->owner;
	if (expression_needs_evaluator(formula->expression) || binding <= BINDING_COMPARISON ||
	    operation == OPERATION_MIN || operation == OPERATION_MAX)
		return false;
	for (unsigned i = 0; i < formula->operands->len; i++)
		if (!is_arithmetic(formula_operand(formula, i)))
			return false;
	return true;
}

bool split_can_be_planned(const struct split *split)
{
	return split->parts->len >= 2 && split->parts->len <= PLAN_MAX_PARTS &&
	       is_arithmetic(split->root);
}

static unsigned index_of(const struct split *split, const struct part *part)
{
	unsigned index = 0;

	g_ptr_array_find(split->parts, part, &index);
	return index;
}

/* The part that an operand is, but for its sign; or NULL. */
static const struct part *part_of_term(const struct formula *term)
{
	bool is_negation = !term->part && formula_operation(term) == OPERATION_NEGATE;

	return is_negation ? part_of_term(formula_operand(term, 0)) : term->part;
}

static void consider_sum(struct outline *outline, const struct split *split, struct formula *sum,
                         double gain)
{
	struct formula *terms[PLAN_MAX_PARTS] = {0};
	part_set term_set = 0;

	for (unsigned i = 0; i < sum->operands->len; i++) {
		const struct part *part = part_of_term(formula_operand(sum, i));

		if (part) {
			terms[index_of(split, part)] = formula_operand(sum, i);
			term_set |= (part_set)1 << index_of(split, part);
		}
	}
	if (parts_count(term_set) <= parts_count(outline->term_set))
		return;
	outline->sum = sum;
	outline->sum_gain = gain;
	outline->term_set = term_set;
	memcpy(outline->terms, terms, sizeof(terms));
}

static void visit(struct outline *outline, const struct split *split, struct formula *formula,
                  double gain)
{
	if (formula->part)
		outline->gains[index_of(split, formula->part)] +=
			formula->part->is_count ? 0 : gain;
	else if (formula_operation(formula) == OPERATION_ADD)
		consider_sum(outline, split, formula, gain);
	for (unsigned i = 0; i < formula->operands->len; i++)
		visit(outline, split, formula_operand(formula, i), gain * operand_gain(formula, i));
}

static void outline_init(struct outline *outline, const struct split *split)
{
	*outline = (struct outline){.sum_gain = 1};
	visit(outline, split, split->root, 1);
}

/* Writes the sum of these terms as an expression. Returns NULL if that is too long. */
static char *spell_sum(const struct outline *outline, part_set terms)
{
	g_autoptr(GString) sum = g_string_new(NULL);

	for (; terms; terms &= terms - 1) {
		g_autofree char *term =
			expression_spell(outline->terms[__builtin_ctzll(terms)]->expression);

		g_string_append_printf(sum, "%c(%s)", sum->len ? '+' : '=', term + 1);
	}
	return expression_canonical(span_of(sum->str), NULL);
}

void basis_init(struct plan_basis *basis, GHashTable *users)
{
	*basis = (struct plan_basis){.parts = g_array_new(FALSE, FALSE, sizeof(struct basis_part)),
	                             .users = users};
}

static int users_of(const struct plan_basis *basis, const char *name)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(basis->users, name));
}

static void add_users(struct plan_basis *basis, const char *name, int change)
{
	int users = users_of(basis, name) + change;

	if (users > 0)
		g_hash_table_insert(basis->users, g_strdup(name), GINT_TO_POINTER(users));
	else
		g_hash_table_remove(basis->users, name);
}

static void drop_parts(struct plan_basis *basis)
{
	for (unsigned i = 0; i < basis->parts->len; i++) {
		add_users(basis, basis_part_at(basis, i)->name, -1);
		g_free(basis_part_at(basis, i)->name);
	}
	g_array_set_size(basis->parts, 0);
}

void basis_clear(struct plan_basis *basis)
{
	drop_parts(basis);
	g_array_unref(basis->parts);
}

/* Two expressions that share a key by chance can only make a plan worse. */
static uint64_t key_of(const struct formula *formula)
{
	g_autofree char *text = formula ? expression_spell(formula->expression) : NULL;

	return text ? (uint64_t)span_hash(span_of(text)) + 1 : 0;
}

/* The node of an overlay's source, or 0 while this node is not in touch with it. */
static node_id source_node_of(const struct membership *overlay)
{
	if (overlay->identity == MEMBER_SOURCE)
		return overlay->node->host.id;
	return overlay->source && overlay->is_ready ? overlay->source->trunk->other : 0;
}

/*
 * The share of a part's traffic that others pay for. That is all of it while the node has the part
 * far more exactly for another reason. Otherwise the expressions that use the part pay equal
 * shares. Delegated ones count too, so that all of them take their work back together.
 */
static float shared_traffic(const struct plan_basis *basis, const struct basis_part *part)
{
	const struct item *copy = item_find(part->owner, span_of(part->name));

	if (copy && copy->bound < part->radius / 2)
		return 1;
	return 1 - 1 / (float)users_of(basis, part->name);
}

bool basis_look_around(struct plan_basis *basis)
{
	for (unsigned i = 0; i < basis->parts->len; i++) {
		struct basis_part *part = basis_part_at(basis, i);

		part->news.source = source_node_of(part->owner);
		part->news.shared = shared_traffic(basis, part);
		if (!part->news.source)
			return false;
	}
	return true;
}

bool basis_has_source(const struct plan_basis *basis, node_id node)
{
	for (unsigned i = 0; i < basis->parts->len; i++)
		if (basis_part_at(basis, i)->news.source == node)
			return true;
	return false;
}

static double variance_of(const struct outline *outline, const struct split *split, unsigned index)
{
	return pow(outline->gains[index], 2) * split_part(split, index)->all_squares;
}

bool basis_update(struct plan_basis *basis, const struct split *split)
{
	unsigned count = split->parts->len;
	struct outline outline;
	double most = 0;
	uint64_t updates = 0;
	bool has_radius = false;

	outline_init(&outline, split);
	for (unsigned i = 0; i < count; i++) {
		if (!isfinite(variance_of(&outline, split, i)))
			return false;
		most = fmax(most, variance_of(&outline, split, i));
		updates += split_part(split, i)->all_updates;
		has_radius |= split_part(split, i)->radii[RADIUS_ASKED] > 0;
	}
	if (most == 0 || !has_radius)
		return false;
	drop_parts(basis);
	g_array_set_size(basis->parts, count);
	for (unsigned i = 0; i < count; i++) {
		double variance = fmax(variance_of(&outline, split, i) / most, LEAST_VARIANCE);
		const struct part *part = split_part(split, i);

		add_users(basis, part->name, 1);
		*basis_part_at(basis, i) = (struct basis_part){
			part->owner,
			g_strdup(part->name),
			part->radii[RADIUS_ASKED],
			{.term_key = key_of(outline.terms[i]), .variance = (float)variance},
			outline.gains[i]};
	}
	bool is_just_a_sum = outline.sum == split->root && outline.sum->operands->len == count &&
	                     outline.term_set == first_parts(count);

	basis->key = is_just_a_sum ? 0 : key_of(split->root);
	basis->is_firm = updates / count >= FIRM_UPDATES;
	basis->sum_gain = fmin(outline.sum_gain, G_MAXFLOAT);
	return true;
}

static double basis_variance(const struct plan_basis *basis, part_set parts)
{
	double variance = 0;

	for (; parts; parts &= parts - 1)
		variance += basis_part_at(basis, (unsigned)__builtin_ctzll(parts))->news.variance;
	return variance;
}

static double cost_of(const struct plan_basis *basis, const struct plan_input *input)
{
	return cbrt(input->delay * basis_variance(basis, input->parts));
}

static double total_cost(const struct plan_basis *basis, const GArray *inputs)
{
	double cost = 0;

	for (guint i = 0; i < inputs->len; i++)
		cost += cost_of(basis, &g_array_index(inputs, struct plan_input, i));
	return cost;
}

double basis_delay_of_inputs(const struct plan_basis *basis, const GArray *inputs)
{
	return pow(total_cost(basis, inputs), 3) /
	       basis_variance(basis, first_parts(basis->parts->len));
}

/* Returns the part that takes the place of the input's, or NULL if none can. */
static struct part *delegate(struct split *split, struct span expression,
                             const struct outline *outline, const struct plan_input *input,
                             bool is_whole, struct membership *planner)
{
	if (!is_whole && !parts_are_within(input->parts, outline->term_set))
		return NULL;
	g_autofree char *text = is_whole ? g_strndup(expression.bytes, expression.length)
	                                 : spell_sum(outline, input->parts);
	g_autofree char *name =
		text ? g_strdup_printf("%s" DELEGATED_INFIX "%" PRIu64, text, input->node) : NULL;

	if (!name || !name_check(span_of(name), NULL) || !input->node)
		return NULL;
	for (part_set left = is_whole ? 0 : input->parts; left; left &= left - 1)
		g_ptr_array_remove(outline->sum->operands, outline->terms[__builtin_ctzll(left)]);
	return split_add_delegated(split, is_whole ? NULL : outline->sum, name, planner);
}

static void start_part(struct part *part, double price, double radius)
{
	part->price = price;
	part->radii[RADIUS_ASKED] = part->radii[RADIUS_PLANNED] =
		radius > 0 && radius < LARGEST_MEASURABLE ? (fixed)(radius * (double)FIXED_ONE) : 0;
}

bool split_follow_plan(struct split *split, struct span expression, const struct plan_basis *basis,
                       const GArray *inputs, struct membership *planner, double radius)
{
	double radius_per_cost = FIRST_SHARE * radius / total_cost(basis, inputs);
	struct outline outline;

	if (!split_can_be_planned(split) || split->parts->len != basis->parts->len)
		return false;
	outline_init(&outline, split);
	for (guint i = 0; i < inputs->len; i++) {
		const struct plan_input *input = &g_array_index(inputs, struct plan_input, i);
		unsigned first = (unsigned)__builtin_ctzll(input->parts);
		struct part *part = split_part(split, first);
		double gain = basis_part_at(basis, first)->gain;

		if (parts_count(input->parts) > 1) {
			part = delegate(split, expression, &outline, input, inputs->len == 1,
			                planner);
			gain = inputs->len == 1 ? 1 : basis->sum_gain;
		}
		if (!part)
			return false;
		/* Prices are in milliseconds, so that the usual one of 1 is in keeping. */
		start_part(part, 1000 * input->delay,
		           radius_per_cost * cost_of(basis, input) / gain);
	}
	split_drop_unused_parts(split);
	return true;
}

void split_copy_prices(const struct split *to, const struct split *from)
{
	for (unsigned i = 0; i < to->parts->len; i++)
		split_part(to, i)->price = split_part(from, i)->price;
}

bool split_has_delegate(const struct split *split)
{
	/* Delegated parts come last. */
	return split_part(split, split->parts->len - 1)->is_delegated;
}

bool split_doubts_delegate(const struct split *split)
{
	for (unsigned i = 0; i < split->parts->len; i++)
		if (split_part(split, i)->is_delegated &&
		    split_part(split, i)->radii[RADIUS_VOUCHED] == UNBOUNDED)
			return true;
	return false;
}

node_id split_sole_delegate(const struct split *split)
{
	struct span name = span_of(split->root->part ? split->root->part->name : "");

	return name_take_delegate(&name);
}
