#include "lab/report/paper.h"

#include <math.h>

#define DEGREES "degree=1,2,3,4,6,10,20,50,100"
#define LOSS "fidelity_loss_percent"

/* The rows of one line of a plot, which follow each other in the results. */
struct line {
	json_object *results;
	size_t first;
	size_t end;
};

static json_object *line_row(struct line line, size_t i)
{
	return json_object_array_get_idx(line.results, line.first + i);
}

static size_t line_length(struct line line)
{
	return line.end - line.first;
}

static const char *line_name(const struct study *study, struct line line)
{
	return row_text(line_row(line, 0), study->line_key);
}

/* The line that starts at row `first`. It is empty if `first` is past the last row. */
static struct line line_at(const struct study *study, json_object *results, size_t first)
{
	struct line line = {results, first, first};

	while (line.end < json_object_array_length(results) &&
	       g_str_equal(row_text(line_row(line, line_length(line)), study->line_key),
	                   line_name(study, line)))
		line.end++;
	return line;
}

static json_object *least_loss(struct line line)
{
	json_object *best = line_row(line, 0);

	for (size_t i = 1; i < line_length(line); i++)
		if (row_number(line_row(line, i), LOSS) < row_number(best, LOSS))
			best = line_row(line, i);
	return best;
}

static bool has_loss(struct line line)
{
	for (size_t i = 0; i < line_length(line); i++)
		if (row_number(line_row(line, i), LOSS) > 0)
			return true;
	return false;
}

static void find_best_degrees(const struct study *study, json_object *results, GString *finding)
{
	g_autofree char *option = g_strdelimit(g_strdup(study->line_key), "_", '-');

	for (struct line line = line_at(study, results, 0); line_length(line) > 0;
	     line = line_at(study, results, line.end)) {
		json_object *best = least_loss(line), *last = line_row(line, line_length(line) - 1);

		if (!has_loss(line)) {
			g_string_append_printf(finding,
			                       "With --%s %s, there is no loss at any degree.\n",
			                       option, line_name(study, line));
			continue;
		}
		g_string_append_printf(finding,
		                       "With --%s %s, loss is least at degree %s (%.3g%%), and is "
		                       "%.3g%% at degree %s.\n",
		                       option, line_name(study, line), row_text(best, "degree"),
		                       row_number(best, LOSS), row_number(last, LOSS),
		                       row_text(last, "degree"));
	}
}

static double ratio_at(struct line first, struct line second, size_t i, const char *key)
{
	return row_number(line_row(second, i), key) / fmax(row_number(line_row(first, i), key), 1);
}

/* Describes the least and the greatest ratio of the second line of results to the first. */
static void find_ratios(const struct study *study, json_object *results, GString *finding)
{
	struct line first = line_at(study, results, 0), second = line_at(study, results, first.end);

	for (const struct study_figure *figure = study->figures; figure->key; figure++) {
		const char *key = figure->key;
		size_t least = 0, most = 0;

		for (size_t i = 0; i < line_length(first); i++) {
			if (ratio_at(first, second, i, key) < ratio_at(first, second, least, key))
				least = i;
			if (ratio_at(first, second, i, key) > ratio_at(first, second, most, key))
				most = i;
		}
		g_string_append_printf(finding,
		                       "%s, %s-based over %s-based: from %.3g times at degree %s "
		                       "to %.3g times at degree %s.\n",
		                       figure->caption, line_name(study, second),
		                       line_name(study, first), ratio_at(first, second, least, key),
		                       row_text(line_row(first, least), "degree"),
		                       ratio_at(first, second, most, key),
		                       row_text(line_row(first, most), "degree"));
	}
}

static void find_violations(const struct study *study, json_object *results, GString *finding)
{
	for (struct line line = line_at(study, results, 0); line_length(line) > 0;
	     line = line_at(study, results, line.end)) {
		double most = 0;

		for (size_t i = 0; i < line_length(line); i++)
			most = fmax(most, row_number(line_row(line, i), "settled_violations"));
		g_string_append_printf(finding,
		                       "The %s filter leaves %s%.0f copies outside their tolerance "
		                       "once nothing is in flight.\n",
		                       line_name(study, line), most > 0 ? "up to " : "", most);
	}
}

const struct study paper_studies[] = {
	{
		.title = "Missed updates",
		.claim =
			"A provider that filters by its dependent's tolerance alone, as if its own "
			"copy were exact, misses updates.",
		.axes = {"filter=safe,naive", "degree=2,3,4,6,10"},
		.line_key = "filter",
		.figures = {{"Loss", LOSS}, {"Copies left wrong at the end", "settled_violations"}},
		.find = find_violations,
	},
	{
		.title = "Checks and messages under the two taggings",
		.claim = "Repository-based tagging needs fewer checks at the source, and "
			 "source-based tagging sends fewer messages. Sends are free here, so that "
			 "no backlog hides any.",
		.axes = {"send-cost=0s", "tagging=repository,source", DEGREES},
		.line_key = "tagging",
		.figures = {{"Checks at the source", "source_checks"}, {"Messages", "messages"}},
		.find = find_ratios,
	},
	{
		.title = "Loss against the degree of cooperation",
		.claim = "Loss is high with too little cooperation and with too much. The fewer "
			 "tolerances are stringent, the lower it is.",
		.axes = {"stringent=0,20,50,80,100", DEGREES},
		.line_key = "stringent",
		.figures = {{"Loss, by the percentage of stringent tolerances", LOSS},
                            {"Messages", "messages"}},
		.find = find_best_degrees,
	},
	{
		.title = "Network delay",
		.claim = "Network delays dominate at low degrees, so longer delays call for more "
			 "cooperation.",
		.axes = {"mean-delay=5ms,25ms,100ms,250ms", DEGREES},
		.line_key = "mean_delay",
		.figures = {{"Loss", LOSS}, {"The best degree", "degree"}},
		.find = find_best_degrees,
	},
	{
		.title = "Computation delay",
		.claim = "Computation delays dominate at high degrees, so costlier sends call for "
			 "less cooperation.",
		.axes = {"send-cost=2.5ms,5ms,12.5ms,25ms", DEGREES},
		.line_key = "send_cost",
		.figures = {{"Loss", LOSS}, {"The best degree", "degree"}},
		.find = find_best_degrees,
	},
	{
		.title = "Controlled cooperation",
		.claim = "If each node uses only as much of its offered degree as the delays "
			 "justify, loss no longer rises with the offer: the U becomes an L.",
		.axes = {"cooperation=full,controlled", DEGREES},
		.line_key = "cooperation",
		.figures = {{"Loss", LOSS}, {"Most dependents of any node", "max_dependents"}},
		.find = find_best_degrees,
	},
	{0},
};

static struct plot *plot_best_degrees(const struct study *study, json_object *results)
{
	g_autoptr(json_object) best = json_object_new_array();

	for (struct line line = line_at(study, results, 0); line_length(line) > 0;
	     line = line_at(study, results, line.end))
		if (has_loss(line))
			json_object_array_add(best, json_object_get(least_loss(line)));
	return results_plot(best, study->line_key, "degree", (const char *[]){NULL});
}

static bool shows_anything(json_object *results)
{
	return has_loss((struct line){results, 0, json_object_array_length(results)});
}

void study_find(const struct study *study, json_object *results, GString *finding)
{
	if (shows_anything(results))
		study->find(study, results, finding);
	else
		g_string_append(finding,
		                "No run had any loss, so this shows nothing. The tolerances may be "
		                "too wide for the trace: try --tolerance-scale 0.1, or less.\n");
}

void study_report(const struct study *study, json_object *results, const char *settings,
                  struct report *report)
{
	const char *const line_keys[] = {study->line_key, NULL};
	g_autoptr(GString) finding = g_string_new(NULL);

	study_find(study, results, finding);
	report_heading(report, study->title);
	report_paragraph(report, "The claim: %s", study->claim);
	report_list(report, finding->str);
	for (const struct study_figure *figure = study->figures;
	     figure->key && shows_anything(results); figure++) {
		g_autoptr(plot_type) plot =
			g_str_equal(figure->key, "degree")
				? plot_best_degrees(study, results)
				: results_plot(results, "degree", figure->key, line_keys);

		report_plot(report, figure->caption, plot);
	}
	report_paragraph(report, "%s", settings);
	report_table(report, "Every run", results);
}
