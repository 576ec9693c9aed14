#include "lab/live/client_plan.h"

#include <math.h>

/* Steps are clamped to the range that a tolerance can express. */
#define SMALLEST_STEP 1e-17
#define LARGEST_STEP 1e17

struct change {
	size_t item;
	double size;
};

static int compare_changes(const void *a, const void *b)
{
	const struct change *first = a, *second = b;

	if (first->item != second->item)
		return first->item < second->item ? -1 : 1;
	return (first->size > second->size) - (first->size < second->size);
}

static GArray *sorted_changes(const struct recording *trace)
{
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));
	double *latest = g_new(double, trace->items->len);

	for (size_t item = 0; item < trace->items->len; item++)
		latest[item] = NAN;
	for (size_t i = 0; i < trace->row_count; i++) {
		size_t item = trace->rows[i].item;
		double value = g_ascii_strtod(trace->rows[i].value, NULL);
		struct change change = {item, fabs(value - latest[item])};

		if (change.size > 0)
			g_array_append_val(changes, change);
		if (!isnan(value))
			latest[item] = value;
	}
	g_free(latest);
	g_array_sort(changes, compare_changes);
	return changes;
}

/* Each item's step: the median size of its changes, or 1 if it never changes. */
static double *item_steps(const struct recording *trace)
{
	g_autoptr(GArray) sorted = sorted_changes(trace);
	const struct change *changes = (const void *)sorted->data;
	double *steps = g_new(double, trace->items->len);

	for (size_t item = 0, first = 0, end = 0; item < trace->items->len; item++, first = end) {
		while (end < sorted->len && changes[end].item == item)
			end++;
		steps[item] = end > first ? changes[(first + end) / 2].size : 1;
		steps[item] = CLAMP(steps[item], SMALLEST_STEP, LARGEST_STEP);
	}
	return steps;
}

static struct client_plan *client_plan_new(void)
{
	struct client_plan client_plan = {g_array_new(FALSE, FALSE, sizeof(unsigned)),
	                                  g_array_new(FALSE, FALSE, sizeof(struct planned_copy)),
	                                  g_string_chunk_new(4096)};

	return g_memdup2(&client_plan, sizeof(client_plan));
}

void client_plan_free(struct client_plan *client_plan)
{
	g_array_unref(client_plan->nodes);
	g_array_unref(client_plan->copies);
	g_string_chunk_free(client_plan->texts);
	g_free(client_plan);
}

static void add_planned(struct client_plan *client_plan, const struct recording *trace,
                        unsigned client, size_t item, const char *tolerance, double step)
{
	g_autofree char *subscription = g_strjoin("@", trace->items->pdata[item], tolerance, NULL);
	struct planned_copy planned = {client, item,
	                               g_string_chunk_insert(client_plan->texts, subscription),
	                               .is_stringent = false};
	struct value first;

	tolerance_parse(&planned.tolerance, tolerance, strlen(tolerance), NULL);
	value_parse(&first, trace->first_values[item], strlen(trace->first_values[item]), NULL);
	planned.is_stringent = fixed_to_double(tolerance_radius(&planned.tolerance, &first)) <
	                       STRINGENT_STEPS * step;
	g_array_append_val(client_plan->copies, planned);
}

static double draw_steps(GRand *random, double stringent_percent)
{
	if (g_rand_double_range(random, 0, 100) < stringent_percent)
		return g_rand_double_range(random, 1, STRINGENT_STEPS * 0.99);
	return g_rand_double_range(random, STRINGENT_STEPS * 1.01, LENIENT_STEPS);
}

struct client_plan *client_plan_generate(const struct client_recipe *recipe,
                                         const struct recording *trace)
{
	struct client_plan *client_plan = client_plan_new();
	size_t items = trace->items->len;
	g_autoptr(GRand) random = g_rand_new_with_seed(recipe->seed);
	g_autofree double *steps = item_steps(trace);
	size_t *shuffled = g_new(size_t, items);

	for (size_t item = 0; item < items; item++)
		shuffled[item] = item;
	for (unsigned client = 0; client < recipe->clients; client++) {
		unsigned node = recipe->repositories
		                        ? recipe->sources + client % recipe->repositories
		                        : client % recipe->sources;

		g_array_append_val(client_plan->nodes, node);
		for (size_t taken = 0; taken < MIN(items, recipe->items_per_client); taken++) {
			int pick = g_rand_int_range(random, (int)taken, (int)items);
			size_t item = shuffled[pick];
			char tolerance[G_ASCII_DTOSTR_BUF_SIZE];

			shuffled[pick] = shuffled[taken];
			shuffled[taken] = item;
			g_ascii_formatd(tolerance, sizeof(tolerance), "%.3g",
			                steps[item] *
			                        draw_steps(random, recipe->stringent_percent));
			add_planned(client_plan, trace, client, item, tolerance, steps[item]);
		}
	}
	g_free(shuffled);
	return client_plan;
}

struct client_plan *client_plan_of_scenario(const struct scenario *scenario,
                                            const struct recording *trace)
{
	struct client_plan *client_plan = client_plan_new();
	g_autofree double *steps = item_steps(trace);

	for (unsigned node = scenario_source_count(scenario); node < scenario->names->len; node++)
		g_array_append_val(client_plan->nodes, node);
	for (size_t i = 0; i < scenario->interests->len; i++) {
		const struct interest *interest = scenario_interest(scenario, i);
		size_t item;

		recording_find(trace, interest->item, &item);
		add_planned(client_plan, trace, interest->node - scenario_source_count(scenario),
		            item, interest->tolerance_text, steps[item]);
	}
	return client_plan;
}
