#include "net/mqtt/missed.h"

#include "common/span_table.h"
#include "core/state/memory.h"

#define RETRY_DELAY (250 * MILLISECOND)

enum { MOST_IN_BATCH = 1000 };

struct missed_item {
	struct span name; /* as for source_void() */
	nanos time;       /* since 1970; earlier values are out of date */
};

/* What the clients with one token have missed. Only that token may void it. */
struct missed {
	struct span token;
	struct mqtt_server *port;
	struct session *session;
	GHashTable *items; /* but not those of the batch that awaits its reply */
	struct event *timer;
};

static void retry_after(struct missed *missed, nanos delay)
{
	struct timeval time = timeval_from_nanos(delay);

	if (!evtimer_pending(missed->timer, NULL))
		evtimer_add(missed->timer, &time);
}

static void add_item(struct missed *missed, struct span name, nanos time)
{
	struct missed_item *item = g_hash_table_lookup(missed->items, &name);

	if (!item && g_hash_table_size(missed->items) < MAX_ITEMS &&
	    memory_has_room(missed->port->server->node, MEMORY_FOR_OLD_WORK, 0, NULL))
		g_hash_table_add(missed->items, item = span_table_entry_new(sizeof(*item), name));
	if (item)
		item->time = MAX(item->time, time);
}

static void on_replied(void *owner, void *tag, const struct write_reply *reply)
{
	struct missed *missed = owner;
	struct mqtt_batch *batch = tag;
	bool must_retry = !reply || write_may_succeed_later(reply->status);

	for (size_t i = 0; must_retry && i < batch->count; i++)
		add_item(missed, batch->writes[i].name, batch->writes[i].own_time);
	mqtt_batch_free(missed->port, batch);
	retry_after(missed, must_retry ? RETRY_DELAY : 0);
}

static void on_ready(void *owner)
{
	retry_after(owner, 0);
}

static struct mqtt_batch *take_batch(struct missed *missed)
{
	g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_free);
	struct write *writes = g_new(struct write, MOST_IN_BATCH);
	GHashTableIter walk;

	g_hash_table_iter_init(&walk, missed->items);
	for (void *key; taken->len < MOST_IN_BATCH && g_hash_table_iter_next(&walk, &key, NULL);) {
		const struct missed_item *item = key;

		writes[taken->len] = (struct write){
			.name = item->name, .value = value_nan, .own_time = item->time};
		g_ptr_array_add(taken, key);
		g_hash_table_iter_steal(&walk);
	}
	struct mqtt_batch *batch = mqtt_batch_new(missed->port, REQUEST_VOID, writes, taken->len);

	g_free(writes);
	return batch;
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct missed *missed = data;

	server_update_time(missed->port->server);
	if (!session_is_idle(missed->session))
		return;
	if (g_hash_table_size(missed->items) == 0) {
		g_hash_table_remove(missed->port->missed, missed);
		return;
	}
	struct mqtt_batch *batch = take_batch(missed);

	if (!mqtt_batch_submit(batch, missed->session))
		on_replied(missed, batch, NULL);
}

static void missed_free(void *data)
{
	struct missed *missed = data;

	session_close(missed->session);
	event_free(missed->timer);
	g_hash_table_unref(missed->items);
	g_free(missed);
}

static struct missed *missed_of(struct mqtt_server *port, const struct session *session)
{
	static const struct session_kind kind = {.replied = on_replied, .ready = on_ready};
	struct span token = session_token(session);

	if (!port->missed)
		port->missed = span_table_new(missed_free);
	struct missed *missed = g_hash_table_lookup(port->missed, &token);

	if (missed)
		return missed;
	missed = span_table_entry_new(sizeof(*missed), token);
	missed->port = port;
	missed->session = session_open_like(session, &kind, missed);
	missed->items = span_table_new(g_free);
	missed->timer = evtimer_new(port->server->events, on_timer, missed);
	g_hash_table_add(port->missed, missed);
	retry_after(missed, RETRY_DELAY);
	return missed;
}

void mqtt_void_later(struct mqtt_server *port, const struct session *session,
                     const struct mqtt_batch *batch)
{
	for (const struct write *write = batch->writes; write < batch->writes + batch->count;
	     write++)
		if (write->kind == WRITE_PUBLISH)
			add_item(missed_of(port, session), write->name,
			         batch->kind == REQUEST_VOID ? write->own_time : batch->time);
}

void mqtt_missed_free_all(struct mqtt_server *port)
{
	g_clear_pointer(&port->missed, g_hash_table_unref);
}
