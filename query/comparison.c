/* Comparisons. Those of one term with constants share an index, so only the ones that flip run. */
#include "common/sorted_list.h"
#include "query/behaviours.h"

/* Each operator is a set of these bits: <= holds if less or if equal. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };

static const uint8_t orders_of[OPERATIONS] = {
	[OPERATION_LESS] = IF_LESS,       [OPERATION_AT_MOST] = IF_LESS | IF_EQUAL,
	[OPERATION_GREATER] = IF_GREATER, [OPERATION_AT_LEAST] = IF_GREATER | IF_EQUAL,
	[OPERATION_EQUAL] = IF_EQUAL,     [OPERATION_UNEQUAL] = IF_LESS | IF_GREATER,
};

/* A place where a comparison flips: just below a constant, or just above it. */
struct threshold {
	struct decimal constant; /* borrowed from its term, and made fixed for speed */
	struct term *comparison;
	uint8_t orders; /* the orders of subject to constant in which it holds */
	bool is_above;
};

struct thresholds {
	struct sorted_list list;
	struct sorted_place place; /* of the subject's value */
	bool flips_all;            /* the subject is NaN or was, so every comparison is visited */
};

/* A comparison with a constant. It has one threshold, or for == and != two. */
struct alert {
	struct term *subject;
	struct threshold threshold;
};

static unsigned order_of(const struct decimal *a, const struct decimal *b)
{
	return 1U << (decimal_compare(a, b) + 1);
}

static void compute(struct term *term, struct decimal *result)
{
	const struct decimal *a = &term_operand(term, 0)->value;
	const struct decimal *b = &term_operand(term, 1)->value;

	decimal_set_integer(result, (orders_of[term->operation] & order_of(a, b)) != 0);
	result->is_nan = a->is_nan || b->is_nan;
}

/* An alert that only queries read is updated at once, instead of being scheduled. */
static inline void update_truth(struct term *term, bool holds, bool is_nan)
{
	static const struct value truths[] = {VALUE_OF_DIGIT(0), VALUE_OF_DIGIT(1)};

	if (is_nan || term->value.is_nan || term->thresholds || !LIST_EMPTY(&term->readers)) {
		term_schedule(term);
	} else if (term->value.word != holds) {
		term->value.word = holds;
		if (term->graph->is_in_instant)
			term_report_after_instant(term);
		else
			term_report(term, &truths[holds]);
	}
}

static inline void flip(const struct threshold *threshold, bool is_nan, unsigned order)
{
	update_truth(threshold->comparison, threshold->orders & order,
	             is_nan || threshold->constant.is_nan);
}

static inline bool lies_below(const struct threshold *threshold, unsigned order)
{
	return order >= (threshold->is_above ? IF_GREATER : IF_EQUAL);
}

static bool is_below_value(const void *element, const void *value)
{
	const struct threshold *threshold = element;

	return lies_below(threshold, order_of(value, &threshold->constant));
}

/* Equal thresholds are in order of address, so that each can be found again. */
static bool is_below_threshold(const void *first, const void *second)
{
	const struct threshold *a = first;
	const struct threshold *b = second;
	int order = decimal_compare(&a->constant, &b->constant);

	if (order == 0)
		order = a->is_above - b->is_above;
	return order ? order < 0 : (uintptr_t)a->comparison < (uintptr_t)b->comparison;
}

static void update_flip_free(struct term *subject)
{
	struct sorted_place place = subject->thresholds->place;
	const struct threshold *above = sorted_list_at(&subject->thresholds->list, place);
	const struct threshold *below = sorted_list_step_back(&subject->thresholds->list, &place);

	if (subject->value.is_nan || (below && !decimal_is_fixed(&below->constant)) ||
	    (above && !decimal_is_fixed(&above->constant)))
		subject->flip_free = INTERVAL_EMPTY;
	else
		subject->flip_free =
			(struct interval){(below ? below->constant.word : -FIXED_MAX) + 1,
		                          (above ? above->constant.word : FIXED_MAX) - 1};
}

static struct decimal fixed_value_of(const struct term *term)
{
	struct decimal value = term->value;

	decimal_make_fixed(&value);
	return value;
}

static void locate(struct term *subject)
{
	struct decimal value = fixed_value_of(subject);

	subject->thresholds->place =
		sorted_list_seek(&subject->thresholds->list, is_below_value, &value);
	update_flip_free(subject);
}

void thresholds_begin_crossing(struct term *subject, bool was_nan)
{
	subject->thresholds->flips_all = was_nan || subject->value.is_nan;
	if (subject->thresholds->flips_all)
		subject->thresholds->place = sorted_list_start();
}

/*
 * The threshold above the place, or else the one below, to which `place` steps back. NULL if there
 * is none.
 */
static inline const struct threshold *threshold_beside(const struct sorted_list *list,
                                                       struct sorted_place *place, bool is_upward)
{
	return is_upward ? sorted_list_at(list, *place) : sorted_list_step_back(list, place);
}

/* Alerts are scattered in memory, so fetching the next one ahead hides a cache miss. */
static inline void prefetch_alert(const struct threshold *threshold)
{
	if (!threshold)
		return;
	__builtin_prefetch(threshold->comparison);
	__builtin_prefetch(&threshold->comparison->thresholds);
}

/* Moves the place over one threshold, and flips its comparison. Returns false if none is due. */
static inline bool cross(struct thresholds *index, const struct decimal *value, bool is_upward)
{
	struct sorted_place place = index->place;
	const struct threshold *threshold = threshold_beside(&index->list, &place, is_upward);

	if (!threshold)
		return false;
	unsigned order = order_of(value, &threshold->constant);

	if (!index->flips_all && lies_below(threshold, order) != is_upward)
		return false;
	if (is_upward)
		sorted_list_step(&index->list, &place);
	index->place = place;
	prefetch_alert(threshold_beside(&index->list, &place, is_upward));
	flip(threshold, value->is_nan, order);
	return true;
}

bool thresholds_cross(struct term *subject)
{
	struct thresholds *index = subject->thresholds;
	struct work *work = subject->graph->work;
	struct decimal value = fixed_value_of(subject);

	while (work_remains(work) && cross(index, &value, true))
		work_charge(work, WORK_LOOK);
	while (work_remains(work) && !index->flips_all && cross(index, &value, false))
		work_charge(work, WORK_LOOK);
	if (!work_remains(work))
		return false;
	(index->flips_all ? locate : update_flip_free)(subject);
	return true;
}

static bool holds_in_just_one(unsigned orders, unsigned first, unsigned second)
{
	return !(orders & first) != !(orders & second);
}

/* Enters the alert's thresholds in its subject's list, or takes them out. */
static void set_listed(const struct alert *alert, bool is_listed)
{
	struct sorted_list *list = &alert->subject->thresholds->list;
	struct threshold threshold = alert->threshold;

	for (int is_above = 0; is_above <= 1; is_above++) {
		if (!holds_in_just_one(threshold.orders, IF_EQUAL, is_above ? IF_GREATER : IF_LESS))
			continue;
		threshold.is_above = is_above;
		struct sorted_place place = sorted_list_seek(list, is_below_threshold, &threshold);

		if (is_listed)
			sorted_list_insert(list, place, &threshold);
		else
			sorted_list_remove(list, place);
	}
	locate(alert->subject);
}

static bool start(struct term *term, G_GNUC_UNUSED const struct expression *expression,
                  G_GNUC_UNUSED GError **error)
{
	bool is_reversed = term_operand(term, 0)->is_constant;
	struct term *subject = term_operand(term, is_reversed);
	const struct term *bound = term_operand(term, !is_reversed);
	uint8_t orders = orders_of[term->operation];

	if (!bound->is_constant)
		return true;
	if (is_reversed && holds_in_just_one(orders, IF_LESS, IF_GREATER))
		orders ^= IF_LESS | IF_GREATER;
	if (!subject->thresholds) {
		subject->thresholds = g_new0(struct thresholds, 1);
		subject->thresholds->list = SORTED_LIST_OF(struct threshold);
	}
	struct alert *alert = term->state = g_new(struct alert, 1);

	*alert = (struct alert){subject, {fixed_value_of(bound), term, orders, false}};
	edge_mute(term_edge(term, is_reversed));
	set_listed(alert, true);
	return true;
}

static void stop(struct term *term)
{
	const struct alert *alert = term->state;

	set_listed(alert, false);
	if (sorted_list_is_empty(&alert->subject->thresholds->list)) {
		g_clear_pointer(&alert->subject->thresholds, g_free);
		alert->subject->flip_free = INTERVAL_EMPTY;
	}
}

const struct behaviour comparison_behaviour = {.start = start, .stop = stop, .compute = compute};
