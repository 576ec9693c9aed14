#include "bench/nodes/comparison.h"

#include "bench/nodes/joins.h"
#include "cli/terminal.h"

#include <math.h>

enum { LABEL_WIDTH = 24, FIGURE_WIDTH = 20, RATIO_WIDTH = 8, ROUNDS_FOR_QUARTILES = 5 };

/* A peer delivers every update, so its cost does not depend on how much of a trace it sees. */
#define LONGEST_PEER_SECONDS 3.0

struct result {
	struct entry entry;
	GArray *rounds; /* of struct outcome */
	GError *error;
};

static void result_clear(void *data)
{
	struct result *result = data;

	g_array_unref(result->rounds);
	g_clear_error(&result->error);
}

static bool is_chosen(const char *label, const struct bench *bench)
{
	for (const char *const *row = bench->rows; row && *row; row++)
		if (g_str_has_prefix(label, *row))
			return true;
	return !bench->rows;
}

static void enter(GArray *results, struct entry entry, const struct bench *bench)
{
	if (!is_chosen(entry.label, bench))
		return;
	struct result result = {entry, g_array_new(FALSE, FALSE, sizeof(struct outcome)), NULL};
	struct shape *shape = &result.entry.shape;

	if (entry.plan.peer)
		shape->seconds = MIN(shape->seconds, LONGEST_PEER_SECONDS);
	if (bench->seconds > 0)
		shape->seconds = bench->seconds;
	if (shape->replays_trace) {
		shape->trace = bench->trace;
		shape->items = bench->trace->items->len;
		shape->items_per_subscriber = MIN(shape->items_per_subscriber, shape->items);
	}
	g_array_append_val(results, result);
}

static bool is_against_peers(const struct comparison *comparison)
{
	return !g_strcmp0(comparison->entries[0].label, "nearcast");
}

static GArray *results_new(const struct comparison *comparison, const struct bench *bench)
{
	GArray *results = g_array_new(FALSE, FALSE, sizeof(struct result));

	g_array_set_clear_func(results, result_clear);
	for (const struct entry *entry = comparison->entries; entry->label; entry++)
		enter(results, *entry, bench);
	for (guint i = 0; is_against_peers(comparison) && i < bench->peers->len; i++) {
		const struct peer *peer = bench->peers->pdata[i];

		enter(results,
		      (struct entry){peer->label, {.peer = peer}, comparison->entries[0].shape},
		      bench);
	}
	return results;
}

static void run_round(struct result *result, const struct bench *bench)
{
	const struct shape *shape = &result->entry.shape;
	struct outcome outcome = {0};

	if (result->error)
		return;
	struct broker *broker =
		broker_start(&result->entry.plan, bench->nearcast, bench->folder, &result->error);

	if (broker &&
	    (shape->joining ? joins_run : load_run)(shape, broker, &outcome, &result->error))
		g_array_append_val(result->rounds, outcome);
	g_clear_pointer(&broker, broker_free);
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Of its rounds, with 0.5 for the median; or NAN if one failed. */
static double result_quantile(const struct result *result, enum figure figure, double share)
{
	guint count = result->rounds->len;

	if (result->error)
		return NAN;
	g_autofree double *values = g_new(double, count);

	for (guint i = 0; i < count; i++)
		values[i] = figure_of(figure, &g_array_index(result->rounds, struct outcome, i),
		                      &result->entry.shape);
	qsort(values, count, sizeof(*values), compare_numbers);
	double place = share * (count - 1);

	return (values[(guint)floor(place)] + values[(guint)ceil(place)]) / 2;
}

static double result_figure(const struct result *result, enum figure figure)
{
	return result_quantile(result, figure, 0.5);
}

static double baseline(const struct comparison *comparison, const GArray *results,
                       enum figure figure)
{
	double best = NAN;

	if (!is_against_peers(comparison))
		return result_figure(&g_array_index(results, struct result, 0), figure);
	for (guint i = 0; i < results->len; i++) {
		const struct result *result = &g_array_index(results, struct result, i);

		if (result->entry.plan.peer)
			best = (figure_kinds[figure].more_is_better ? fmax : fmin)(
				best, result_figure(result, figure));
	}
	return best;
}

static void print_headings(const struct comparison *comparison)
{
	printf("%s: %s\n  %-*s", comparison->name, comparison->summary, LABEL_WIDTH, "");
	for (const enum figure *figure = comparison->figures; *figure; figure++)
		printf("%*s%*s", FIGURE_WIDTH, figure_kinds[*figure].heading, RATIO_WIDTH, "ratio");
	putchar('\n');
}

static void print_quartiles(const struct comparison *comparison, const struct result *result)
{
	printf("  %-*s", LABEL_WIDTH, "  middle half of rounds");
	for (const enum figure *figure = comparison->figures; *figure; figure++) {
		g_autofree char *range =
			g_strdup_printf("%.3f-%.3f", result_quantile(result, *figure, 0.25),
		                        result_quantile(result, *figure, 0.75));

		printf("%*s%*s", FIGURE_WIDTH, range, RATIO_WIDTH, "");
	}
	putchar('\n');
}

static void print_result(const struct comparison *comparison, const GArray *results,
                         const struct result *result)
{
	printf("  %-*s", LABEL_WIDTH, result->entry.label);
	if (result->error) {
		printf("failed: %s\n", result->error->message);
		return;
	}
	for (const enum figure *figure = comparison->figures; *figure; figure++) {
		double value = result_figure(result, *figure);
		double ratio = value / baseline(comparison, results, *figure);

		printf("%*.3f", FIGURE_WIDTH, value);
		if (isfinite(ratio))
			printf("%*.3g", RATIO_WIDTH, ratio);
		else
			printf("%*s", RATIO_WIDTH, "-");
	}
	putchar('\n');
	if (result->rounds->len >= ROUNDS_FOR_QUARTILES)
		print_quartiles(comparison, result);
}

/* Entries take turns, so that a machine whose speed drifts treats them alike. */
bool comparison_run(const struct comparison *comparison, const struct bench *bench)
{
	g_autoptr(GArray) results = results_new(comparison, bench);
	int rounds = bench->rounds ? bench->rounds : MAX(comparison->entries[0].shape.rounds, 1);
	guint turns = results->len * (guint)rounds;
	bool has_passed = true;

	for (guint turn = 0; turn < turns; turn++) {
		terminal_progress(comparison->name, (double)turn / turns);
		run_round(&g_array_index(results, struct result, turn % results->len), bench);
	}
	terminal_progress_end();
	print_headings(comparison);
	for (guint i = 0; i < results->len; i++) {
		const struct result *result = &g_array_index(results, struct result, i);

		print_result(comparison, results, result);
		has_passed &= !result->error || result->entry.plan.peer;
	}
	putchar('\n');
	fflush(stdout);
	return has_passed;
}
