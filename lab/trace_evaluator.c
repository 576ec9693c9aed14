#include "lab/trace_evaluator.h"

#include "common/span_table.h"
#include "core/value/tuple.h"
#include "query/query.h"

#define SHORT_GAP (60 * SECOND)

enum { MOST_IDLE_TICKS = 1000000 };

struct recorded_item {
	struct span name;
	struct value value;
	struct query_input *input;
	bool is_redefined; /* a definition has taken its name, so its rows are left out */
};

struct definition {
	char *name;
	/* The value before the first row. It is written only if the first instant keeps it. */
	struct value initial;
	bool has_begun;

	/* Rows of one time are one instant, so a tuple is written only after the last of them. */
	bool is_tuple;
	struct value latest;
	struct value written;
};

struct trace_evaluator {
	struct trace *trace;
	struct recorded_item *items; /* by index */
	GHashTable *items_by_name;
	GPtrArray *definitions;
	struct catalog catalog;
	struct queries *queries;
	struct trace_writer *writer; /* NULL until the run */
	nanos now;
	bool has_tuples;
	nanos latest_row;
	uint64_t idle_ticks; /* that came more than SHORT_GAP after a row */
};

static void *follow(void *context, struct span name, struct query_input *input, GError **error)
{
	struct trace_evaluator *evaluator = context;
	struct recorded_item *item = g_hash_table_lookup(evaluator->items_by_name, &name);

	if (!item) {
		error_set(error, "the trace has no item %s; --describe lists those that it has",
		          quote_span(name).text);
		return NULL;
	}
	if (item->is_redefined) {
		error_set(error, "the trace already has an item %s; choose another name",
		          quote_span(name).text);
		return NULL;
	}
	item->input = input;
	return item;
}

static void unfollow(G_GNUC_UNUSED void *context, void *item)
{
	((struct recorded_item *)item)->input = NULL;
}

static void read_item(const void *item, struct value *value)
{
	*value = ((const struct recorded_item *)item)->value;
}

/* No item has been published yet, since definitions come before the first row. */
static nanos published_at(G_GNUC_UNUSED const void *item)
{
	return NEVER;
}

/*
 * Years of daily rows would give a result for each second between them. So after MOST_IDLE_TICKS
 * ticks in long gaps, the ticks grow further apart as a gap goes on.
 */
static nanos put_off_tick(void *context, nanos due)
{
	struct trace_evaluator *evaluator = context;
	nanos seconds = (nanos)(((fixed)due - evaluator->latest_row) / SHORT_GAP);

	if (seconds == 0 || ++evaluator->idle_ticks <= MOST_IDLE_TICKS)
		return due;
	return nanos_after(due, seconds * SECOND);
}

static struct span name_of(const void *item)
{
	return ((const struct recorded_item *)item)->name;
}

static void take_result(void *context, void *owner, const struct value *value)
{
	struct trace_evaluator *evaluator = context;
	struct definition *definition = owner;

	definition->is_tuple |= value->kind == VALUE_TUPLE;
	if (definition->is_tuple) {
		evaluator->has_tuples = true;
		value_assign(&definition->latest, value);
		return;
	}
	definition->initial = evaluator->writer ? value_nan : *value;
	definition->has_begun |= evaluator->writer && value_is_number(value);
	if (definition->has_begun)
		trace_writer_add(evaluator->writer, evaluator->now, span_of(definition->name),
		                 value);
}

static void definition_free(void *data)
{
	struct definition *definition = data;

	value_clear(&definition->latest);
	value_clear(&definition->written);
	g_free(definition->name);
	g_free(definition);
}

struct trace_evaluator *trace_evaluator_new(struct trace *trace)
{
	struct trace_evaluator *evaluator = g_new(struct trace_evaluator, 1);
	const struct query_host host = {.context = evaluator,
	                                .catalog = &evaluator->catalog,
	                                .follow = follow,
	                                .unfollow = unfollow,
	                                .read = read_item,
	                                .result = take_result,
	                                .published_at = published_at,
	                                .put_off_tick = put_off_tick};

	*evaluator = (struct trace_evaluator){
		.trace = trace,
		.items = g_new0(struct recorded_item, trace_item_count(trace)),
		.items_by_name = span_table_new(NULL),
		.definitions = g_ptr_array_new_with_free_func(definition_free),
		.queries = queries_new(&host),
		.now = trace_extent(trace).first,
		.latest_row = trace_extent(trace).first,
	};
	catalog_init(&evaluator->catalog, name_of);
	for (size_t i = 0; i < trace_item_count(trace); i++) {
		evaluator->items[i].name = trace_item(trace, i);
		g_hash_table_add(evaluator->items_by_name, &evaluator->items[i]);
	}
	return evaluator;
}

void trace_evaluator_free(struct trace_evaluator *evaluator)
{
	queries_free(evaluator->queries);
	catalog_clear(&evaluator->catalog);
	g_ptr_array_unref(evaluator->definitions);
	g_hash_table_unref(evaluator->items_by_name);
	g_free(evaluator->items);
	g_free(evaluator);
}

bool trace_evaluator_define(struct trace_evaluator *evaluator, struct span name,
                            struct span expression, GError **error)
{
	struct recorded_item *item = g_hash_table_lookup(evaluator->items_by_name, &name);

	if (item && item->input)
		return error_set(
			error,
			"an earlier definition reads the trace's item %s; choose another name",
			quote_span(name).text);
	if (item)
		item->is_redefined = true;
	struct definition *definition = g_new0(struct definition, 1);

	definition->name = g_strndup(name.bytes, name.length);
	g_ptr_array_add(evaluator->definitions, definition);
	return queries_define(evaluator->queries, name, expression, definition, evaluator->now,
	                      error);
}

static void write_initial_values(struct trace_evaluator *evaluator)
{
	for (guint i = 0; i < evaluator->definitions->len; i++) {
		struct definition *definition = evaluator->definitions->pdata[i];
		struct value initial = definition->initial;

		if (value_is_number(&initial))
			take_result(evaluator, definition, &initial);
	}
}

static void write_tuples(struct trace_evaluator *evaluator)
{
	for (guint i = 0; evaluator->has_tuples && i < evaluator->definitions->len; i++) {
		struct definition *definition = evaluator->definitions->pdata[i];

		definition->has_begun |= value_has_numbers(&definition->latest);
		if (!definition->has_begun || value_same(&definition->latest, &definition->written))
			continue;
		trace_writer_add(evaluator->writer, evaluator->now, span_of(definition->name),
		                 &definition->latest);
		value_assign(&definition->written, &definition->latest);
	}
}

/* Windows change between rows as old values leave them, so timers run at their own times. */
static void pass_time(struct trace_evaluator *evaluator, nanos until)
{
	if (evaluator->now == trace_extent(evaluator->trace).first)
		write_initial_values(evaluator);
	write_tuples(evaluator);
	while (queries_deadline(evaluator->queries) < until) {
		evaluator->now = MAX(evaluator->now, queries_deadline(evaluator->queries));
		queries_advance(evaluator->queries, evaluator->now);
		write_tuples(evaluator);
	}
	evaluator->now = until;
}

bool trace_evaluator_run(struct trace_evaluator *evaluator, struct trace_writer *writer,
                         GError **error)
{
	struct trace_row row;

	evaluator->writer = writer;
	while (trace_next(evaluator->trace, &row, error)) {
		struct recorded_item *item = &evaluator->items[row.index];

		if (row.time > evaluator->now)
			pass_time(evaluator, row.time);
		evaluator->latest_row = row.time;
		if (item->is_redefined)
			continue;
		struct value before = item->value;

		if (before.kind == VALUE_ABSENT)
			catalog_add(&evaluator->catalog, item);
		item->value = row.value;
		queries_change(evaluator->queries,
		               &(struct item_change){item->name, item->input, &before, &row.value,
		                                     .is_sample = true},
		               row.time);
	}
	if (trace_progress(evaluator->trace) < 1)
		return false;
	pass_time(evaluator, evaluator->now + 1);
	return true;
}
