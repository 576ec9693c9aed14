#include "source/derived.h"

#include "combiner/combiner.h"
#include "common/span_table.h"
#include "core/state/memory.h"
#include "core/value/tuple.h"
#include "query/query.h"
#include "source/directory.h"
#include "source/journal/journal.h"
#include "source/sample_stream.h"

static void *follow(void *source, struct span name, struct query_input *input, GError **error)
{
	struct item *item = item_obtain(&((struct source *)source)->membership, name, error);

	if (!item)
		return NULL;
	followed_item_of(item)->input = input;
	return source_item_of(item);
}

static void unfollow(G_GNUC_UNUSED void *source, void *item)
{
	struct followed_item *followed = source_item_followed(item);

	followed->input = NULL;
	item_tidy_later(&followed->item);
}

static void read_item(const void *item, struct value *value)
{
	*value = source_item_reading(item).value;
}

static nanos published_at(const void *item)
{
	return source_item_published_at(item);
}

struct withheld_result {
	struct span name;
	struct value value;
};

/* A standby goes by its leader's clock, so that a sample falls in the same window at both. */
static nanos query_time(const struct source *source)
{
	return source->leaders_time ? source->leaders_time : source->node->since_1970;
}

static void set_result(struct source_item *item, const struct value *value)
{
	struct source *source = item->source;

	/* A standby's sequence goes back while it copies older values, but a result's must not. */
	if (source->is_passive)
		source->sequence = MAX(source->sequence, source_item_reading(item).sequence);
	source_set_value(item, value, source->node->since_1970);
	work_charge(&source->node->work, source_item_follower_count(item) * WORK_LOOK);
}

static void take_result(void *context, void *item, const struct value *value)
{
	const struct source *source = context;

	if (!source->withheld) {
		set_result(item, value);
		return;
	}
	struct withheld_result *result =
		span_table_entry_new(sizeof(*result), source_item_name(item));

	result->value = *value;
	value_keep(&result->value);
	g_hash_table_add(source->withheld, result);
}

static void free_withheld(void *result)
{
	value_clear(&((struct withheld_result *)result)->value);
	g_free(result);
}

void derived_withhold(struct source *source)
{
	if (!source->withheld)
		source->withheld = span_table_new(free_withheld);
}

void derived_release(struct source *source)
{
	const struct withheld_result *result;
	GHashTableIter each;

	if (!source->withheld)
		return;
	queries_finish(source->queries);
	g_hash_table_iter_init(&each, source->withheld);
	while (g_hash_table_iter_next(&each, (gpointer *)&result, NULL)) {
		struct source_item *item = source_item_find(source, result->name);

		if (item && (item->is_defined || (item->is_followed && item->followed->query)))
			set_result(item, &result->value);
	}
	g_clear_pointer(&source->withheld, g_hash_table_unref);
}

static bool is_definition(const void *item)
{
	return ((const struct source_item *)item)->is_defined;
}

static void log_refusal(void *source, void *item, const GError *error)
{
	node_log(((struct source *)source)->node, "cannot evaluate %s: %s",
	         quote_span(source_item_name(item)).text, error->message);
}

static bool has_memory(void *source, GError **error)
{
	return memory_can_grow(((struct source *)source)->node, error);
}

struct queries *derived_queries_new(struct source *source)
{
	return queries_new(&(struct query_host){
		.context = source,
		.work = &source->node->work,
		.catalog = directory_catalog(source->directory),
		.follow = follow,
		.unfollow = unfollow,
		.read = read_item,
		.result = take_result,
		.published_at = published_at,
		.is_definition = is_definition,
		.refused = log_refusal,
		.stream = sample_stream_take,
		.has_memory = has_memory,
	});
}

bool derived_start(struct source_item *item, GError **error)
{
	if (!memory_has_room(item->source->node, MEMORY_FOR_NEW_WORK, 0, error))
		return false;
	item->followed->query = queries_add(item->source->queries, source_item_name(item), item,
	                                    query_time(item->source), error);
	return item->followed->query;
}

bool source_define(struct source *source, struct span name, struct span expression, GError **error)
{
	struct source_item *item = source_item_obtain(source, name, error);

	if (!item)
		return false;
	if (item->is_published || item->is_defined)
		return error_set(error, "the name %s is already in use", quote_span(name).text);
	if (!queries_define(source->queries, source_item_name(item), expression, item,
	                    source->node->since_1970, error))
		return false;
	g_autofree char *canonical = expression_canonical(expression, NULL);
	char *key = g_strndup(name.bytes, name.length);

	source_note_setting(source, "--define %s%s", item->name, canonical);
	item->is_defined = true;
	g_ptr_array_add(source->defined_names, key);
	g_hash_table_insert(source->definitions, key,
	                    g_strndup(expression.bytes, expression.length));
	directory_add(source->directory, item);
	combiner_define(source->node, &(struct definition){&source->membership, source->queries,
	                                                   name, expression});
	return true;
}

const GPtrArray *source_defined_names(const struct source *source)
{
	return source->defined_names;
}

const char *source_definition(const struct source *source, const char *name)
{
	return g_hash_table_lookup(source->definitions, name);
}

bool derived_is_behind(const struct source *source)
{
	return queries_are_behind(source->queries);
}

bool derived_is_outdated(const struct source *source, const struct item *item)
{
	return derived_is_behind(source) && item->membership == &source->membership &&
	       (followed_item_of(item)->query || source_item_of(item)->is_defined);
}

bool derived_admit(const struct source *source, struct span name, const struct source_item *item,
                   GError **error)
{
	if (!derived_is_behind(source) ||
	    !queries_may_read(source->queries, name, item ? source_item_input(item) : NULL))
		return true;
	g_set_error_literal(error, JOURNAL_ERROR, JOURNAL_WAIT, "the expressions are behind");
	return false;
}

nanos derived_deadline(const struct source *source)
{
	nanos deadline = queries_deadline(source->queries);

	return deadline == NEVER ? NEVER : deadline - source->node->since_1970 + source->node->now;
}
