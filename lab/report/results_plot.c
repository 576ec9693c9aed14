/* The part of results.h that turns results into plots. */
#include "base/nanos.h"
#include "core/value/duration.h"
#include "core/value/rate.h"
#include "lab/report/results.h"

#include <math.h>

/* An axis is logarithmic if its largest value is so many times its smallest. */
enum { WIDE_RANGE = 25 };

static bool read_duration(json_object *row, const char *key, nanos *duration)
{
	const char *text = row_text(row, key);

	return json_object_is_type(json_object_object_get(row, key), json_type_string) &&
	       duration_parse(text, strlen(text), duration, NULL);
}

/* The rate is in bytes a second. */
static bool read_rate(json_object *row, const char *key, double *rate)
{
	return json_object_is_type(json_object_object_get(row, key), json_type_string) &&
	       rate_parse(span_of(row_text(row, key)), rate, NULL);
}

/* The cell as a position on an axis, or NAN if it is not a number, a duration or a rate. */
static double coordinate(json_object *row, const char *key)
{
	json_object *cell = json_object_object_get(row, key);
	nanos duration;
	double rate;

	if (read_duration(row, key, &duration))
		return (double)duration / MILLISECOND;
	if (read_rate(row, key, &rate))
		return 8 * rate / 1000;
	return cell && !json_object_is_type(cell, json_type_string) ? row_number(row, key) : NAN;
}

bool results_are_numeric(json_object *results, const char *key)
{
	return !isnan(coordinate(json_object_array_get_idx(results, 0), key));
}

static bool has_wide_range(json_object *results, const char *key)
{
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < json_object_array_length(results); i++) {
		double number = coordinate(json_object_array_get_idx(results, i), key);

		least = fmin(least, number);
		most = fmax(most, number);
	}
	return least > 0 && most >= WIDE_RANGE * least;
}

/* What the plain numbers under a key count, where its name does not say. */
static const struct {
	const char *key;
	const char *unit;
} units[] = {
	{"degree", "dependents allowed"},   {"interest", "% of items"},
	{"largest_cluster", "nodes"},       {"max_dependents", "repositories"},
	{"messages", "updates in the run"}, {"rate", "changes a second"},
	{"settled_violations", "copies"},   {"source_checks", "in the run"},
	{"stringent", "% of tolerances"},   {"tolerance_scale", "times"},
};

/* Returns NULL if the key's name says enough. */
static const char *unit_of(json_object *row, const char *key)
{
	if (read_duration(row, key, &(nanos){0}))
		return "ms";
	if (read_rate(row, key, &(double){0}))
		return "kbit/s";
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (g_str_equal(units[i].key, key))
			return units[i].unit;
	return NULL;
}

static char *axis_label(json_object *results, const char *key)
{
	g_autofree char *label = key_label(key);

	return g_strjoin(", ", label, unit_of(json_object_array_get_idx(results, 0), key), NULL);
}

static char *line_name(json_object *row, const char *const *keys)
{
	GString *name = g_string_new(NULL);

	for (; *keys; keys++) {
		g_autofree char *label = key_label(*keys);

		g_string_append_printf(name, "%s %s%s", label, row_text(row, *keys),
		                       keys[1] ? ", " : "");
	}
	return g_string_free(name, FALSE);
}

struct plot *results_plot(json_object *results, const char *x_key, const char *y_key,
                          const char *const *line_keys)
{
	g_autofree char *x_label = axis_label(results, x_key);
	g_autofree char *y_label = axis_label(results, y_key);
	struct plot *plot = plot_new((struct plot_axis){x_label, has_wide_range(results, x_key)},
	                             (struct plot_axis){y_label, has_wide_range(results, y_key)});

	for (size_t i = 0; i < json_object_array_length(results); i++) {
		json_object *row = json_object_array_get_idx(results, i);
		g_autofree char *line = line_name(row, line_keys);

		plot_add(plot, line, coordinate(row, x_key), coordinate(row, y_key));
	}
	return plot;
}
