#include "lab/live/client_plan.h"

#include <math.h>

/* Steps are clamped to the range that a tolerance can express. */
#define SMALLEST_STEP 1e-17
#define LARGEST_STEP 1e17

struct move {
	size_t item;
	double size;
};

static int compare_moves(const void *a, const void *b)
{
	const struct move *first = a, *second = b;

	if (first->item != second->item)
		return first->item < second->item ? -1 : 1;
	return (first->size > second->size) - (first->size < second->size);
}

static GArray *sorted_moves(const struct recording *trace)
{
	GArray *moves = g_array_new(FALSE, FALSE, sizeof(struct move));
	double *latest = g_new(double, trace->items->len);

	for (size_t item = 0; item < trace->items->len; item++)
		latest[item] = NAN;
	for (size_t i = 0; i < trace->row_count; i++) {
		size_t item = trace->rows[i].item;
		double value = g_ascii_strtod(trace->rows[i].value, NULL);
		struct move move = {item, fabs(value - latest[item])};

		if (move.size > 0)
			g_array_append_val(moves, move);
		if (!isnan(value))
			latest[item] = value;
	}
	g_free(latest);
	g_array_sort(moves, compare_moves);
	return moves;
}

/* Each item's step: the median size of its changes, or 1 if it never changes. */
static double *item_steps(const struct recording *trace)
{
	g_autoptr(GArray) sorted = sorted_moves(trace);
	const struct move *moves = (const void *)sorted->data;
	double *steps = g_new(double, trace->items->len);

	for (size_t item = 0, first = 0, end = 0; item < trace->items->len; item++, first = end) {
		while (end < sorted->len && moves[end].item == item)
			end++;
		steps[item] = end > first ? moves[(first + end) / 2].size : 1;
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
	size_t *deck = g_new(size_t, items);

	for (size_t item = 0; item < items; item++)
		deck[item] = item;
	for (unsigned client = 0; client < recipe->clients; client++) {
		unsigned node = recipe->repositories
		                        ? recipe->sources + client % recipe->repositories
		                        : client % recipe->sources;

		g_array_append_val(client_plan->nodes, node);
		for (size_t dealt = 0; dealt < MIN(items, recipe->items_per_client); dealt++) {
			int card = g_rand_int_range(random, (int)dealt, (int)items);
			size_t item = deck[card];
			char tolerance[G_ASCII_DTOSTR_BUF_SIZE];

			deck[card] = deck[dealt];
			deck[dealt] = item;
			g_ascii_formatd(tolerance, sizeof(tolerance), "%.3g",
			                steps[item] *
			                        draw_steps(random, recipe->stringent_percent));
			add_planned(client_plan, trace, client, item, tolerance, steps[item]);
		}
	}
	g_free(deck);
	return client_plan;
}

struct client_plan *client_plan_of_scenario(const struct scenario *plan,
                                            const struct recording *trace)
{
	struct client_plan *client_plan = client_plan_new();
	g_autofree double *steps = item_steps(trace);

	for (unsigned node = scenario_source_count(plan); node < plan->names->len; node++)
		g_array_append_val(client_plan->nodes, node);
	for (size_t i = 0; i < plan->interests->len; i++) {
		const struct interest *interest = scenario_interest(plan, i);
		size_t item;

		recording_find(trace, interest->item, &item);
		add_planned(client_plan, trace, interest->node - scenario_source_count(plan), item,
		            interest->tolerance_text, steps[item]);
	}
	return client_plan;
}
