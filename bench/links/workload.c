#include "bench/links/workload.h"

#include "bench/support/harness.h"

#include <math.h>

#define PREFIX "exchange/nyse/"
#define FIRST_COUNT "99.99"

/* The MQTT client writes a packet's length in one byte. */
enum { MAX_NAME_LENGTH = 60, FIRST_CHANGE_CENTS = 10000 };

static struct workload workload_new(void)
{
	return (struct workload){g_array_new(FALSE, FALSE, sizeof(struct followed_item)),
	                         g_array_new(FALSE, FALSE, sizeof(struct recorded_row))};
}

/* Takes the name. */
static void add_item(struct workload *workload, char *name, const char *tolerance,
                     const char *first_value)
{
	struct followed_item item = {name, g_strjoin("@", name, tolerance, NULL),
	                             .first_value = first_value};
	GError *error = NULL;

	harness_require(strlen(name) <= MAX_NAME_LENGTH,
	                "an item's name, with its prefix, may have at most 60 bytes");
	tolerance_parse(&item.tolerance, tolerance, strlen(tolerance), &error);
	harness_check(error);
	g_array_append_val(workload->items, item);
}

/* Adds one copy of the trace's items, which plays the part from `start` to `end`. */
static void add_copy(struct workload *workload, const struct plan *plan, nanos start, nanos end)
{
	const struct recording *trace = plan->trace;
	size_t items = trace->items->len, first = workload->items->len;
	g_autofree const char **values = g_memdup2(trace->first_values, items * sizeof(char *));

	for (size_t i = 0; i < trace->row_count && trace->rows[i].time < end; i++) {
		const struct recorded_row *row = &trace->rows[i];
		struct recorded_row change = {(nanos)((double)(row->time - start) / plan->speed),
		                              row->value, first + row->item};

		if (row->time <= start)
			values[row->item] = row->value;
		else
			g_array_append_val(workload->changes, change);
	}
	for (size_t item = 0; item < items; item++) {
		const char *name = trace->items->pdata[item];

		add_item(workload,
		         first ? g_strdup_printf(PREFIX "%s.%zu", name, first / items)
		               : g_strconcat(PREFIX, name, NULL),
		         plan->tolerances[item % g_strv_length(plan->tolerances)], values[item]);
	}
}

static int compare_times(const void *a, const void *b)
{
	const struct recorded_row *first = a, *second = b;

	return (first->time > second->time) - (first->time < second->time);
}

/* Each copy plays another part of the trace, or all would change at the same instants. */
struct workload workload_of_trace(const struct plan *plan, double seconds)
{
	struct workload workload = workload_new();
	nanos length = nanos_from_seconds(seconds * plan->speed);
	nanos spare = recording_length(plan->trace) - length;

	harness_require(spare >= 0, "the trace is too short; lower --speed or --seconds");
	for (int copy = 0; copy < plan->scale; copy++) {
		nanos start = plan->trace->rows[0].time + spare / plan->scale * copy;

		add_copy(&workload, plan, start, start + length);
	}
	g_array_sort(workload.changes, compare_times);
	return workload;
}

struct workload workload_of_counters(int items, double rate, double seconds)
{
	struct workload workload = workload_new();

	for (int item = 0; item < items; item++)
		add_item(&workload, g_strdup_printf(PREFIX "S%03d", item), "0.01", FIRST_COUNT);
	for (int i = 0; i < rate * seconds; i++) {
		int cents = FIRST_CHANGE_CENTS + i;
		struct recorded_row change = {nanos_from_seconds(i / rate),
		                              g_strdup_printf("%d.%02d", cents / 100, cents % 100),
		                              (size_t)(i % items)};

		g_array_append_val(workload.changes, change);
	}
	return workload;
}

long workload_counter_change(const struct value *value)
{
	return lround(value_to_double(value) * 100) - FIRST_CHANGE_CENTS;
}
