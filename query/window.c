/* A window samples its operand each time that an item in it is published. */
#include "query/behaviours.h"
#include "query/timer.h"

struct window {
	struct samples *samples;
	struct term *value;
	struct term *weight; /* NULL but for wavg, which samples only when this is published */
	struct timer timer;
	bool awaits_input; /* it is lost, and cannot refill before the histories beneath it have */
};

/*
 * A window may drop all of its samples at once. That takes a few milliseconds at most, so it is not
 * sliced.
 */
void window_charge_for_drops(struct graph *graph, size_t held_before)
{
	enum { DROPS_IN_A_LOOK = 4 };

	work_charge(graph->work,
	            (held_before - MIN(graph->samples->held, held_before)) / DROPS_IN_A_LOOK);
}

static bool has_input(const struct window *window)
{
	return !window->value->value.is_nan && !(window->weight && window->weight->value.is_nan);
}

static void summarise(const struct term *term, struct decimal *result)
{
	const struct window *window = term->state;
	const struct summary *summary = samples_summary(window->samples);

	/* If all weights are 0, as when nothing was traded, wavg gives the current value. */
	if (summary && decimal_is_zero(&summary->weight) && has_input(window))
		summary = NULL;

	if (window->awaits_input || !samples_are_complete(window->samples) ||
	    (summary && !has_input(window)))
		result->is_nan = true;
	else if (summary)
		decimal_set(result, term->operation == OPERATION_COUNT ? &summary->weight
		                                                       : &summary->amount);
	else if (term->operation == OPERATION_SUM || term->operation == OPERATION_COUNT)
		decimal_set_integer(result, 0);
	else
		decimal_set(result, &window->value->value);
	if (summary && (term->operation == OPERATION_AVG || term->operation == OPERATION_WAVG))
		decimal_divide(result, &summary->weight);
}

static void compute(struct term *term, struct decimal *result)
{
	struct window *window = term->state;
	size_t held = term->graph->samples->held;

	samples_advance(window->samples, term->graph->now);
	if (window->awaits_input && has_input(window)) {
		window->awaits_input = false;
		samples_lose(window->samples);
	}
	if (term_is_observed(term) && has_input(window))
		samples_add(window->samples, &window->value->value,
		            window->weight ? &window->weight->value : NULL);
	timer_set(&window->timer, samples_deadline(window->samples));
	summarise(term, result);
	window_charge_for_drops(term->graph, held);
}

static bool start(struct term *term, const struct expression *expression, GError **error)
{
	struct term *sampled = term_operand(term, term->edge_count - 1);
	struct window *window = term->state = g_new(struct window, 1);

	*window = (struct window){
		.samples = samples_new(term->operation, expression->window, term->graph->samples),
		.value = term_operand(term, 0),
		.weight = term->operation == OPERATION_WAVG ? sampled : NULL,
		.timer.term = term,
	};
	return term_listen_beneath(term, sampled, error);
}

static void stop(struct term *term)
{
	struct window *window = term->state;
	size_t held = term->graph->samples->held;

	timer_set(&window->timer, NEVER);
	samples_free(window->samples);
	window_charge_for_drops(term->graph, held);
}

static bool save(const struct term *term, GString *out)
{
	const struct window *window = term->state;

	samples_save(window->samples, out);
	return !window->awaits_input;
}

static bool resume(struct term *term, const char *saved)
{
	struct window *window = term->state;

	samples_advance(window->samples, term->graph->now);
	samples_lose(window->samples);
	window->awaits_input = false;
	return samples_load(window->samples, saved);
}

static void lose(struct term *term)
{
	struct window *window = term->state;

	samples_advance(window->samples, term->graph->now);
	samples_lose(window->samples);
	window->awaits_input =
		window->value->has_history || (window->weight && window->weight->has_history);
}

const struct behaviour window_behaviour = {
	.start = start,
	.stop = stop,
	.compute = compute,
	.save = save,
	.resume = resume,
	.lose = lose,
};
