#include "lab/live/summary.h"

#include "lab/live/player.h"
#include "lab/report/report.h"
#include "lab/report/results.h"
#include "lab/status.h"

/* What a broker without tolerances would deliver: every row to everyone who follows its item. */
static uint64_t unfiltered_deliveries(const struct live_plan *plan)
{
	const struct recording *trace = plan->trace;
	size_t *followers = g_new0(size_t, trace->items->len);
	uint64_t deliveries = 0;

	for (size_t i = 0; i < plan->client_plan->copies->len; i++)
		followers[client_plan_copy(plan->client_plan, i)->item]++;
	for (size_t i = 0; i < trace->row_count; i++)
		if (!row_is_first(trace, &trace->rows[i]))
			deliveries += followers[trace->rows[i].item];
	g_free(followers);
	return deliveries;
}

json_object *summary_figures(const struct live_plan *plan, const struct live_result *result)
{
	json_object *row = json_object_new_object();
	uint64_t unfiltered = unfiltered_deliveries(plan);

	row_add_number(row, "fidelity_loss_percent", fidelity_loss_percent(result->meter));
	row_add_number(row, "reported_loss_percent", result->reported_loss_percent);
	json_put_count(row, "settled_violations", result->settled_violations);
	json_put_count(row, "updates", plan->trace->row_count - plan->trace->items->len);
	json_put_count(row, "messages", result->messages);
	json_put_count(row, "client_deliveries", result->deliveries);
	json_put_count(row, "client_deliveries_unfiltered", unfiltered);
	row_add_number(row, "deliveries_saved_percent",
	               unfiltered ? 100 - 100 * (double)result->deliveries / (double)unfiltered
	                          : 0);
	row_add_number(row, "seconds", nanos_to_seconds(result->took));
	return row;
}

struct group {
	size_t copies;
	double summed_loss;
};

static void group_add(struct group *group, const struct live_result *result, size_t copy)
{
	group->copies++;
	group->summed_loss += fidelity_copy_loss_percent(result->meter, copy);
}

static void add_group_row(json_object *table, const char *key, json_object *label,
                          struct group group)
{
	json_object *row = json_object_new_object();

	json_object_object_add(row, key, label);
	json_put_count(row, "copies", group.copies);
	row_add_number(row, "fidelity_loss_percent", group.summed_loss / (double)group.copies);
	json_object_array_add(table, row);
}

static size_t *node_levels(const struct live_plan *plan, const struct live_result *result)
{
	size_t count = plan->nodes->names->len;
	size_t *levels = g_new0(size_t, count);

	for (size_t i = 0; i < json_count(result->overlay, "nodes"); i++) {
		json_object *status = json_element(result->overlay, "nodes", i);
		unsigned node;

		if (scenario_find(plan->nodes, row_text(status, "name"), &node))
			levels[node] = MIN((size_t)row_number(status, "level"), count - 1);
	}
	return levels;
}

json_object *summary_by_level(const struct live_plan *plan, const struct live_result *result)
{
	const struct client_plan *client_plan = plan->client_plan;
	json_object *table = json_object_new_array();
	g_autofree size_t *levels = node_levels(plan, result);
	struct group *groups = g_new0(struct group, plan->nodes->names->len);

	for (size_t i = 0; i < client_plan->copies->len; i++) {
		unsigned client = client_plan_copy(client_plan, i)->client;

		group_add(&groups[levels[client_plan_node(client_plan, client)]], result, i);
	}
	for (unsigned level = 0; level < plan->nodes->names->len; level++)
		if (groups[level].copies > 0)
			add_group_row(table, "level", json_object_new_int64(level), groups[level]);
	g_free(groups);
	return table;
}

json_object *summary_by_tolerance(const struct live_plan *plan, const struct live_result *result)
{
	static const char *const kinds[] = {"stringent", "lenient"};
	json_object *table = json_object_new_array();
	struct group groups[G_N_ELEMENTS(kinds)] = {0};

	for (size_t i = 0; i < plan->client_plan->copies->len; i++)
		group_add(&groups[!client_plan_copy(plan->client_plan, i)->is_stringent], result,
		          i);
	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
		if (groups[kind].copies > 0)
			add_group_row(table, "tolerance", json_object_new_string(kinds[kind]),
			              groups[kind]);
	return table;
}

static void report_overlay(struct report *report, const struct live_result *result)
{
	g_autoptr(drawing_type) drawing = status_draw(result->overlay);

	report_heading(report, "The overlay");
	report_drawing(report, "Who fed whom, at the end of the run", drawing);
}

bool summary_save_report(const struct live_plan *plan, const struct live_result *result,
                         const char *introduction, const char *path, GError **error)
{
	g_autoptr(report_type) report = report_new("A live run");
	g_autoptr(json_object) figures = summary_figures(plan, result);
	g_autoptr(json_object) by_level = summary_by_level(plan, result);
	g_autoptr(json_object) by_tolerance = summary_by_tolerance(plan, result);

	report_paragraph(report, "%s", introduction);
	report_figures(report, figures);
	report_heading(report, "Fidelity");
	report_fidelity(report, result->meter, "clients");
	report_table(report, "Loss by level", by_level);
	report_table(report, "Loss by tolerance", by_tolerance);
	if (plan->nodes->names->len > 1)
		report_overlay(report, result);
	return report_save(report, path, error);
}
