/* What the simulator takes for each update, as the overlay grows. */
#include "bench/support/harness.h"

#define BASELINE "--layout levels --queue fifo --cooperation full --degree 3"

static const struct shape {
	const char *algorithms;
	const char *options;
	unsigned repositories;
} shapes[] = {
	{"baseline", BASELINE, 100}, {"baseline", BASELINE, 300}, {"baseline", BASELINE, 1000},
	{"defaults", "", 100},       {"defaults", "", 300},       {"defaults", "", 1000},
};

static json_object *simulate(const char *command, struct process_end *end)
{
	g_auto(GStrv) words = NULL;
	GError *error = NULL;

	g_shell_parse_argv(command, NULL, &words, &error);
	harness_check(error);
	struct process *simulation =
		harness_spawn("the simulation", (const char *const *)words, NULL);
	json_object *figures = json_object_from_fd(simulation->output);

	*end = harness_reap(simulation);
	harness_require(figures, "the simulation was killed");
	return figures;
}

static void measure(const struct shape *shape, const char *program, const char *trace,
                    json_object *row)
{
	g_autofree char *input = trace ? g_shell_quote(trace) : g_strdup("");
	g_autofree char *command =
		g_strdup_printf("%s simulate %s --json --stringent 80 --repositories %u %s",
	                        program, input, shape->repositories, shape->options);
	struct process_end end;
	g_autoptr(json_object) figures = simulate(command, &end);
	double messages = row_number(figures, "messages");

	json_put_text(row, "algorithms", shape->algorithms);
	json_put_count(row, "repositories", shape->repositories);
	json_put_count(row, "messages", (uint64_t)messages);
	harness_add_figure(row, "cpu_seconds", end.cpu_seconds);
	harness_add_figure(row, "ns_per_message", 1e9 * end.cpu_seconds / MAX(messages, 1));
	json_put_count(row, "peak_mib", end.peak_bytes >> 20);
}

int main(int count, char **words)
{
	g_autoptr(json_object) results = json_object_new_array();

	harness_require(count >= 2, "usage: simulator NEARCAST [TRACE]");
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
		measure(&shapes[i], words[1], words[2], harness_add_row(results));
	harness_print(results);
	return EXIT_SUCCESS;
}
