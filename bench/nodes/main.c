/* Measures nearcast's nodes beside other brokers, and along each of their paths. */
#include "bench/nodes/comparison.h"
#include "bench/support/harness.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "net/io/loop.h"

#include <signal.h>

static const struct trace_recipe market = {
	.items = 10, .duration = 3600 * SECOND, .rate = 6, .seed = 1};

static const struct comparison *comparison_named(const char *name)
{
	for (const struct comparison *comparison = comparisons; comparison->name; comparison++)
		if (!strcmp(comparison->name, name))
			return comparison;
	terminal_note("there is no shape %s; these are the shapes:", quote(name).text);
	for (const struct comparison *comparison = comparisons; comparison->name; comparison++)
		fprintf(stderr, "  %-16s%s\n", comparison->name, comparison->summary);
	_Exit(EXIT_USAGE);
}

static int run_comparisons(const struct bench *bench, char **names)
{
	bool has_passed = true;

	for (char **name = names; *name; name++)
		comparison_named(*name);
	for (const struct comparison *comparison = comparisons; comparison->name; comparison++)
		if (!names[0] || g_strv_contains((const char *const *)names, comparison->name))
			has_passed &= comparison_run(comparison, bench);
	return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **words)
{
	struct bench bench = {0};
	g_autofree char *nearcast = NULL, *folder = NULL, *trace = NULL;
	g_auto(GStrv) extra_peers = NULL, rows = NULL;
	const GOptionEntry options[] = {
		{"nearcast", 0, 0, G_OPTION_ARG_FILENAME, &nearcast, "the program", "FILE"},
		{"folder", 0, 0, G_OPTION_ARG_FILENAME, &folder, "has cert.pem and key.pem", "DIR"},
		{"peer", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &extra_peers, "another server", "FILE"},
		{"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace, "for the ticks", "FILE"},
		{"rounds", 0, 0, G_OPTION_ARG_INT, &bench.rounds, "to take the median of", "N"},
		{"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &bench.seconds, "of publishing", "X"},
		{"row", 0, 0, G_OPTION_ARG_STRING_ARRAY, &rows, "only these rows", "LABEL"},
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GOptionContext) parser = g_option_context_new("[SHAPE]...");
	GError *error = NULL;

	g_option_context_add_main_entries(parser, options, NULL);
	g_option_context_parse(parser, &count, &words, &error);
	harness_check(error);
	harness_require(nearcast && folder && bench.rounds >= 0,
	                "needs --nearcast, --folder and no negative --rounds");
	g_autoptr(GPtrArray) peers = peers_find((const char *const *)extra_peers, &error);
	g_autoptr(recording_type) ticks =
		peers ? recording_new(harness_open_trace(trace, &market), &error) : NULL;

	harness_check(error);
	bench = (struct bench){nearcast,
	                       folder,
	                       peers,
	                       ticks,
	                       bench.rounds,
	                       bench.seconds,
	                       (const char *const *)rows};
	signal(SIGPIPE, SIG_IGN);
	descriptors_raise_limit();
	printf("Ratios are to the best peer, or else to the first row. The ticks are %s.\n\n",
	       trace ? trace : "synthetic");
	return run_comparisons(&bench, words + 1);
}
