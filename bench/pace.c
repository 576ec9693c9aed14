/*
 * Polls every item of a trace on virtual time: as `nearcast poll` would, and then at the fixed
 * interval that makes as many requests.
 */
#include "bench/support/harness.h"
#include "ingest/schedule.h"

#include <math.h>
#include <stdio.h>

enum { STARTS = 5, FEWEST_ROWS = 150 };

/* Each item is tried at these multiples of its usual move in ten seconds. */
static const double tolerances[] = {1.5, 3};

struct point {
	nanos time;
	double value;
};

struct series {
	const struct point *points;
	size_t count;
};

struct tally {
	double requests;
	double loss; /* as a share of the time */
};

static nanos length_of(struct series series)
{
	return series.points[series.count - 1].time - series.points[0].time;
}

static double usual_move(struct series series)
{
	const struct point *now = series.points;
	double squares = 0;
	double steps = 0;

	for (nanos since = 10 * SECOND; since < length_of(series); since += 10 * SECOND, steps++) {
		double before = now->value;

		while (now[1].time <= series.points[0].time + since)
			now++;
		squares += pow(now->value - before, 2);
	}
	return sqrt(squares / steps);
}

static void follow(struct series series, double tolerance, struct schedule schedule, nanos start,
                   struct tally *tally)
{
	const struct point *now = series.points;
	nanos end = now->time + length_of(series);
	nanos interval = 0;
	double held = NAN;

	for (nanos time = now->time + start; time < end; time += interval, tally->requests++) {
		while (now[1].time <= time)
			now++;
		double move = isnan(held) ? 0 : fabs(now->value - held) / tolerance;

		interval = schedule_after_answer(&schedule, move, interval);
		held = now->value;
		nanos until = MIN(time + interval, end);

		for (const struct point *each = now + 1; each->time < until; each++)
			if (fabs(each->value - held) >= tolerance)
				tally->loss += (double)(MIN(each[1].time, until) - each->time) /
				               (double)length_of(series);
	}
}

/* Several starts even out the luck of when the requests fall. */
static struct tally average(struct series series, double tolerance, nanos shortest, nanos longest)
{
	struct schedule schedule = {.shortest = shortest, .longest = longest};
	struct tally tally = {0};

	for (int i = 0; i < STARTS; i++)
		follow(series, tolerance, schedule, i * 1700 * MILLISECOND, &tally);
	return (struct tally){tally.requests / STARTS, tally.loss / STARTS};
}

static void compare(GHashTable *items)
{
	double adaptive_loss = 0;
	double fixed_loss = 0;
	unsigned runs = 0;
	GHashTableIter each;
	GArray *points;

	g_hash_table_iter_init(&each, items);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&points)) {
		struct series series = {(const void *)points->data, points->len};
		double move = series.count >= FEWEST_ROWS ? usual_move(series) : 0;

		for (size_t i = 0; move > 0 && i < G_N_ELEMENTS(tolerances); i++, runs++) {
			struct tally adaptive =
				average(series, tolerances[i] * move, SECOND, 30 * SECOND);
			nanos mean = (nanos)((double)length_of(series) / adaptive.requests);

			adaptive_loss += adaptive.loss;
			fixed_loss += average(series, tolerances[i] * move, mean, mean).loss;
		}
	}
	harness_require(runs > 0,
	                "needs an item that moves, with 150 rows or more over at least 10 s");
	printf("%zu items; loss: adaptive %.2f%%, fixed at the same cost %.2f%%; ratio %.2f\n",
	       runs / G_N_ELEMENTS(tolerances), 100 * adaptive_loss / runs, 100 * fixed_loss / runs,
	       adaptive_loss / fixed_loss);
}

static void load(GHashTable *items, struct trace *trace, GError **error)
{
	for (struct trace_row row; trace_next(trace, &row, error);) {
		GArray *points = g_hash_table_lookup(items, row.item.bytes);
		struct point point = {row.time, value_to_double(&row.value)};

		if (!points) {
			points = g_array_new(FALSE, FALSE, sizeof(point));
			g_hash_table_insert(items, g_strdup(row.item.bytes), points);
		}
		if (value_is_number(&row.value))
			g_array_append_val(points, point);
	}
	trace_free(trace);
}

int main(int count, char **words)
{
	const struct trace_recipe recipe = {
		.items = 10, .duration = 6000 * SECOND, .rate = 1, .seed = 1};
	g_autoptr(GHashTable) items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                                    (GDestroyNotify)g_array_unref);
	GError *error = NULL;

	load(items, harness_open_trace(count > 1 ? words[1] : NULL, &recipe), &error);
	harness_check(error);
	compare(items);
}
