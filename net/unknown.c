#include "net/unknown.h"

#include "combiner/owners.h"
#include "core/state/node_state.h"
#include "net/fetch.h"
#include "net/server.h"
#include "source/source.h"

/* Any value shows that an item exists, so a repository need not follow its changes. */
#define WIDE_TOLERANCE "@1e18"

/* One name or pattern. */
struct inquiry {
	char *name;
	char *text; /* to fetch: the item, or the count of the pattern's matches */
	bool is_pattern;
	struct fetch *fetch;
};

struct unknown_search {
	struct server *server;
	void (*ready)(void *context);
	void *context;
	const struct source *definer; /* whose definitions are searched too, or NULL */
	GHashTable *seen;             /* the names and patterns that have been met */
	bool has_definitions;         /* among those */
	GArray *inquiries;
	struct fetch *result; /* of the whole expression, while that is awaited */
	size_t awaited;       /* of the inquiries */
	bool is_partial;
	GPtrArray *names; /* they belong to the inquiries */
};

static struct inquiry *inquiry_at(const struct unknown_search *search, guint index)
{
	return &g_array_index(search->inquiries, struct inquiry, index);
}

static void inquiry_clear(void *data)
{
	struct inquiry *inquiry = data;

	g_clear_pointer(&inquiry->fetch, fetch_free);
	g_free(inquiry->name);
	g_free(inquiry->text);
}

static void add_inquiries(struct unknown_search *search, const struct expression *expression);

static void add_item(struct unknown_search *search, const char *name)
{
	const struct membership *owner = node_route(search->server->node, span_of(name), NULL);
	const char *definition = search->definer ? source_definition(search->definer, name) : NULL;

	if (definition) {
		g_autoptr(expression_tree) tree = expression_parse(span_of(definition), NULL);

		search->has_definitions = true;
		add_inquiries(search, tree);
	} else if (owner && owner->is_ready) {
		struct inquiry inquiry = {g_strdup(name),
		                          .text = g_strconcat(name, WIDE_TOLERANCE, NULL)};

		g_array_append_val(search->inquiries, inquiry);
	} else {
		search->is_partial = true;
	}
}

static void add_pattern(struct unknown_search *search, const char *pattern)
{
	struct inquiry inquiry = {g_strdup(pattern), g_strdup_printf("=count(\"%s\")@0", pattern),
	                          .is_pattern = true};

	g_array_append_val(search->inquiries, inquiry);
}

static void add_inquiries(struct unknown_search *search, const struct expression *expression)
{
	bool is_item = expression->operation == OPERATION_ITEM;

	if ((is_item || expression_has_pattern(expression)) &&
	    g_hash_table_add(search->seen, g_strdup(expression->text)))
		(is_item ? add_item : add_pattern)(search, expression->text);
	for (unsigned i = 0; i < expression->operands->len; i++)
		add_inquiries(search, expression_operand(expression, i));
}

/* Whether it may be a number although a name in it is unknown, as the sum of an empty window is. */
static bool hides_unknown_names(const struct expression *expression)
{
	for (unsigned i = 0; i < expression->operands->len; i++)
		if (hides_unknown_names(expression_operand(expression, i)))
			return true;
	return expression->window.length || operation_fuses(expression->operation) ||
	       expression->operation == OPERATION_COUNT;
}

static bool is_unknown(const struct inquiry *inquiry, const struct value *value)
{
	return inquiry->is_pattern ? value->kind == VALUE_EXACT && value->amount == 0
	                           : value->kind == VALUE_ABSENT;
}

static void finish(struct unknown_search *search)
{
	search->names = g_ptr_array_new();
	for (guint i = 0; i < search->inquiries->len; i++) {
		struct inquiry *inquiry = inquiry_at(search, i);

		if (!inquiry->fetch)
			continue;
		const struct reading *reading = fetch_reading(inquiry->fetch);

		if (is_unknown(inquiry, &reading->value))
			g_ptr_array_add(search->names, inquiry->name);
		search->is_partial |=
			reading->value.kind == VALUE_NAN && reading->sequence == SEQUENCE_NONE;
		g_clear_pointer(&inquiry->fetch, fetch_free);
	}
}

static void on_inquiry(void *context)
{
	struct unknown_search *search = context;

	if (--search->awaited > 0)
		return;
	finish(search);
	search->ready(search->context);
}

static void start_inquiries(struct unknown_search *search)
{
	for (guint i = 0; i < search->inquiries->len; i++) {
		struct inquiry *inquiry = inquiry_at(search, i);

		inquiry->fetch = fetch_start(search->server, NULL, span_of(inquiry->text),
		                             on_inquiry, search, NULL);
		search->awaited += inquiry->fetch && !fetch_reading(inquiry->fetch);
	}
	if (search->awaited == 0)
		finish(search);
}

/* A number shows that every name is known, which spares a repository from asking for each. */
static void take_result(struct unknown_search *search)
{
	if (search->result && !value_has_numbers(&fetch_reading(search->result)->value)) {
		start_inquiries(search);
	} else {
		search->is_partial = false;
		finish(search);
	}
	g_clear_pointer(&search->result, fetch_free);
}

static void on_result(void *context)
{
	struct unknown_search *search = context;

	take_result(search);
	if (search->names)
		search->ready(search->context);
}

static void search_expression(struct unknown_search *search, const struct expression *tree,
                              struct span text)
{
	add_inquiries(search, tree);
	if (search->inquiries->len == 0 || search->has_definitions || hides_unknown_names(tree)) {
		start_inquiries(search);
		return;
	}
	search->result = fetch_start(search->server, NULL, text, on_result, search, NULL);
	if (!search->result || fetch_reading(search->result))
		take_result(search);
}

static struct unknown_search *start(struct server *server, const struct source *definer,
                                    struct span text, void (*ready)(void *context), void *context)
{
	struct unknown_search *search = g_new(struct unknown_search, 1);
	struct span name = text;

	*search = (struct unknown_search){
		server,
		ready,
		context,
		definer,
		.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.inquiries = g_array_new(FALSE, FALSE, sizeof(struct inquiry))};
	g_array_set_clear_func(search->inquiries, inquiry_clear);
	tolerance_split(text.bytes, text.length, &name.length, &(struct tolerance){0}, NULL);
	g_autoptr(expression_tree) tree = expression_parse(name, NULL);

	work_charge(&server->node->work, name.length * WORK_LOOK);
	if (tree) {
		search_expression(search, tree, text);
		return search;
	}
	g_autofree char *item = g_strndup(name.bytes, name.length);

	if (!name_is_expression(name))
		add_item(search, item);
	start_inquiries(search);
	return search;
}

struct unknown_search *unknown_search_start(struct server *server, struct span text,
                                            void (*ready)(void *context), void *context)
{
	return start(server, NULL, text, ready, context);
}

struct unknown_search *unknown_search_start_deep(struct server *server, struct span text,
                                                 void (*ready)(void *context), void *context)
{
	return start(server, server->source, text, ready, context);
}

void unknown_search_free(struct unknown_search *search)
{
	g_clear_pointer(&search->result, fetch_free);
	g_clear_pointer(&search->names, g_ptr_array_unref);
	g_array_unref(search->inquiries);
	g_hash_table_unref(search->seen);
	g_free(search);
}

const GPtrArray *unknown_search_names(const struct unknown_search *search)
{
	return search->names;
}

bool unknown_search_is_partial(const struct unknown_search *search)
{
	return search->is_partial;
}

json_object *unknown_names_json(const GPtrArray *names)
{
	json_object *array = json_object_new_array();

	for (guint i = 0; i < names->len; i++)
		json_object_array_add(array, json_object_new_string(names->pdata[i]));
	return array;
}
