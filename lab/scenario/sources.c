/* A scenario's sources, and which items each of them owns. */
#include "lab/scenario/scenario.h"

#include "core/protocol/limits.h"

unsigned scenario_add_source(struct scenario *scenario, const char *name)
{
	g_ptr_array_add(scenario->prefixes, g_ptr_array_new_null_terminated(1, NULL, TRUE));
	return scenario_add_node(scenario, name);
}

bool scenario_add_prefix(struct scenario *scenario, unsigned source, const char *prefix)
{
	if (!prefix_map_add(&scenario->owners, prefix, source))
		return false;
	g_ptr_array_add(scenario->prefixes->pdata[source],
	                g_string_chunk_insert(scenario->texts, prefix));
	return true;
}

const char *const *scenario_prefixes(const struct scenario *scenario, unsigned source)
{
	return (const char *const *)((GPtrArray *)scenario->prefixes->pdata[source])->pdata;
}

bool scenario_find_owner(const struct scenario *scenario, const char *item, unsigned *source)
{
	return prefix_map_find(&scenario->owners, span_of(item), source);
}

unsigned *scenario_owners(const struct scenario *scenario, const struct recording *recording)
{
	unsigned *owners = g_new0(unsigned, recording->items->len);

	for (size_t item = 0; item < recording->items->len; item++)
		scenario_find_owner(scenario, recording->items->pdata[item], &owners[item]);
	return owners;
}

/* Neighbours in a trace often change together, so the items are dealt out in turn. */
void scenario_share_out(struct scenario *scenario, unsigned sources, const char *const *items,
                        size_t count)
{
	if (sources <= 1) {
		scenario_add_prefix(scenario, scenario_add_source(scenario, "source"), "");
		return;
	}
	for (unsigned i = 0; i < sources; i++) {
		g_autofree char *name = g_strdup_printf("s%u", i + 1);
		unsigned source = scenario_add_source(scenario, name);

		for (size_t item = i; item < count; item += sources)
			scenario_add_prefix(scenario, source, items[item]);
	}
}

bool scenario_check_sources(unsigned sources, const struct recording *recording, GError **error)
{
	unsigned items = recording->items->len;

	return sources <= 1 || (items >= sources && items <= sources * MAX_PREFIXES) ||
	       error_set(error,
	                 "--sources deals from 1 to %d items to each source, and the trace has %u; "
	                 "or give a --scenario with prefixes in sources.csv",
	                 MAX_PREFIXES, items);
}

bool scenario_check_items(const struct scenario *scenario, const struct recording *recording,
                          GError **error)
{
	for (size_t i = 0; i < scenario->interests->len; i++) {
		const struct interest *interest = scenario_interest(scenario, i);

		if (!recording_find(recording, interest->item, &(size_t){0}))
			return error_set(
				error,
				"%s wants %s, which is not in the trace; use the trace that "
				"the scenario was made for, or take the row out of "
				"interests.csv",
				quote(scenario->names->pdata[interest->node]).text,
				quote(interest->item).text);
	}
	for (size_t i = 0; i < recording->items->len; i++)
		if (!scenario_find_owner(scenario, recording->items->pdata[i], &(unsigned){0}))
			return error_set(error,
			                 "no source owns %s, which is in the trace; add a row to "
			                 "sources.csv, where * stands for all the rest",
			                 quote(recording->items->pdata[i]).text);
	return scenario->interests->len > 0 ||
	       error_set(error, "no repository wants any item, so there is nothing to measure");
}
