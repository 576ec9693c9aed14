/* `nearcast trace` prints, derives, describes or generates a trace. */
#include "cli/definition.h"
#include "cli/terminal.h"
#include "cli/trace_options.h"
#include "core/protocol/limits.h"
#include "lab/profile.h"
#include "lab/report/results.h"
#include "lab/trace_evaluator.h"

#define MOST_GENERATED_ROWS 1e10

static const struct command_option own_options[] = {
	{"define", "NAME=EXPRESSION", .help = "print this derived item in place of the trace's own",
         .repeats = true},
	{"describe",
         .help = "print how each item moves, and the updates that tolerances and estimates need"},
	{"tolerance", "TOLERANCE",
         .help = "a tolerance to try in --describe, in place of 0.01%, 0.1% and 1%",
         .repeats = true},
	{"json", .help = "print --describe as JSON"},
	{"generate", .help = "make up a stock-like trace, in place of reading one"},
	{"items", "N", "100", .help = "how many items to generate"},
	{"duration", "DURATION", "10m", .help = "how long a trace to generate"},
	{"rate", "N", "1", .help = "the most changes that a generated item makes in a second"},
	{"seed", "N", "1", .help = "the same seed generates the same trace"},
	{0},
};

static struct trace *generate(const struct arguments *arguments)
{
	const struct trace_recipe recipe = {
		.items = (size_t)arguments_integer(arguments, "items", 1, MAX_ITEMS),
		.duration = arguments_duration(arguments, "duration"),
		.rate = arguments_number(arguments, "rate", 1e-6, 1e6),
		.seed = (uint32_t)arguments_integer(arguments, "seed", 0, UINT32_MAX),
	};

	if (arguments_operands(arguments, NULL)[0])
		arguments_reject(arguments, "--generate reads no file");
	arguments_reject_unused(arguments, trace_options,
	                        "with --generate; pipe the trace into \"nearcast trace -\"");
	if ((double)recipe.items * recipe.rate * nanos_to_seconds(recipe.duration) >
	    MOST_GENERATED_ROWS)
		arguments_reject(arguments,
		                 "--items, --rate and --duration allow more than %g rows",
		                 MOST_GENERATED_ROWS);
	return trace_generate(&recipe);
}

static bool print_rows(struct trace *trace, GError **error)
{
	struct trace_writer *writer = trace_writer_new(stdout);
	struct trace_row row;

	while (trace_next(trace, &row, error))
		trace_writer_add(writer, row.time, row.item, &row.value);
	trace_writer_free(writer);
	return !*error;
}

static bool print_derived(struct trace *trace, const struct arguments *arguments, GError **error)
{
	struct trace_evaluator *evaluator = trace_evaluator_new(trace);
	struct span name;
	struct span expression;

	for (const char *const *text = arguments_texts(arguments, "define"); *text; text++)
		if (!definition_split(*text, &name, &expression, error) ||
		    !trace_evaluator_define(evaluator, name, expression, error))
			arguments_reject(arguments, "--define %s: %s", quote(*text).text,
			                 (*error)->message);
	struct trace_writer *writer = trace_writer_new(stdout);
	bool is_done = trace_evaluator_run(evaluator, writer, error);

	trace_writer_free(writer);
	trace_evaluator_free(evaluator);
	return is_done;
}

static json_object *describe_item(struct span name, const struct item_profile *item, double seconds,
                                  const char *const *tolerances)
{
	json_object *row = json_object_new_object();

	json_put_text(row, "item", name.bytes);
	json_put_count(row, "rows", item->rows);
	json_put_count(row, "changes", item->changes);
	row_add_number(row, "changes_per_second",
	               seconds > 0 ? (double)item->changes / seconds : 0);
	row_add_number(row, "low", item->low);
	row_add_number(row, "high", item->high);
	row_add_number(row, "median_step", profile_step(item, 0.5));
	row_add_number(row, "p95_step", profile_step(item, 0.95));
	row_add_number(row, "largest_step", item->largest_step);
	for (size_t i = 0; tolerances[i]; i++) {
		g_autofree char *key = g_strconcat("updates@", tolerances[i], NULL);

		json_put_count(row, key, item->copies[i].updates);
	}
	for (size_t i = 0; tolerances[i]; i++) {
		g_autofree char *key = g_strconcat("estimate@", tolerances[i], NULL);

		json_put_count(row, key, item->copies[i].estimates);
	}
	return row;
}

static bool print_description(struct trace *trace, const struct arguments *arguments,
                              GError **error)
{
	static const char *const usual[] = {"0.01%", "0.1%", "1%", NULL};
	const char *const *texts = arguments_given(arguments, "tolerance")
	                                   ? arguments_texts(arguments, "tolerance")
	                                   : usual;
	struct tolerance tolerance;
	struct trace_extent extent = trace_extent(trace);

	for (size_t i = 0; texts[i]; i++)
		if (!tolerance_parse(&tolerance, texts[i], strlen(texts[i]), error))
			arguments_reject(arguments, "--tolerance: %s", (*error)->message);
	struct profile *profile = profile_new(trace, texts, error);
	g_autoptr(json_object) results = json_object_new_array();
	g_autoptr(GString) out = g_string_new(NULL);
	double seconds = nanos_to_seconds(extent.last) - nanos_to_seconds(extent.first);

	if (!profile)
		return false;
	for (size_t i = 0; i < profile->count; i++)
		json_object_array_add(results, describe_item(trace_item(trace, i),
		                                             &profile->items[i], seconds, texts));
	profile_free(profile);
	if (arguments_given(arguments, "json"))
		results_write_json(results, out);
	else
		results_write_text(results, out);
	fputs(out->str, stdout);
	return true;
}

static bool print(struct trace *trace, const struct arguments *arguments, GError **error)
{
	if (arguments_given(arguments, "describe"))
		return print_description(trace, arguments, error);
	if (arguments_given(arguments, "define"))
		return print_derived(trace, arguments, error);
	return print_rows(trace, error);
}

static void check_usage(const struct arguments *arguments)
{
	arguments_reject_without(arguments, "tolerance", "describe");
	arguments_reject_without(arguments, "json", "describe");
	arguments_reject_without(arguments, "items", "generate");
	arguments_reject_without(arguments, "duration", "generate");
	arguments_reject_without(arguments, "rate", "generate");
	if (arguments_given(arguments, "describe") && arguments_given(arguments, "define"))
		arguments_reject(
			arguments,
			"to describe a derived item, pipe it into \"nearcast trace - --describe\"");
}

static int run(const struct arguments *arguments)
{
	GError *error = NULL;

	check_usage(arguments);
	struct trace *trace = arguments_given(arguments, "generate")
	                              ? generate(arguments)
	                              : trace_options_open(arguments, &error);

	if (!trace)
		return terminal_fail(error);
	bool is_done = print(trace, arguments, &error);

	trace_free(trace);
	return is_done ? EXIT_SUCCESS : terminal_fail(error);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "print recorded values in the normal form, or describe them",
	.operands = "FILE...",
	.details = "A FILE is CSV or JSON, which may be compressed or in an archive; an http(s) "
		   "URL; or - for standard input. Several are merged by time. The normal form is "
		   "CSV with the header time,item,value, sorted by time in seconds.",
	.example = "nearcast trace AAPL.csv MSFT.csv --define 'PORTFOLIO=100*AAPL+50*MSFT'",
	.options = (const struct command_option *const[]){own_options, trace_options, NULL},
	.run = run,
};
