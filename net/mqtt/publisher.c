#include "net/mqtt/publisher.h"

#include "net/mqtt/ending.h"
#include "net/mqtt/missed.h"
#include "net/mqtt/reply.h"

/* The session's callbacks may not submit or close, so they leave that to the loop. */
static void wake(void *owner)
{
	struct mqtt_publisher *publisher = owner;

	event_active(publisher->wakeup, EV_TIMEOUT, 0);
}

static bool forget_packet_id(const struct mqtt_publisher *publisher, uint16_t packet_id)
{
	return publisher->unreleased &&
	       g_hash_table_remove(publisher->unreleased, GUINT_TO_POINTER(packet_id));
}

static bool is_temporary(const GError *failure)
{
	return g_error_matches(failure, MQTT_ERROR, MQTT_FAILURE) ||
	       g_error_matches(failure, MQTT_ERROR, MQTT_OVER_QUOTA);
}

/*
 * 3.1.1 has no refusal. A message that could never be written is acknowledged, or it would come
 * again for ever. After a temporary failure the connection ends, so that the message is sent again.
 */
static void acknowledge(struct mqtt_publisher *publisher, const struct mqtt_batch *last)
{
	struct mqtt_client *client = publisher->client;
	const GError *failure = last->failure && !is_temporary(publisher->failure)
	                                ? last->failure
	                                : publisher->failure;

	if (failure)
		mqtt_note(client, "a message was not taken: %s", failure->message);
	if (last->qos == 0 || client->is_ending)
		return;
	if (client->version != MQTT_5 && is_temporary(failure)) {
		mqtt_client_end_soon(client, g_error_copy(failure));
		return;
	}
	if (failure && client->version == MQTT_5 && last->qos == 2)
		forget_packet_id(publisher, last->packet_id);
	mqtt_acknowledge(client, last->qos == 1 ? MQTT_PUBACK : MQTT_PUBREC, last->packet_id,
	                 failure);
}

static void take_reply(struct mqtt_publisher *publisher, struct mqtt_batch *batch,
                       const struct write_reply *reply)
{
	static const enum mqtt_reason reasons[WRITE_STATUSES] = {
		[WRITE_INVALID] = MQTT_BAD_TOPIC,
		[WRITE_FORBIDDEN] = MQTT_NOT_AUTHORIZED,
		[WRITE_NOT_STORED] = MQTT_OVER_QUOTA,
		[WRITE_UNAVAILABLE] = MQTT_FAILURE,
	};

	/* The sender must hear that it is worth trying again, whatever else was refused. */
	if (write_may_succeed_later(reply->status)) {
		g_clear_error(&publisher->failure);
		mqtt_void_later(publisher->port, publisher->session, batch);
	}
	if (reasons[reply->status] && !publisher->failure)
		mqtt_fail(&publisher->failure, reasons[reply->status], "%.*s",
		          (int)reply->error.length, reply->error.bytes);
	if (publisher->client && batch->is_last)
		acknowledge(publisher, batch);
	if (publisher->client && batch->kind == REQUEST_SETTLE)
		connection_finish(publisher->client->connection);
	if (batch->is_last)
		g_clear_error(&publisher->failure);
}

static void on_replied(void *owner, void *batch, const struct write_reply *reply)
{
	struct mqtt_publisher *publisher = owner;
	const struct mqtt_client *client = publisher->client;

	if (reply)
		take_reply(publisher, batch, reply);
	mqtt_batch_free(publisher->port, batch);
	if (!reply || !session_is_idle(publisher->session))
		return;
	if (client)
		connection_owe_replies(client->connection, publisher->waiting.length > 0);
	if (!client || client->is_put_off)
		wake(publisher);
}

static const struct session_kind session_kind = {.replied = on_replied, .ready = wake};

/* Returns whether none is left waiting. */
static bool submit_waiting(struct mqtt_publisher *publisher)
{
	for (struct mqtt_batch *batch; (batch = g_queue_pop_head(&publisher->waiting));)
		if (!mqtt_batch_submit(batch, publisher->session)) {
			g_queue_push_head(&publisher->waiting, batch);
			return false;
		}
	return true;
}

static void submit_for_client(struct mqtt_publisher *publisher)
{
	struct connection *connection = publisher->client->connection;

	if (!submit_waiting(publisher))
		connection_pause_input(connection);
	connection_owe_replies(connection, !session_is_idle(publisher->session));
}

/* The will waits until all the client's writes are answered, as they may go to other owners. */
static void finish_alone(struct mqtt_publisher *publisher)
{
	while (submit_waiting(publisher) && session_is_idle(publisher->session)) {
		if (!publisher->will_session) {
			mqtt_publisher_free(publisher);
			return;
		}
		session_close(publisher->session);
		publisher->session = g_steal_pointer(&publisher->will_session);
		publisher->waiting = publisher->will;
		g_queue_init(&publisher->will);
	}
}

static void on_wakeup(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct mqtt_publisher *publisher = data;
	struct mqtt_client *client = publisher->client;

	server_update_time(publisher->port->server);
	if (!client) {
		finish_alone(publisher);
		return;
	}
	if (!publisher->is_releasing && !client->is_ending)
		connection_resume_input(client->connection);
	submit_for_client(publisher);
}

static struct mqtt_publisher *obtain_publisher(struct mqtt_client *client)
{
	if (client->publisher)
		return client->publisher;
	struct mqtt_publisher *publisher = client->publisher = g_new(struct mqtt_publisher, 1);

	*publisher = (struct mqtt_publisher){
		.session = connection_open_session(client->connection, &session_kind, publisher),
		.port = client->port,
		.client = client,
		.wakeup = evtimer_new(client->port->server->events, on_wakeup, publisher),
	};
	LIST_INSERT_HEAD(&client->port->publishers, publisher, among_all);
	return publisher;
}

/* Returns false if the identifier has been noted already. */
static bool note_packet_id(struct mqtt_publisher *publisher, uint16_t packet_id)
{
	if (!publisher->unreleased)
		publisher->unreleased = g_hash_table_new(NULL, NULL);
	return g_hash_table_add(publisher->unreleased, GUINT_TO_POINTER(packet_id));
}

void mqtt_publish(struct mqtt_client *client, const struct mqtt_message *message)
{
	struct mqtt_publisher *publisher = obtain_publisher(client);

	if (message->qos < 2 || note_packet_id(publisher, message->packet_id))
		mqtt_read_message(client, message, &publisher->waiting);
	else
		g_queue_push_tail(&publisher->waiting,
		                  mqtt_batch_new(client->port, REQUEST_WRITE, NULL, 0));
	struct mqtt_batch *last = g_queue_peek_tail(&publisher->waiting);

	last->is_last = true;
	last->qos = message->qos;
	last->packet_id = message->packet_id;
	submit_for_client(publisher);
}

bool mqtt_release_packet_id(struct mqtt_client *client, uint16_t packet_id)
{
	return client->publisher && forget_packet_id(client->publisher, packet_id);
}

void mqtt_release_holds(struct mqtt_client *client)
{
	struct mqtt_publisher *publisher = client->publisher;

	connection_pause_input(client->connection);
	client->is_put_off = !session_is_idle(publisher->session) || publisher->waiting.length > 0;
	if (client->is_put_off)
		return;
	publisher->is_releasing = true;
	session_set_mode(publisher->session, HOLD_NOTHING);
	g_queue_push_tail(&publisher->waiting,
	                  mqtt_batch_new(client->port, REQUEST_SETTLE, NULL, 0));
	submit_for_client(publisher);
}

/* A void spares later values, so it cannot undo what the device publishes on its return. */
static void turn_into_voids(const GQueue *batches, const struct token_claims *claims)
{
	for (const GList *each = batches->head; each; each = each->next) {
		struct mqtt_batch *batch = each->data;
		nanos end = claims ? MIN(batch->time, claims->expiry) : batch->time;

		for (struct write *write = batch->writes; write < batch->writes + batch->count;
		     write++)
			*write = (struct write){.name = write->name,
			                        .value = value_nan,
			                        .own_time = batch->kind == REQUEST_VOID
			                                            ? MIN(write->own_time, end)
			                                            : end};
		batch->kind = REQUEST_VOID;
	}
}

void mqtt_publisher_leave(struct mqtt_client *client, struct mqtt_client *successor)
{
	struct mqtt_publisher *publisher =
		client->will ? obtain_publisher(client) : client->publisher;

	if (client->predecessor)
		client->predecessor->successor = NULL;
	if (!publisher)
		return;
	if (client->will) {
		publisher->will_session =
			connection_open_session(client->connection, &session_kind, publisher);
		mqtt_read_message(client, client->will, &publisher->will);
	}
	if (client->will_only_voids)
		turn_into_voids(&publisher->will, connection_claims(client->connection));
	if (successor) {
		publisher->successor = successor;
		successor->predecessor = publisher;
		connection_pause_input(successor->connection);
	}
	publisher->client = NULL;
	finish_alone(publisher);
}

static void drop_batches(struct mqtt_server *port, GQueue *batches)
{
	while (batches->length > 0)
		mqtt_batch_free(port, g_queue_pop_head(batches));
}

void mqtt_publisher_free(struct mqtt_publisher *publisher)
{
	if (publisher->successor) {
		publisher->successor->predecessor = NULL;
		connection_resume_input(publisher->successor->connection);
	}
	session_close(publisher->session);
	g_clear_pointer(&publisher->will_session, session_close);
	drop_batches(publisher->port, &publisher->waiting);
	drop_batches(publisher->port, &publisher->will);
	LIST_REMOVE(publisher, among_all);
	event_free(publisher->wakeup);
	g_clear_error(&publisher->failure);
	g_clear_pointer(&publisher->unreleased, g_hash_table_unref);
	g_free(publisher);
}
