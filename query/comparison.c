/* Comparisons. Those of one term with constants share an index, so only the ones that flip run. */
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
	struct decimal constant; /* a shallow copy of its term's, made fixed to compare fast */
	TAILQ_ENTRY(threshold) in_order;
	struct term *comparison;
	uint8_t orders; /* of the subject to the constant */
	bool is_above;
	GSequenceIter *place;
};

/* The subject's value lies between `below` and `above`, either of which may be NULL. */
struct thresholds {
	struct threshold *below;
	struct threshold *above;
	TAILQ_HEAD(threshold_list, threshold) list; /* in rising order, to step along */
	GSequence *tree;                            /* the same, to search */
};

/* A comparison with a constant. Only == and != have two thresholds. */
struct alert {
	struct term *subject;
	unsigned count;
	struct threshold thresholds[];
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

/* An alert has one changing operand, so it is updated at once instead of being scheduled. */
static inline void flip(const struct threshold *threshold, bool is_nan, unsigned order)
{
	term_update_truth(threshold->comparison, threshold->orders & order,
	                  is_nan || threshold->constant.is_nan);
}

/* Flips the comparison if the value has crossed the threshold, and returns whether it has. */
static inline bool cross(const struct threshold *threshold, const struct decimal *value,
                         bool was_above)
{
	/* Alerts are scattered in memory, so prefetching the next one hides a cache miss. */
	__builtin_prefetch(threshold->comparison);
	__builtin_prefetch(&threshold->comparison->thresholds);
	__builtin_prefetch(was_above ? (void *)threshold->in_order.tqe_prev
	                             : TAILQ_NEXT(threshold, in_order));
	unsigned order = order_of(value, &threshold->constant);
	bool is_above = order >= (threshold->is_above ? IF_GREATER : IF_EQUAL);

	if (is_above != was_above)
		flip(threshold, false, order);
	return is_above != was_above;
}

static void update_flip_free(struct term *subject)
{
	const struct threshold *below = subject->thresholds->below;
	const struct threshold *above = subject->thresholds->above;

	if (subject->value.is_nan || (below && !decimal_is_fixed(&below->constant)) ||
	    (above && !decimal_is_fixed(&above->constant)))
		subject->flip_free = INTERVAL_EMPTY;
	else
		subject->flip_free =
			(struct interval){(below ? below->constant.word : -FIXED_MAX) + 1,
		                          (above ? above->constant.word : FIXED_MAX) - 1};
}

static int compare_thresholds(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
	const struct threshold *a = first;
	const struct threshold *b = second;
	int order = decimal_compare(&a->constant, &b->constant);

	return order ? order : a->is_above - b->is_above;
}

static struct threshold *threshold_at(GSequenceIter *place)
{
	return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

/*
 * Finds the thresholds on either side of the value. g_sequence_search() stops after equal entries,
 * so a threshold just below the value itself counts as below.
 */
static void locate(struct term *subject)
{
	struct thresholds *index = subject->thresholds;
	struct threshold probe = {.constant = subject->value};

	index->above =
		threshold_at(g_sequence_search(index->tree, &probe, compare_thresholds, NULL));
	index->below = index->above ? TAILQ_PREV(index->above, threshold_list, in_order)
	                            : TAILQ_LAST(&index->list, threshold_list);
	update_flip_free(subject);
}

void thresholds_cross(struct term *subject, bool was_nan)
{
	struct thresholds *index = subject->thresholds;
	struct decimal value = subject->value;
	const struct threshold *threshold;

	decimal_make_fixed(&value);
	if (was_nan || value.is_nan) {
		TAILQ_FOREACH(threshold, &index->list, in_order)
			flip(threshold, value.is_nan, order_of(&value, &threshold->constant));
		locate(subject);
		return;
	}
	while (index->above && cross(index->above, &value, false)) {
		index->below = index->above;
		index->above = TAILQ_NEXT(index->above, in_order);
	}
	while (index->below && cross(index->below, &value, true)) {
		index->above = index->below;
		index->below = TAILQ_PREV(index->below, threshold_list, in_order);
	}
	update_flip_free(subject);
}

static void insert(struct term *subject, struct threshold *threshold)
{
	if (!subject->thresholds) {
		subject->thresholds = g_new0(struct thresholds, 1);
		subject->thresholds->tree = g_sequence_new(NULL);
		TAILQ_INIT(&subject->thresholds->list);
	}
	threshold->place = g_sequence_insert_sorted(subject->thresholds->tree, threshold,
	                                            compare_thresholds, NULL);
	struct threshold *next = threshold_at(g_sequence_iter_next(threshold->place));

	if (next)
		TAILQ_INSERT_BEFORE(next, threshold, in_order);
	else
		TAILQ_INSERT_TAIL(&subject->thresholds->list, threshold, in_order);
}

static bool holds_in_just_one(unsigned orders, unsigned first, unsigned second)
{
	return !(orders & first) != !(orders & second);
}

static bool start(struct term *term, const struct expression *expression G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
	bool is_reversed = term_operand(term, 0)->is_constant;
	const struct term *bound = term_operand(term, !is_reversed);
	struct threshold threshold = {
		.constant = bound->value, .comparison = term, .orders = orders_of[term->operation]};

	if (!bound->is_constant)
		return true;
	bool has_direction = holds_in_just_one(threshold.orders, IF_LESS, IF_GREATER);
	struct alert *alert = term->state =
		g_malloc0(sizeof(*alert) + (has_direction ? 1 : 2) * sizeof(threshold));

	if (is_reversed && has_direction)
		threshold.orders ^= IF_LESS | IF_GREATER;
	decimal_make_fixed(&threshold.constant);
	alert->subject = term_operand(term, is_reversed);
	edge_mute(term_edge(term, is_reversed));
	for (int is_above = 0; is_above <= 1; is_above++) {
		if (holds_in_just_one(threshold.orders, IF_EQUAL,
		                      is_above ? IF_GREATER : IF_LESS)) {
			threshold.is_above = is_above;
			alert->thresholds[alert->count] = threshold;
			insert(alert->subject, &alert->thresholds[alert->count++]);
		}
	}
	locate(alert->subject);
	return true;
}

static void stop(struct term *term)
{
	struct alert *alert = term->state;
	struct thresholds *index = alert->subject->thresholds;

	for (unsigned i = 0; i < alert->count; i++) {
		g_sequence_remove(alert->thresholds[i].place);
		TAILQ_REMOVE(&index->list, &alert->thresholds[i], in_order);
	}
	locate(alert->subject);
	if (TAILQ_EMPTY(&index->list)) {
		g_sequence_free(index->tree);
		g_clear_pointer(&alert->subject->thresholds, g_free);
		alert->subject->flip_free = INTERVAL_EMPTY;
	}
}

const struct behaviour comparison_behaviour = {.start = start, .stop = stop, .compute = compute};
