#include "cli/sweep.h"

#include "lab/sim/batch.h"

#include <inttypes.h>

enum { MOST_RUNS = 100000 };

struct axis {
	char *option;
	char *key;
	GPtrArray *values;
};

static void axis_free(void *data)
{
	struct axis *axis = data;

	g_free(axis->option);
	g_free(axis->key);
	g_ptr_array_unref(axis->values);
	g_free(axis);
}

static bool describes_a_simulation(const char *name)
{
	for (const struct command_option *const *list = simulation_option_lists; *list; list++)
		for (const struct command_option *option = *list; option->name; option++)
			if (g_str_equal(option->name, name))
				return option->argument;
	return false;
}

/*
 * Adds one value, or each of a range such as 1..5. A huge range is cut short to save memory, but is
 * left long enough for the sweep to refuse it.
 */
static void add_values(GPtrArray *values, const char *text)
{
	g_auto(GStrv) ends = g_strsplit(text, "..", 2);
	guint64 first, last;

	if (g_strv_length(ends) < 2 ||
	    !g_ascii_string_to_unsigned(ends[0], 10, 0, UINT32_MAX, &first, NULL) ||
	    !g_ascii_string_to_unsigned(ends[1], 10, first, UINT32_MAX, &last, NULL)) {
		g_ptr_array_add(values, g_strdup(text));
		return;
	}
	for (uint64_t number = first; number <= last && values->len <= MOST_RUNS; number++)
		g_ptr_array_add(values, g_strdup_printf("%" PRIu64, number));
}

static struct axis *axis_parse(const struct arguments *arguments, const char *text)
{
	const char *equals = strchr(text, '=');

	if (!equals || !equals[1])
		arguments_reject(arguments,
		                 "--sweep takes an option and its values, like "
		                 "degree=2,4,8 or seed=1..5, not %s",
		                 quote(text).text);
	struct axis *axis = g_new(struct axis, 1);
	g_auto(GStrv) values = g_strsplit(equals + 1, ",", -1);

	text += strspn(text, "-");
	axis->option = g_strndup(text, (size_t)(equals - text));
	axis->key = g_strdelimit(g_strdup(axis->option), "-", '_');
	axis->values = g_ptr_array_new_with_free_func(g_free);
	/* Looking up an unknown option exits, with a suggestion of the right spelling. */
	arguments_given(arguments, axis->option);
	if (!describes_a_simulation(axis->option))
		arguments_reject(arguments, "--%s cannot be swept", axis->option);
	for (char **value = values; *value; value++)
		add_values(axis->values, g_strstrip(*value));
	return axis;
}

/* Adds a swept value to the row. A number keeps all its digits, unlike a measured figure. */
static void row_add_setting(json_object *row, const char *key, const char *text)
{
	struct value number;
	char digits[VALUE_MAX_JSON_LENGTH + 1];

	if (!value_parse(&number, text, strlen(text), NULL) || !value_is_number(&number)) {
		json_put_text(row, key, text);
		return;
	}
	*value_write_json(&number, digits) = '\0';
	json_object_object_add(row, key,
	                       json_object_new_double_s(value_to_double(&number), digits));
}

/* Returns the arguments of one run, out of `runs`, and adds its swept values to the row. */
static struct arguments *combine(const struct arguments *base, const GPtrArray *axes, size_t run,
                                 size_t runs, json_object *row)
{
	struct arguments *combined = NULL;

	for (unsigned i = 0; i < axes->len; i++) {
		const struct axis *axis = axes->pdata[i];
		struct arguments *earlier = combined;

		runs /= axis->values->len;

		const char *value = axis->values->pdata[run / runs % axis->values->len];

		if (json_object_object_get(row, axis->key))
			arguments_reject(base, "--%s is swept twice", axis->option);
		row_add_setting(row, axis->key, value);
		combined = arguments_with(earlier ? earlier : base, axis->option, value);
		g_clear_pointer(&earlier, arguments_free);
	}
	return combined;
}

json_object *sweep_run(struct simulation_inputs *inputs, const struct arguments *arguments,
                       const char *const *axes, void (*progress)(double done), GError **error)
{
	g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func(axis_free);
	size_t runs = 1;

	for (; *axes; axes++) {
		struct axis *axis = axis_parse(arguments, *axes);

		g_ptr_array_add(parsed, axis);
		runs *= axis->values->len;
		if (runs > MOST_RUNS)
			arguments_reject(arguments, "a sweep can have at most %d runs", MOST_RUNS);
	}
	g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)arguments_free);
	g_autofree struct simulation_plan *plans = g_new(struct simulation_plan, runs);
	g_autoptr(json_object) results = json_object_new_array();

	for (size_t run = 0; run < runs; run++) {
		json_object *row = json_object_new_object();

		json_object_array_add(results, row);
		g_ptr_array_add(kept, combine(arguments, parsed, run, runs, row));
		if (!simulation_options_read(inputs, kept->pdata[run], &plans[run], error))
			return NULL;
	}
	if (!batch_run(plans, results, progress, error))
		return NULL;
	return g_steal_pointer(&results);
}
