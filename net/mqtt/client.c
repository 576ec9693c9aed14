#include "net/mqtt/client.h"

#include "net/io/limits.h"
#include "net/mqtt/burst.h"
#include "net/mqtt/connect.h"
#include "net/mqtt/delivery.h"
#include "net/mqtt/echo.h"
#include "net/mqtt/ending.h"
#include "net/mqtt/publish.h"
#include "net/mqtt/publisher.h"
#include "net/mqtt/reply.h"
#include "net/mqtt/subscribe.h"
#include "net/mqtt/unknown.h"

#define CONNECT_RETRY (5 * MILLISECOND)

/* What a message has before its payload, at most, in 3.1.1. */
enum { LONGEST_OPENING = MQTT_LONGEST_HEADER + 2 + UINT16_MAX + 2 };

static void set_timer(struct mqtt_client *client, nanos left)
{
	struct timeval delay = timeval_from_nanos(left);

	evtimer_add(client->timer, &delay);
}

/* A client whose input the node is holding back cannot be heard, so it is not counted silent. */
static void on_timer(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct mqtt_client *client = data;
	struct server *server = client->port->server;

	server_update_time(server);
	if (connection_is_waiting(client->connection))
		client->heard_at = server->now;
	nanos left = client->heard_at + client->keep_alive * 3 / 2 - server->now;

	if (!client->is_connected)
		connection_resume_input(client->connection);
	else if (left > 0)
		set_timer(client, left);
	else
		mqtt_client_end(
			client,
			g_error_new_literal(MQTT_ERROR, MQTT_KEEP_ALIVE_TIMEOUT,
		                            "it has been silent for longer than its keep-alive"));
}

static void obtain_timer(struct mqtt_client *client)
{
	if (!client->timer)
		client->timer = evtimer_new(client->port->server->events, on_timer, client);
}

void mqtt_client_keep_alive(struct mqtt_client *client, nanos interval)
{
	client->keep_alive = interval;
	if (interval == 0)
		return;
	obtain_timer(client);
	set_timer(client, interval * 3 / 2);
}

void mqtt_client_put_off_connect(struct mqtt_client *client)
{
	client->is_put_off = true;
	connection_pause_input(client->connection);
	obtain_timer(client);
	set_timer(client, CONNECT_RETRY);
}

static bool take_ping(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	if (!mqtt_reader_finish(&packet->body, error))
		return false;
	mqtt_write_packet(client, MQTT_PINGRESP, span_of(""));
	return true;
}

static bool take_packet(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	bool is_message = (packet->first & MQTT_TYPE_MASK) == MQTT_PUBLISH;

	switch (is_message ? MQTT_PUBLISH : packet->first) {
	case MQTT_PUBLISH:
		return mqtt_take_publish(client, packet, error);
	case MQTT_PUBREL:
		return mqtt_take_pubrel(client, packet, error);
	case MQTT_SUBSCRIBE:
	case MQTT_UNSUBSCRIBE:
		return mqtt_take_filters(client, packet, error);
	case MQTT_PINGREQ:
		return take_ping(client, packet, error);
	case MQTT_CONNECT:
		return mqtt_take_connect(client, packet, error);
	case MQTT_DISCONNECT:
		return mqtt_take_disconnect(client, packet, error);
	default:
		return mqtt_fail(error,
		                 mqtt_has_valid_flags(packet->first) ? MQTT_PROTOCOL_ERROR
		                                                     : MQTT_MALFORMED,
		                 "this node takes no packet that starts with %#04x", packet->first);
	}
}

/* A 3.1.1 device that was disconnected for a large message would resend it, so that is skipped. */
static bool check_size(const struct mqtt_client *client, const struct mqtt_packet *packet,
                       GError **error)
{
	bool can_skip =
		client->version != MQTT_5 && (packet->first & MQTT_TYPE_MASK) == MQTT_PUBLISH;
	size_t limit = can_skip ? MAX_MQTT_SKIPPED : MAX_MQTT_PACKET;

	if (!client->is_connected)
		limit = MAX_MQTT_CONNECT;
	return packet->size <= limit ||
	       mqtt_fail(error, MQTT_TOO_LARGE, "a packet has %zu bytes, and the limit is %zu",
	                 packet->size, limit);
}

static bool check_buffers(const struct mqtt_client *client, size_t unfinished, GError **error)
{
	return !connection_would_be_overdrawn(client->connection, unfinished) ||
	       mqtt_fail(error, MQTT_OVER_QUOTA,
	                 "the node's buffers are full; read the replies, or send less at a time");
}

/* Returns how much it has dealt with, which is nothing if the packet is unfinished or put off. */
static size_t take_next(struct mqtt_client *client, struct span input, GError **error)
{
	struct mqtt_packet packet;

	/* Refusing at once keeps a web page from smuggling packets in the body of a request. */
	if (!client->is_connected && *input.bytes != MQTT_CONNECT)
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR,
		                 "this port takes only MQTT, which starts with CONNECT");
	if (!mqtt_packet_open(&packet, input) || !mqtt_reader_check(&packet.body, error) ||
	    !check_size(client, &packet, error))
		return 0;
	size_t needed = packet.size > MAX_MQTT_PACKET ? LONGEST_OPENING : packet.size;

	if (input.length < needed) {
		check_buffers(client, input.length, error);
		return 0;
	}
	if (!take_packet(client, &packet, error) || client->is_put_off || client->command)
		return 0;
	client->to_skip = (uint32_t)(packet.size - needed);
	return needed;
}

static size_t take_some(struct mqtt_client *client, struct span input, GError **error)
{
	size_t size = MIN(client->to_skip, input.length);

	client->to_skip -= (uint32_t)size;
	if (size == 0)
		size = mqtt_run_burst(client, input);
	if (size == 0)
		size = take_next(client, input, error);
	if (size > 0 && connection_backlog(client->connection) > CONNECTION_SMALL_BACKLOG)
		check_buffers(client, 0, error);
	return size;
}

static size_t receive(void *owner, const char *bytes, size_t length)
{
	struct mqtt_client *client = owner;
	struct span input = {bytes, length};
	struct input_share share = {0};
	GError *error = NULL;
	size_t taken = 0;

	client->heard_at = client->port->server->now;
	client->is_put_off = false;
	for (size_t size = 1; size > 0 && !error && taken < length && !client->is_ending &&
	                      connection_takes_input(client->connection) &&
	                      connection_may_go_on(client->connection, &share, taken);
	     taken += size)
		size = take_some(client, span_after(input, taken), &error);
	client->looked_ahead -= (uint32_t)MIN(client->looked_ahead, taken);
	if (client->publisher && client->looked_ahead == 0 && client->to_skip == 0)
		client->looked_ahead = (uint32_t)mqtt_look_ahead(client, span_after(input, taken));
	if (error)
		mqtt_client_end(client, error);
	return taken;
}

static void release(struct subscriber *subscriber)
{
	struct mqtt_client *client = (struct mqtt_client *)subscriber;

	mqtt_filters_free(client);
	g_free(client);
}

/*
 * A device need not be offline if its node stops or resets it. After a reset it may already be
 * publishing at another replica, which neither its will nor its waiting writes may undo.
 */
static void client_free(struct mqtt_client *client, struct mqtt_client *successor)
{
	struct mqtt_server *port = client->port;

	subscriber_suspend(&client->subscriber, true);
	client->will_only_voids |= !port->listener;
	if (client->connection->is_interrupted) {
		g_clear_pointer(&client->will, g_free);
		g_clear_pointer(&client->publisher, mqtt_publisher_free);
	}
	mqtt_publisher_leave(client, successor);
	if (client->id)
		g_hash_table_remove(port->by_id, client->id);
	LIST_REMOVE(client, among_all);
	mqtt_echoes_stop(client);
	mqtt_inquiries_free(client);
	g_clear_pointer(&client->command, mqtt_command_free);
	g_clear_pointer(&client->timer, event_free);
	mqtt_ending_cancel(client);
	g_free(client->will);
	g_free(client->id);
	subscriber_retire(&client->subscriber, release);
}

void mqtt_client_close(struct mqtt_client *client, struct mqtt_client *successor)
{
	connection_serve(client->connection, NULL, NULL);
	client_free(client, successor);
}

static void closed(void *owner, G_GNUC_UNUSED const char *cause)
{
	client_free(owner, NULL);
}

static struct subscriber *subscriber_of(void *owner)
{
	return owner;
}

/* A token that has ended can publish no value, not even in a will. */
static void on_token_ended(void *owner, const GError *why)
{
	((struct mqtt_client *)owner)->will_only_voids = true;
	mqtt_client_cut_off(owner,
	                    g_error_new_literal(MQTT_ERROR, MQTT_NOT_AUTHORIZED, why->message));
}

static void evict(struct subscriber *subscriber, G_GNUC_UNUSED const struct channel *pattern,
                  const GError *why)
{
	mqtt_client_end_soon((struct mqtt_client *)subscriber,
	                     g_error_new_literal(MQTT_ERROR, MQTT_OVER_QUOTA, why->message));
}

void mqtt_client_start(struct mqtt_server *port, struct connection *connection)
{
	static const struct subscriber_kind kind = {
		.deliver = mqtt_deliver, .evict = evict, .admits = mqtt_filter_admits};
	static const struct protocol protocol = {.receive = receive,
	                                         .closed = closed,
	                                         .subscriber = subscriber_of,
	                                         .token_ended = on_token_ended,
	                                         .has_unanswered_input = true};
	struct mqtt_client *client = g_new(struct mqtt_client, 1);

	*client = (struct mqtt_client){.connection = connection,
	                               .port = port,
	                               .version = MQTT_3_1_1,
	                               .largest_packet = UINT32_MAX,
	                               .connected_at = port->server->now,
	                               .burst_size = 1};
	LIST_INSERT_HEAD(&port->clients, client, among_all);
	subscriber_init(&client->subscriber, port->server->node, &kind);
	connection_serve(connection, &protocol, client);
	connection_set_timeout(connection, MAX_STRANGER_SECONDS * SECOND);
}
