#include "combiner/import.h"

#include "combiner/bound.h"
#include "query/relay.h"

struct import {
	struct combination_sink sink;
	struct combinations *all;
	struct membership *home;
	struct queries *queries;
	char *name;
	enum operation aspect;
	char *expression;

	struct query_input *input;       /* NULL while the source works it out alone */
	struct combination *combination; /* NULL too then, or if it was refused */
	struct value latest;
	nanos doubted_since;
	bool has_been_vouched; /* since the combination began */
	bool has_had_results;  /* since it was detached */
	bool has_gap;          /* samples are missing since the latest change */
};

static struct import *import_of(struct combination_sink *sink)
{
	return OWNER_OF(sink, struct import, sink);
}

static void relay(struct import *import, const struct value *value, bool is_sample)
{
	if (!is_sample && !import->has_gap && value_same(value, &import->latest))
		return;
	queries_change(import->queries,
	               &(struct item_change){span_of(""), import->input, &import->latest, value,
	                                     .is_sample = is_sample && !import->has_gap,
	                                     .follows_gap = import->has_gap},
	               import->home->node->since_1970);
	import->latest = *value;
	import->has_gap = false;
}

static void relay_result(struct import *import, const struct formula *root)
{
	struct value value;

	decimal_write(&root->value, &value);
	import->has_gap |= root->has_lost_samples ||
	                   (combination_split(import->combination)->miscounts_samples &&
	                    (root->has_sample || !value_same(&value, &import->latest)));
	relay(import, &value, root->has_sample);
}

/* A source vouches for all that it has, so a doubt that lasts must become NaN here. */
static void take_result(struct combination_sink *sink, struct formula *root)
{
	struct import *import = import_of(sink);
	const struct node *node = import->home->node;

	if (formula_bound(root, RADIUS_VOUCHED) == 0) {
		import->has_been_vouched = import->has_had_results = true;
		import->doubted_since = sink->deadline = NEVER;
		relay_result(import, root);
		return;
	}
	import->doubted_since =
		MIN(import->doubted_since, MIN(formula_doubted_since(root), node->now));
	sink->deadline = give_up_time(node, import->doubted_since);
	if (sink->deadline <= node->now) {
		sink->deadline = NEVER;
		relay(import, &value_nan, false);
	} else if (import->has_been_vouched && !root->value.is_nan) {
		relay_result(import, root);
		return;
	}
	import->has_gap |= root->has_lost_samples || (root->has_sample && !root->value.is_nan);
}

static bool is_busy(struct combination_sink *sink)
{
	return queries_are_behind(import_of(sink)->queries);
}

static void set_instant(struct combination_sink *sink, bool begins)
{
	(begins ? queries_begin_instant : queries_end_instant)(import_of(sink)->queries);
}

static void stop(struct import *import)
{
	g_clear_pointer(&import->combination, combination_free);
	/* The source's own windows over a pattern have had only a part of its matches. */
	if (import->input)
		relay_attach(import->queries, g_steal_pointer(&import->input),
		             import->has_had_results, import->home->node->since_1970);
}

static void restart(struct import *import, struct split *split, GError **error)
{
	struct combination *old = import->combination;

	if (!import->input) {
		import->input = relay_detach(import->queries, import->name, import->aspect);
		import->latest = (struct value){.kind = VALUE_ABSENT};
		import->has_had_results = false;
		import->doubted_since = import->sink.deadline = NEVER;
	}
	import->has_been_vouched = false;
	import->combination =
		split ? combination_new_for_sink(import->all, &import->sink, split, error) : NULL;
	g_clear_pointer(&old, combination_free);
	if (!import->combination)
		relay(import, &value_nan, false);
}

void import_follow_owners(struct import *import)
{
	struct span text = span_of(import->expression);
	g_autoptr(expression_tree) tree = expression_parse(text, NULL);
	g_autoptr(GError) error = NULL;

	work_charge(&import->home->node->work, WORK_STEP * text.length);
	if (tree) {
		struct ownership ownership = expression_ownership(tree, &import->all->owners);

		if (!ownership.is_mixed && (!ownership.owner || ownership.owner == import->home)) {
			stop(import);
			return;
		}
	}
	g_autoptr(split_type) split = split_new_sampled(text, &import->all->owners, &error);

	if (split && import->combination &&
	    split_equals(split, combination_split(import->combination)))
		return;
	restart(import, g_steal_pointer(&split), &error);
	if (error)
		node_log(import->home->node, "cannot combine %s: %s", quote(import->name).text,
		         error->message);
}

void import_give_up(struct import *import)
{
	import->has_been_vouched = false;
	if (import->input)
		relay(import, &value_nan, false);
}

static void add(GPtrArray *imports, struct combinations *all, const struct definition *definition,
                enum operation aspect)
{
	struct import *import = g_new(struct import, 1);
	struct span body = definition->expression;

	*import = (struct import){
		.sink = {take_result, is_busy, set_instant},
		.all = all,
		.home = definition->home,
		.queries = definition->queries,
		.name = g_strndup(definition->name.bytes, definition->name.length),
		.aspect = aspect,
		.expression = aspect == OPERATION_ITEM
	                              ? g_strndup(body.bytes, body.length)
	                              : g_strdup_printf("=%s(%.*s)", notations[aspect].symbol,
	                                                (int)body.length - 1, body.bytes + 1),
	};
	g_ptr_array_add(imports, import);
	import_follow_owners(import);
	/* What the source made of its own items alone has never been the value. */
	import_give_up(import);
}

void imports_add(GPtrArray *imports, struct combinations *all, const struct definition *definition)
{
	g_autoptr(expression_tree) tree = expression_parse(definition->expression, NULL);

	add(imports, all, definition, OPERATION_ITEM);
	if (operation_fuses(tree->operation))
		add(imports, all, definition, OPERATION_QUALITY);
	if (operation_fuses(tree->operation) && tree->goal.target)
		add(imports, all, definition, OPERATION_CONFIDENCE);
}

void import_free(struct import *import)
{
	g_clear_pointer(&import->combination, combination_free);
	g_free(import->name);
	g_free(import->expression);
	g_free(import);
}
