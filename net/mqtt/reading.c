#include "net/mqtt/reading.h"

#include "core/state/memory.h"
#include "core/value/pattern.h"
#include "formats/topic_filter.h"
#include "net/mqtt/echo.h"
#include "net/mqtt/reply.h"
#include "source/published.h"

/* A bridge replays its retained messages once it has connected, with no gap longer than this. */
#define REPLAY_GAP (500 * MILLISECOND)

/* Writes that are being gathered for a batch. */
struct draft {
	enum write_request_kind kind;
	GArray *writes;
	GString *names; /* of the writes, one after another */
};

struct mqtt_reading {
	struct mqtt_server *port;
	nanos started_at; /* since 1970 */
	struct draft values;
	struct draft voids;

	/* The message that is being read. */
	struct mqtt_client *client;
	const struct mqtt_message *message;
	GQueue *batches;
	GError *failure;
	bool may_be_returned; /* it is replayed, on a topic that the bridge also takes from here */
};

static struct draft draft_new(enum write_request_kind kind)
{
	return (struct draft){kind, g_array_new(FALSE, FALSE, sizeof(struct write)),
	                      g_string_new(NULL)};
}

static void draft_clear(struct draft *draft)
{
	g_array_unref(draft->writes);
	g_string_free(draft->names, TRUE);
}

/* The write's name is followed by `ending`. */
static void draft_add(struct draft *draft, struct write write, const char *ending)
{
	g_string_append_len(draft->names, write.name.bytes, (gssize)write.name.length);
	if (*ending) {
		g_string_append(draft->names, ending);
		write.name.length += strlen(ending);
	}
	g_array_append_val(draft->writes, write);
}

static struct mqtt_batch *end_batch(struct mqtt_reading *reading, struct draft *draft)
{
	struct write *writes = (struct write *)(void *)draft->writes->data;
	const char *name = draft->names->str;

	for (guint i = 0; i < draft->writes->len; name += writes[i++].name.length)
		writes[i].name.bytes = name;
	struct mqtt_batch *batch =
		mqtt_batch_new(reading->port, draft->kind, writes, draft->writes->len);

	g_queue_push_tail(reading->batches, batch);
	g_array_set_size(draft->writes, 0);
	g_string_truncate(draft->names, 0);
	return batch;
}

/* One late value makes the source ignore its whole batch, so each own time gets a batch. */
static bool starts_batch(const GArray *writes, const struct topic_value *value)
{
	return writes->len > 0 && (writes->len == MAX_BATCH_ITEMS || value->is_repeat ||
	                           value->time != g_array_index(writes, struct write, 0).own_time);
}

/*
 * A replayed value may be one that the bridge got from here before an outage. So it only starts an
 * item, unless it is known to be news. The NaN of an offline device is news even to the client that
 * reported it.
 */
static enum write_kind note_own_value(const struct mqtt_reading *reading,
                                      const struct topic_value *value)
{
	struct mqtt_echoes *echoes = reading->client->echoes;
	struct mqtt_own_value own = {
		.item = value->item,
		.value = value->value,
		.is_topic = span_equals(value->item, reading->message->topic),
		.is_retained = reading->message->is_retained,
	};

	if (reading->may_be_returned && !mqtt_echoes_has_published(echoes, &own)) {
		reading->client->replays_until = reading->port->server->now + REPLAY_GAP;
		return mqtt_echoes_take_replay(echoes, &own) ? WRITE_PUBLISH : WRITE_IF_NEW;
	}
	if (own.is_topic || value_is_number(value->value))
		mqtt_echoes_expect(echoes, &own);
	return WRITE_PUBLISH;
}

/* NULL unless this node's own source has the item. */
static struct source_item *find_own_item(const struct mqtt_reading *reading, struct span name)
{
	const struct source *source = reading->port->server->source;

	return source ? source_item_find(source, name) : NULL;
}

static void mark_unsteady(const struct mqtt_reading *reading, struct span name)
{
	struct source_item *item = find_own_item(reading, name);

	if (item)
		item->is_steady_topic = false;
}

static void add_void(struct mqtt_reading *reading, struct span name, const char *ending, nanos time)
{
	if (reading->voids.writes->len == MAX_BATCH_ITEMS)
		end_batch(reading, &reading->voids);
	draft_add(&reading->voids,
	          (struct write){.name = name, .value = value_nan, .own_time = time}, ending);
}

/*
 * A source that has restarted no longer knows who published what. If a replayed number differs from
 * the stored one, either may be the old one, so neither can be vouched for.
 */
static void void_if_disputed(struct mqtt_reading *reading, const struct topic_value *replayed)
{
	const struct source_item *item = find_own_item(reading, replayed->item);

	if (!item || !item->is_published || item->published_at >= reading->started_at ||
	    !value_is_number(replayed->value))
		return;
	struct reading stored = source_item_reading(item);

	if (!value_same(&stored.value, replayed->value))
		add_void(reading, replayed->item, "", reading->started_at);
}

static void add_write(void *context, const struct topic_value *value)
{
	struct mqtt_reading *reading = context;
	struct write write = {
		.kind = reading->client->echoes ? note_own_value(reading, value) : WRITE_PUBLISH,
		.name = value->item,
		.value = *value->value,
		.own_time = value->time,
	};

	if (!value_is_number(value->value))
		mark_unsteady(reading, value->item);
	if (write.kind == WRITE_IF_NEW)
		void_if_disputed(reading, value);
	if (starts_batch(reading->values.writes, value))
		end_batch(reading, &reading->values);
	draft_add(&reading->values, write, "");
	if (value->is_new && value->fault)
		mqtt_note(reading->client, "%s has no value: %s", quote_span(value->item).text,
		          value->fault);
}

/* A node leaves NaN with each bridge that it sends away, and gets that back in the next replay. */
static bool is_returned_nan(const struct mqtt_reading *reading)
{
	return reading->may_be_returned &&
	       span_equals(reading->message->payload, value_text(&value_nan));
}

/*
 * The source may have items that were published before this node started, or through another node.
 * A name with a dot may be a topic of its own and no part of the JSON, so newer ones are spared.
 */
static void void_unknown(void *context, struct span name, bool is_device)
{
	static const char in_json[] = {'.', PATTERN_GAP, 0}, below[] = {'/', PATTERN_GAP, 0};
	struct mqtt_reading *reading = context;
	nanos now = reading->port->server->node->since_1970;

	if (!name_check(name, NULL) || is_returned_nan(reading))
		return;
	add_void(reading, name, "", now);
	add_void(reading, name, in_json, reading->started_at);
	if (is_device)
		add_void(reading, name, below, now);
}

static bool check_topic(struct span topic, GError **error)
{
	return (*topic.bytes != '$' && !name_is_expression(topic)) ||
	       error_set(error, "%s cannot be published, as it starts with %c",
	                 quote_span(topic).text, *topic.bytes);
}

static bool allows(void *context, struct span item, enum topic_change change)
{
	struct mqtt_reading *reading = context;
	const struct connection *connection = reading->client->connection;
	GError **error = reading->failure || change == TOPIC_VOIDS ? NULL : &reading->failure;

	work_charge(&reading->port->server->node->work, WORK_LOOK);
	if (!connection_may_publish(connection, item, error))
		return false;
	if (change != TOPIC_ADDS)
		return true;
	if (!name_check(item, error))
		return false;
	return memory_has_room(reading->port->server->node, MEMORY_FOR_OLD_WORK, 0, NULL) ||
	       mqtt_fail(error, MQTT_OVER_QUOTA, "the node is short of memory");
}

/* Only an item's own source can tell, and only while no write of it may be on its way. */
static bool is_deleted(void *context, struct span name)
{
	const struct mqtt_reading *reading = context;
	const struct source *source = reading->port->server->source;

	if (!source || reading->port->unfinished_batches > 0 || !source_owns(source, name, NULL))
		return false;
	const struct source_item *item = source_item_find(source, name);

	if (source->is_passive || (item && source_item_is_known(item)))
		return false;
	mark_unsteady(reading, name);
	return true;
}

void mqtt_reading_start(struct mqtt_server *port)
{
	static const struct topics_guard guard = {allows, is_deleted, void_unknown};
	struct mqtt_reading reading = {.port = port,
	                               .started_at = g_get_real_time() * MICROSECOND,
	                               .values = draft_new(REQUEST_WRITE_SOME),
	                               .voids = draft_new(REQUEST_VOID)};

	port->reading = g_memdup2(&reading, sizeof(reading));
	port->topics = topics_new(&port->options.payloads, &port->options.availability, add_write,
	                          port->reading);
	port->keeps_decimals = payload_rules_keep_decimals(&port->options.payloads);
	topics_set_guard(port->topics, &guard);
}

void mqtt_reading_stop(struct mqtt_server *port)
{
	topics_free(port->topics);
	draft_clear(&port->reading->values);
	draft_clear(&port->reading->voids);
	g_free(port->reading);
}

static bool is_mirrored(const struct mqtt_client *client, struct span topic)
{
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(&client->filters, &walk, some);) {
		work_charge(&client->subscriber.node->work, some->len * WORK_LOOK);
		for (guint i = 0; i < some->len; i++) {
			const struct mqtt_filter *filter = some->pdata[i];

			if ((filter->options & MQTT_AS_A_BRIDGE) == MQTT_AS_A_BRIDGE &&
			    topic_filter_matches(mqtt_filter_after_prefix(filter), topic))
				return true;
		}
	}
	return false;
}

static void read_values(struct mqtt_reading *reading)
{
	const struct mqtt_message *message = reading->message;
	const struct server *server = reading->port->server;
	const struct mqtt_client *client = reading->client;
	struct scope *scope = connection_publishable(client->connection);
	bool is_early = message->is_retained && server->now < client->connected_at + REPLAY_GAP;

	is_early |= message->is_retained && server->now < client->replays_until;
	reading->may_be_returned =
		is_early && client->echoes && is_mirrored(client, message->topic);
	topics_take(
		reading->port->topics,
		&(struct topic_message){message->topic, message->payload,
	                                is_early && (client->is_bridge || reading->may_be_returned),
	                                .scope = scope},
		server->node->since_1970);
	scope_unref(scope);
}

/* A bridge reports its own state under $SYS/, which is no fault and no item. */
void mqtt_read_message(struct mqtt_client *client, const struct mqtt_message *message,
                       GQueue *batches)
{
	struct mqtt_reading *reading = client->port->reading;

	reading->client = client;
	reading->message = message;
	reading->batches = batches;
	if (!span_starts_with(message->topic, span_of("$SYS/")) &&
	    check_topic(message->topic, &reading->failure))
		read_values(reading);
	struct mqtt_batch *last = end_batch(reading, &reading->values);

	if (reading->voids.writes->len > 0)
		last = end_batch(reading, &reading->voids);
	last->failure = g_steal_pointer(&reading->failure);
}

static void expect_part(void *session, const struct payload_part *part)
{
	if (part->kind == PAYLOAD_NUMBER)
		session_expect_writes(
			session, &(struct write){.name = part->item, .value = *part->value}, 1);
}

void mqtt_expect_message(const struct mqtt_client *client, struct session *session,
                         const struct mqtt_message *message)
{
	if (check_topic(message->topic, NULL))
		payload_read(message->topic, message->payload, &client->port->options.payloads,
		             expect_part, session);
}
