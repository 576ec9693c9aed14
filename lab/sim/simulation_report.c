#include "lab/sim/simulation_report.h"

static double mean_delay_ms(const struct scenario *scenario)
{
	double nodes = scenario->names->len, total = 0;

	for (unsigned a = 0; a < scenario->names->len; a++)
		for (unsigned b = 0; b < a; b++)
			total += (double)scenario_delay(scenario, a, b) / MILLISECOND;
	return total / (nodes * (nodes - 1) / 2);
}

void report_workload(struct report *report, const struct workload *workload)
{
	const struct recording *recording = workload->recording;
	const struct scenario *scenario = workload->scenario;
	unsigned sources = scenario_source_count(scenario);

	report_paragraph(report,
	                 "The trace is %s: %zu values of %u items, over %.0f seconds. %u %s "
	                 "%u repositories, which keep %u copies between them. The mean delay "
	                 "between two nodes is %.3g ms. Fidelity loss is the share of the time in "
	                 "which a copy is NaN or outside its tolerance.",
	                 workload->own_recording ? "synthetic" : "recorded", recording->row_count,
	                 recording->items->len, nanos_to_seconds(recording_length(recording)),
	                 sources, sources == 1 ? "source feeds" : "sources feed",
	                 scenario_repository_count(scenario), scenario->interests->len,
	                 mean_delay_ms(scenario));
}

void report_overlay(struct report *report, const struct simulation *simulation)
{
	const char *item = scenario_interest(simulation_workload(simulation)->scenario, 0)->item;
	g_autofree char *of_one = g_strdup_printf("The overlay: the tree of %s", item);
	g_autoptr(drawing_type) all = simulation_draw(simulation, NULL);
	g_autoptr(drawing_type) one = simulation_draw(simulation, item);

	report_drawing(report, "The overlay at the end: all links", all);
	report_drawing(report, of_one, one);
}

void report_sweep(struct report *report, json_object *results, size_t settings)
{
	static const char *const figures[] = {"fidelity_loss_percent", "messages"};
	g_autoptr(GPtrArray) lines = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	const char *x_key = NULL;
	json_object_iter cell;

	json_object_object_foreachC(json_object_array_get_idx(results, 0), cell)
	{
		if (settings-- == 0)
			break;
		if (!x_key && results_are_numeric(results, cell.key))
			x_key = cell.key;
		else
			g_ptr_array_add(lines, cell.key);
	}
	for (size_t i = 0; x_key && i < G_N_ELEMENTS(figures); i++) {
		g_autoptr(plot_type) figure =
			results_plot(results, x_key, figures[i], (const char *const *)lines->pdata);

		report_plot(report, i == 0 ? "Loss" : "Updates between nodes", figure);
	}
	report_table(report, "Every run", results);
}
