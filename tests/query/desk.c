#include "tests/query/desk.h"

struct desk_item {
	struct value value;
	struct query_input *input;
};

static struct desk_item *obtain(struct desk *desk, struct span name)
{
	g_autofree char *key = g_strndup(name.bytes, name.length);
	struct desk_item *item = g_hash_table_lookup(desk->items, key);

	if (!item) {
		item = g_new0(struct desk_item, 1);
		g_hash_table_insert(desk->items, g_steal_pointer(&key), item);
	}
	return item;
}

static const struct value *follow(void *context, struct span name, struct query_input *input,
                                  GError **error)
{
	struct desk *desk = context;
	struct desk_item *item = obtain(desk, name);

	g_assert_null(item->input);
	if (desk->followed == desk->max_items) {
		error_set(error, "the desk is full");
		return NULL;
	}
	desk->followed++;
	item->input = input;
	return &item->value;
}

static void unfollow(void *context, struct span name)
{
	struct desk *desk = context;

	g_assert_nonnull(obtain(desk, name)->input);
	obtain(desk, name)->input = NULL;
	desk->followed--;
}

static void take_result(void *context, void *owner, const struct value *value)
{
	struct watch *watch = owner;
	struct value reread;

	g_assert_true(value->kind != VALUE_ABSENT && !value_same(value, &watch->latest));
	g_assert_true(value_parse(&reread, value->text, value->length, NULL));
	g_assert_true(!value_is_number(value) || value_same(value, &reread));
	watch->latest = *value;
	g_string_append(watch->results, watch->results->len ? " " : "");
	g_string_append(watch->results, value->text);
}

static void free_watch(void *watch)
{
	g_string_free(((struct watch *)watch)->results, true);
	g_free(watch);
}

struct desk *desk_new(void)
{
	struct desk *desk = g_new0(struct desk, 1);

	desk->queries = queries_new(&(struct query_host){
		.context = desk, .follow = follow, .unfollow = unfollow, .result = take_result});
	desk->items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	desk->watches = g_ptr_array_new_with_free_func(free_watch);
	desk->max_items = G_MAXINT;
	return desk;
}

void desk_free(struct desk *desk)
{
	queries_free(desk->queries);
	g_hash_table_unref(desk->items);
	g_ptr_array_unref(desk->watches);
	g_free(desk);
}

struct watch *desk_try(struct desk *desk, const char *name, struct span expression, GError **error)
{
	struct watch *watch = g_new0(struct watch, 1);

	watch->results = g_string_new(NULL);
	g_ptr_array_add(desk->watches, watch);
	if (name)
		return queries_define(desk->queries, span_of(name), expression, watch, desk->now,
		                      error)
		               ? watch
		               : NULL;
	watch->query = queries_add(desk->queries, expression, watch, desk->now, error);
	return watch->query ? watch : NULL;
}

struct watch *desk_watch(struct desk *desk, const char *expression)
{
	GError *error = NULL;
	struct watch *watch = desk_try(desk, NULL, span_of(expression), &error);

	g_assert_no_error(error);
	return watch;
}

void desk_define(struct desk *desk, const char *name, const char *expression)
{
	g_assert_nonnull(desk_try(desk, name, span_of(expression), NULL));
}

void desk_assert_refuses(struct desk *desk, const char *name, const char *expression,
                         const char *message)
{
	g_autoptr(GError) error = NULL;

	g_assert_null(desk_try(desk, name, span_of(expression), &error));
	if (!strstr(error->message, message))
		g_error("\"%s\" lacks \"%s\"", error->message, message);
}

void desk_observe(struct desk *desk, const char *name, const char *value)
{
	struct desk_item *item = obtain(desk, span_of(name));

	if (item->value.kind == VALUE_ABSENT)
		queries_item_appeared(desk->queries, span_of(name));
	g_assert_true(value_parse(&item->value, value, strlen(value), NULL));
	if (item->input)
		queries_observe(desk->queries, item->input, &item->value, desk->now);
}

void desk_publish(struct desk *desk, const char *observations)
{
	g_auto(GStrv) words = g_strsplit(observations, " ", 0);

	for (char **word = words; *word; word += 2)
		desk_observe(desk, word[0], word[1]);
}

void desk_expire(struct desk *desk, const char *name)
{
	struct desk_item *item = obtain(desk, span_of(name));

	item->value = value_nan;
	if (item->input)
		queries_expire(desk->queries, item->input, desk->now);
}

void desk_wait(struct desk *desk, nanos duration)
{
	desk->now += duration;
	for (nanos deadline; (deadline = queries_deadline(desk->queries)) <= desk->now;) {
		queries_advance(desk->queries, deadline);
		g_assert_true(queries_deadline(desk->queries) > deadline);
	}
}
