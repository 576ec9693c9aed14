#include "lab/hindsight.h"

#include "common/span_table.h"
#include "query/query.h"

struct recorded_item {
	struct span name;
	struct value value;
	struct query_input *input;
};

struct definition {
	char *name;
	struct value
		opening; /* from before the first row; written unless that instant changes it */
	bool has_begun;
};

struct hindsight {
	struct trace *trace;
	struct recorded_item *items; /* by index */
	GHashTable *items_by_name;
	GPtrArray *definitions;
	struct queries *queries;
	struct trace_writer *writer; /* NULL until the run */
	nanos now;
};

static const struct value *follow(void *context, struct span name, struct query_input *input,
                                  GError **error)
{
	struct hindsight *hindsight = context;
	struct recorded_item *item = g_hash_table_lookup(hindsight->items_by_name, &name);

	if (!item) {
		error_set(error, "the trace has no item %s; --describe lists those that it has",
		          quote_span(name).text);
		return NULL;
	}
	item->input = input;
	return &item->value;
}

static void unfollow(void *context, struct span name)
{
	struct hindsight *hindsight = context;
	struct recorded_item *item = g_hash_table_lookup(hindsight->items_by_name, &name);

	item->input = NULL;
}

static void take_result(void *context, void *owner, const struct value *value)
{
	struct hindsight *hindsight = context;
	struct definition *definition = owner;

	definition->opening = hindsight->writer ? value_nan : *value;
	definition->has_begun |= hindsight->writer && value_is_number(value);
	if (definition->has_begun)
		trace_writer_add(hindsight->writer, hindsight->now, span_of(definition->name),
		                 value);
}

static void definition_free(void *definition)
{
	g_free(((struct definition *)definition)->name);
	g_free(definition);
}

struct hindsight *hindsight_new(struct trace *trace)
{
	struct hindsight *hindsight = g_new(struct hindsight, 1);
	const struct query_host host = {hindsight, follow, unfollow, take_result};

	*hindsight = (struct hindsight){
		.trace = trace,
		.items = g_new0(struct recorded_item, trace_item_count(trace)),
		.items_by_name = span_table_new(NULL),
		.definitions = g_ptr_array_new_with_free_func(definition_free),
		.queries = queries_new(&host),
		.now = trace_extent(trace).first,
	};
	for (size_t i = 0; i < trace_item_count(trace); i++) {
		hindsight->items[i].name = trace_item(trace, i);
		g_hash_table_add(hindsight->items_by_name, &hindsight->items[i]);
	}
	return hindsight;
}

void hindsight_free(struct hindsight *hindsight)
{
	queries_free(hindsight->queries);
	g_ptr_array_unref(hindsight->definitions);
	g_hash_table_unref(hindsight->items_by_name);
	g_free(hindsight->items);
	g_free(hindsight);
}

bool hindsight_define(struct hindsight *hindsight, struct span name, struct span expression,
                      GError **error)
{
	if (g_hash_table_contains(hindsight->items_by_name, &name))
		return error_set(error, "the trace already has an item %s; choose another name",
		                 quote_span(name).text);
	struct definition *definition = g_new0(struct definition, 1);

	definition->name = g_strndup(name.bytes, name.length);
	g_ptr_array_add(hindsight->definitions, definition);
	return queries_define(hindsight->queries, name, expression, definition, hindsight->now,
	                      error);
}

static void write_openings(struct hindsight *hindsight)
{
	for (guint i = 0; i < hindsight->definitions->len; i++) {
		struct definition *definition = hindsight->definitions->pdata[i];
		struct value opening = definition->opening;

		if (value_is_number(&opening))
			take_result(hindsight, definition, &opening);
	}
}

/* Windows change by themselves between rows, each at its own time. */
static void pass_time(struct hindsight *hindsight, nanos until)
{
	if (hindsight->now == trace_extent(hindsight->trace).first)
		write_openings(hindsight);
	while (queries_deadline(hindsight->queries) < until) {
		hindsight->now = MAX(hindsight->now, queries_deadline(hindsight->queries));
		queries_advance(hindsight->queries, hindsight->now);
	}
	hindsight->now = until;
}

bool hindsight_run(struct hindsight *hindsight, struct trace_writer *writer, GError **error)
{
	struct trace_row row;

	hindsight->writer = writer;
	while (trace_next(hindsight->trace, &row, error)) {
		struct recorded_item *item = &hindsight->items[row.index];

		if (row.time > hindsight->now)
			pass_time(hindsight, row.time);
		if (item->value.kind == VALUE_ABSENT)
			queries_item_appeared(hindsight->queries, item->name);
		item->value = row.value;
		if (item->input)
			queries_observe(hindsight->queries, item->input, &row.value, row.time);
	}
	if (trace_progress(hindsight->trace) < 1)
		return false;
	pass_time(hindsight, hindsight->now + 1);
	return true;
}
