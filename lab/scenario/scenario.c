#include "lab/scenario/scenario.h"

#include <string.h>

struct scenario *scenario_new(void)
{
	struct scenario *scenario = g_new(struct scenario, 1);

	*scenario = (struct scenario){
		.names = g_ptr_array_new(),
		.interests = g_array_new(FALSE, FALSE, sizeof(struct interest)),
		.notes = g_ptr_array_new_with_free_func(g_free),
		.numbers = g_hash_table_new(g_str_hash, g_str_equal),
		.prefixes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
		.delays = g_array_new(FALSE, FALSE, sizeof(nanos)),
		.uplinks = g_array_new(FALSE, TRUE, sizeof(double)),
		.texts = g_string_chunk_new(4096),
	};
	return scenario;
}

void scenario_free(struct scenario *scenario)
{
	g_ptr_array_unref(scenario->names);
	g_array_unref(scenario->interests);
	g_ptr_array_unref(scenario->notes);
	g_hash_table_unref(scenario->numbers);
	g_ptr_array_unref(scenario->prefixes);
	prefix_map_clear(&scenario->owners);
	g_array_unref(scenario->delays);
	g_array_unref(scenario->uplinks);
	g_string_chunk_free(scenario->texts);
	g_free(scenario);
}

/* Delays are kept as a triangle, which grows by one row for each node. */
static nanos *delay_between(const struct scenario *scenario, size_t a, size_t b)
{
	size_t row = MAX(a, b);

	return &g_array_index(scenario->delays, nanos, row * (row + 1) / 2 + MIN(a, b));
}

unsigned scenario_add_node(struct scenario *scenario, const char *name)
{
	unsigned node = scenario->names->len;
	char *kept = g_string_chunk_insert(scenario->texts, name);

	g_ptr_array_add(scenario->names, kept);
	g_hash_table_insert(scenario->numbers, kept, GUINT_TO_POINTER(node));
	g_array_set_size(scenario->delays, scenario->delays->len + node + 1);
	for (unsigned other = 0; other <= node; other++)
		scenario_set_delay(scenario, node, other, other == node ? 0 : NEVER);
	return node;
}

bool scenario_find(const struct scenario *scenario, const char *name, unsigned *node)
{
	void *number = NULL;
	bool is_known = g_hash_table_lookup_extended(scenario->numbers, name, NULL, &number);

	*node = GPOINTER_TO_UINT(number);
	return is_known;
}

bool scenario_add_interest(struct scenario *scenario, unsigned node, const char *item,
                           const char *tolerance, GError **error)
{
	struct interest interest = {
		.node = node,
		.item = g_string_chunk_insert_const(scenario->texts, item),
		.tolerance_text = g_string_chunk_insert_const(scenario->texts, tolerance),
	};

	if (!tolerance_parse(&interest.tolerance, tolerance, strlen(tolerance), error))
		return false;
	g_array_append_val(scenario->interests, interest);
	return true;
}

nanos scenario_delay(const struct scenario *scenario, unsigned a, unsigned b)
{
	return *delay_between(scenario, a, b);
}

void scenario_set_delay(struct scenario *scenario, unsigned a, unsigned b, nanos delay)
{
	*delay_between(scenario, a, b) = delay;
}

double scenario_uplink(const struct scenario *scenario, unsigned node)
{
	return node < scenario->uplinks->len ? g_array_index(scenario->uplinks, double, node) : 0;
}

void scenario_set_uplink(struct scenario *scenario, unsigned node, double rate)
{
	g_array_set_size(scenario->uplinks, scenario->names->len);
	g_array_index(scenario->uplinks, double, node) = rate;
}

bool scenario_has_uplinks(const struct scenario *scenario)
{
	return scenario->uplinks->len > 0;
}
