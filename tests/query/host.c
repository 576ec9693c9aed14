#include "tests/query/host.h"

#include "core/value/tuple.h"

struct host_item {
	struct span name;
	struct value value;
	struct query_input *input;
	nanos published_at;
};

static struct host_item *obtain(struct host *host, struct span name)
{
	g_autofree char *key = g_strndup(name.bytes, name.length);
	struct host_item *item = g_hash_table_lookup(host->items, key);

	if (!item) {
		item = g_new0(struct host_item, 1);
		item->name = span_of(key);
		item->published_at = NEVER;
		g_hash_table_insert(host->items, g_steal_pointer(&key), item);
	}
	return item;
}

static void *follow(void *context, struct span name, struct query_input *input, GError **error)
{
	struct host *host = context;
	struct host_item *item = obtain(host, name);

	g_assert_null(item->input);
	if (host->followed == host->max_items) {
		error_set(error, "the host is full");
		return NULL;
	}
	host->followed++;
	item->input = input;
	return item;
}

static void unfollow(void *context, void *followed)
{
	struct host *host = context;
	struct host_item *item = followed;

	g_assert_nonnull(item->input);
	item->input = NULL;
	host->followed--;
}

static void read_item(const void *item, struct value *value)
{
	*value = ((const struct host_item *)item)->value;
}

static nanos published_at(const void *item)
{
	return ((const struct host_item *)item)->published_at;
}

static struct span name_of(const void *item)
{
	return ((const struct host_item *)item)->name;
}

static bool has_memory(void *context, GError **error)
{
	return !((struct host *)context)->is_full || error_set(error, "the host is full");
}

static void take_result(void *context, void *owner, const struct value *value)
{
	struct watch *watch = owner;
	struct value reread;

	g_assert_true(value->kind != VALUE_ABSENT);
	g_assert_true(!value_same(value, &watch->latest) ||
	              ((struct host *)context)->allows_repeats);
	g_assert_true(value_parse_any(&reread, value_text(value)));
	g_assert_true(reread.is_plain == value->is_plain);
	g_assert_true(!value_has_numbers(value) || value_same(value, &reread));
	value_clear(&reread);
	value_assign(&watch->latest, value);
	g_string_append(watch->results, watch->results->len ? " " : "");
	g_string_append(watch->results, value_text(value).bytes);
}

static void take_stream(void *context, void *owner, const struct value *value, bool is_sample)
{
	struct watch *watch = owner;

	if (!value) {
		g_string_append(watch->results, " ...");
		return;
	}
	watch->latest = *value;
	g_string_append_printf(watch->results, is_sample ? "%s%s" : "%s(%s)",
	                       watch->results->len ? " " : "", value->text);
}

static void free_watch(void *watch)
{
	value_clear(&((struct watch *)watch)->latest);
	g_string_free(((struct watch *)watch)->results, true);
	g_free(watch);
}

struct host *host_new(void)
{
	return host_new_with_budget(INT64_MAX / 2);
}

struct host *host_new_with_budget(int64_t budget)
{
	struct host *host = g_new0(struct host, 1);

	work_init(&host->work, budget);
	catalog_init(&host->catalog, name_of);
	host->queries = queries_new(&(struct query_host){
		host, &host->work, &host->catalog, follow, unfollow, read_item, take_result,
		published_at, .has_memory = has_memory, .stream = take_stream});
	host->items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	host->watches = g_ptr_array_new_with_free_func(free_watch);
	host->max_items = G_MAXINT;
	return host;
}

void host_free(struct host *host)
{
	queries_free(host->queries);
	catalog_clear(&host->catalog);
	g_hash_table_unref(host->items);
	g_ptr_array_unref(host->watches);
	g_free(host);
}

struct watch *host_try(struct host *host, const char *name, struct span expression, GError **error)
{
	struct watch *watch = g_new0(struct watch, 1);

	watch->results = g_string_new(NULL);
	g_ptr_array_add(host->watches, watch);
	if (name)
		return queries_define(host->queries, span_of(name), expression, watch, host->now,
		                      error)
		               ? watch
		               : NULL;
	watch->query = queries_add(host->queries, expression, watch, host->now, error);
	return watch->query ? watch : NULL;
}

struct watch *host_watch(struct host *host, const char *expression)
{
	GError *error = NULL;
	struct watch *watch = host_try(host, NULL, span_of(expression), &error);

	g_assert_no_error(error);
	return watch;
}

void host_define(struct host *host, const char *name, const char *expression)
{
	g_assert_nonnull(host_try(host, name, span_of(expression), NULL));
}

void host_assert_refuses(struct host *host, const char *name, const char *expression,
                         const char *message)
{
	g_autoptr(GError) error = NULL;

	g_assert_null(host_try(host, name, span_of(expression), &error));
	if (!strstr(error->message, message))
		g_error("\"%s\" lacks \"%s\"", error->message, message);
}

/* A NULL value deletes the item. */
static void change(struct host *host, const char *name, const char *value, bool is_sample)
{
	struct host_item *item = obtain(host, span_of(name));
	struct value before = item->value;

	if (before.kind != VALUE_ABSENT && !value)
		catalog_remove(&host->catalog, item);
	if (before.kind == VALUE_ABSENT && value)
		catalog_add(&host->catalog, item);
	if (is_sample || !value)
		item->published_at = value ? host->now : NEVER;
	item->value = (struct value){0};
	g_assert_true(!value || value_parse(&item->value, value, strlen(value), NULL));
	queries_change(host->queries,
	               &(struct item_change){item->name, item->input, &before, &item->value,
	                                     .is_sample = is_sample,
	                                     .published_at = item->published_at},
	               host->now);
}

void host_observe(struct host *host, const char *name, const char *value)
{
	change(host, name, value, true);
}

void host_delete(struct host *host, const char *name)
{
	change(host, name, NULL, false);
}

void host_publish(struct host *host, const char *observations)
{
	g_auto(GStrv) words = g_strsplit(observations, " ", 0);

	for (char **word = words; *word; word += 2)
		host_observe(host, word[0], word[1]);
}

void host_restore(struct host *host, const char *name, const char *value)
{
	change(host, name, value, false);
}

const char *host_value(const struct host *host, const char *name)
{
	return ((const struct host_item *)g_hash_table_lookup(host->items, name))->value.text;
}

void host_expire(struct host *host, const char *name)
{
	change(host, name, "nan", false);
}

bool host_turn(struct host *host)
{
	work_run(&host->work, host->work.resumes_at);
	work_end_turn(&host->work);
	return work_deadline(&host->work) != NEVER;
}

void host_settle(struct host *host)
{
	while (host_turn(host))
		continue;
}

void host_wait(struct host *host, nanos duration)
{
	host->now += duration;
	for (nanos deadline; (deadline = queries_deadline(host->queries)) <= host->now;) {
		queries_advance(host->queries, deadline);
		g_assert_true(queries_deadline(host->queries) > deadline);
	}
}
