/*
 * Counts the updates of estimate() and of a plain subscription, for each item of a trace, with a
 * tolerance of twice the item's median non-zero step. With no argument, the trace is generated.
 */
#include "bench/support/harness.h"
#include "core/value/tolerance.h"
#include "query/estimator.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { RAMP_SAMPLES = 10000 };

static const struct trace_recipe recipe = {
	.items = 8, .duration = 10000 * SECOND, .rate = 1, .seed = 1};

static const struct value *value_at(const GArray *values, guint index)
{
	return &g_array_index(values, struct value, index);
}

static int compare_steps(const void *a, const void *b)
{
	return decimal_compare(a, b);
}

/* Twice the median is the sum of the two middle steps. Returns false if the item never moves. */
static bool choose_tolerance(const GArray *values, struct value *tolerance)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct decimal));
	g_auto(decimal_type) before = {0};
	g_auto(decimal_type) sum = {0};

	g_array_set_clear_func(steps, (GDestroyNotify)decimal_clear);
	for (guint i = 1; i < values->len; i++) {
		struct decimal step = {0};

		decimal_read(&before, value_at(values, i - 1));
		decimal_read(&step, value_at(values, i));
		decimal_subtract(&step, &before);
		decimal_make_positive(&step);
		if (step.is_nan || decimal_is_zero(&step))
			decimal_clear(&step);
		else
			g_array_append_val(steps, step);
	}
	if (steps->len == 0)
		return false;
	g_array_sort(steps, compare_steps);
	decimal_add(&sum, &g_array_index(steps, struct decimal, (steps->len - 1) / 2));
	decimal_add(&sum, &g_array_index(steps, struct decimal, steps->len / 2));
	decimal_round(&sum);
	decimal_write(&sum, tolerance);
	return value_is_number(tolerance);
}

static uint64_t count_plain(const GArray *values, const struct value *size)
{
	const struct value *held = NULL;
	uint64_t updates = 0;

	for (guint i = 0; i < values->len; i++)
		if (!held || !tolerance_is_met(&(struct tolerance){.amount = size->amount}, held,
		                               value_at(values, i))) {
			held = value_at(values, i);
			updates++;
		}
	return updates;
}

static uint64_t count_estimates(const GArray *values, const struct value *tolerance)
{
	struct estimator estimator;
	g_auto(decimal_type) sample = {0};
	uint64_t updates = 0;

	estimator_init(&estimator, tolerance->text);
	for (guint i = 0; i < values->len; i++) {
		decimal_read(&sample, value_at(values, i));
		updates += estimator_take(&estimator, &sample) || i == 0;
	}
	estimator_clear(&estimator);
	return updates;
}

/* An estimate that strayed would need fewer updates. The check has a run of its own, untimed. */
static void check_estimates(const GArray *values, const struct value *size)
{
	const struct tolerance tolerance = {.amount = size->amount};
	struct estimator estimator;
	g_auto(decimal_type) sample = {0};
	struct value held;

	estimator_init(&estimator, size->text);
	for (guint i = 0; i < values->len; i++) {
		decimal_read(&sample, value_at(values, i));
		if (estimator_take(&estimator, &sample) || i == 0)
			decimal_write(&estimator.estimate.value, &held);
		harness_require(tolerance_is_met(&tolerance, &held, value_at(values, i)),
		                "an estimate is outside its tolerance");
	}
	estimator_clear(&estimator);
}

/* Returns how many times fewer updates the estimate needs, or 0 if the item never moves. */
static double measure(json_object *results, const char *name, const GArray *values)
{
	struct value tolerance;

	if (!choose_tolerance(values, &tolerance))
		return 0;
	check_estimates(values, &tolerance);
	json_object *row = harness_add_row(results);
	uint64_t plain = count_plain(values, &tolerance);
	clock_t start = clock();
	uint64_t estimates = count_estimates(values, &tolerance);
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

	json_put_text(row, "item", name);
	json_put_count(row, "samples", values->len);
	json_put_text(row, "tolerance", tolerance.text);
	json_put_count(row, "plain", plain);
	json_put_count(row, "estimate", estimates);
	harness_add_figure(row, "times_fewer", (double)plain / (double)estimates);
	harness_add_figure(row, "ns_a_sample", seconds * 1e9 / values->len);
	return (double)plain / (double)estimates;
}

/* An array of values for each item. */
static GPtrArray *read_series(struct trace *trace)
{
	GPtrArray *series = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	GError *error = NULL;
	struct trace_row row;

	while (series->len < trace_item_count(trace))
		g_ptr_array_add(series, g_array_new(false, false, sizeof(struct value)));
	while (trace_next(trace, &row, &error))
		g_array_append_val(series->pdata[row.index], row.value);
	harness_check(error);
	return series;
}

static GArray *make_ramp(void)
{
	GArray *values = g_array_new(false, false, sizeof(struct value));

	g_array_set_size(values, RAMP_SAMPLES);
	for (int64_t i = 0; i < RAMP_SAMPLES; i++)
		value_from_plain(&g_array_index(values, struct value, i), 37 * i, 2);
	return values;
}

int main(int count G_GNUC_UNUSED, char **words)
{
	g_autoptr(json_object) results = json_object_new_array();
	struct trace *trace = harness_open_trace(words[1], &recipe);
	g_autoptr(GPtrArray) series = read_series(trace);
	g_autoptr(GArray) ramp = make_ramp();
	double logarithms = 0;
	int moving = 0;

	for (guint i = 0; i < series->len; i++) {
		double ratio = measure(results, trace_item(trace, i).bytes, series->pdata[i]);

		logarithms += ratio > 0 ? log(ratio) : 0;
		moving += ratio > 0;
	}
	trace_free(trace);
	harness_require(moving > 0, "no item of the trace moves");
	measure(results, "(a steady ramp)", ramp);
	harness_print(results);
	printf("Geometric mean of the trace's items: %.2f times fewer\n", exp(logarithms / moving));
	return 0;
}
