#include "net/resp/read_list.h"

#include "core/state/node_state.h"
#include "net/fetch.h"
#include "net/resp/delivery.h"

static struct read *read_at(const struct read_list *list, guint index)
{
	return &g_array_index(list->all, struct read, index);
}

static struct node *node_of(const struct read_list *list)
{
	return list->client->shared->server->node;
}

static struct allowance *allowance_of(const struct read_list *list)
{
	return connection_allowance(list->client->connection);
}

static void release_expression(const struct read_list *list, struct read *read)
{
	if (read->expression)
		allowance_close(allowance_of(list), node_of(list),
		                g_steal_pointer(&read->expression));
}

static void forget_result(struct read *read)
{
	g_clear_pointer(&read->fetch, fetch_free);
	g_clear_error(&read->error);
}

void read_list_init(struct read_list *list, struct resp_client *client)
{
	*list = (struct read_list){g_array_new(FALSE, FALSE, sizeof(struct read)),
	                           .client = client};
}

void read_list_clear(struct read_list *list)
{
	job_cancel(&node_of(list)->work, &list->parsing);
	for (guint i = 0; i < list->all->len; i++) {
		release_expression(list, read_at(list, i));
		forget_result(read_at(list, i));
	}
	g_array_unref(list->all);
}

/*
 * Parsing may take many turns, so it precedes the fetches. Returns false if the turn's work reaches
 * `limit` first.
 */
static bool parse_expressions(struct read_list *list, int64_t limit)
{
	struct node *node = node_of(list);

	for (; list->unparsed < list->end; list->unparsed++) {
		struct read *read = read_at(list, list->unparsed);

		forget_result(read);
		if (!name_is_expression(read->subscription))
			continue;
		if (node->work.spent >= limit)
			return false;
		read->expression = allowance_open_to_read(allowance_of(list), node,
		                                          read->subscription, &read->error);
	}
	return true;
}

static void on_fetched(void *context)
{
	struct read_list *list = context;

	if (--list->awaited == 0)
		list->done(list->client);
}

/* Returns whether every value is known at once. */
static bool start_fetches(struct read_list *list)
{
	for (guint i = list->first; i < list->end; i++) {
		struct read *read = read_at(list, i);

		if (read->error)
			continue;
		read->fetch = fetch_start(list->client->shared->server, allowance_of(list),
		                          read->subscription, on_fetched, list, &read->error);
		release_expression(list, read);
		list->awaited += read->fetch && !fetch_reading(read->fetch);
	}
	return list->awaited == 0;
}

static bool go_on_parsing(struct job *job)
{
	struct read_list *list = OWNER_OF(job, struct read_list, parsing);

	if (!parse_expressions(list, node_of(list)->work.limit))
		return false;
	if (start_fetches(list))
		list->done(list->client);
	return true;
}

/* A few expressions are parsed even in a busy turn, so that they follow the writes at once. */
bool read_list_fetch(struct read_list *list, guint first, guint end, reads_done *done)
{
	struct work *work = &node_of(list)->work;

	list->first = list->unparsed = first;
	list->end = end;
	list->done = done;
	if (parse_expressions(list, work->spent + work->budget / 2))
		return start_fetches(list);
	job_defer(work, &list->parsing, go_on_parsing);
	return false;
}

void read_list_reply(const struct read_list *list, guint first, guint end, bool as_array)
{
	struct resp_client *client = list->client;

	for (guint i = first; i < end; i++) {
		const GError *error = read_at(list, i)->error;

		if (error) {
			resp_write_error(client->connection, "%s %s", resp_code_of(error),
			                 error->message);
			return;
		}
	}
	if (as_array)
		resp_write_header(client->connection, '*', end - first);
	for (guint i = first; i < end; i++)
		resp_reply_reading(client, fetch_reading(read_at(list, i)->fetch));
}
