/* The life of a WebSocket client, and its input. */
#include "net/websocket/client.h"

#include "net/io/limits.h"
#include "net/server.h"
#include "net/unknown.h"
#include "net/websocket/reader.h"

struct websockets *websockets_new(struct server *server, struct websocket_timeouts timeouts)
{
	struct websockets *websockets = g_rc_box_new(struct websockets);

	*websockets = (struct websockets){.server = server,
	                                  .timeouts = timeouts,
	                                  .timers = wakeups_new(server, websocket_keep_alive),
	                                  .plain = {g_string_new(NULL)},
	                                  .detailed = {g_string_new(NULL)}};
	frame_writer_init(&websockets->writer);
	return websockets;
}

static void websockets_clear(gpointer pointer)
{
	struct websockets *websockets = pointer;

	frame_writer_clear(&websockets->writer);
	wakeups_free(websockets->timers);
	g_string_free(websockets->plain.text, true);
	g_string_free(websockets->detailed.text, true);
}

void websockets_unref(struct websockets *websockets)
{
	g_rc_box_release_full(websockets, websockets_clear);
}

static size_t message_limit(const struct websocket *client)
{
	return websocket_is_stranger(client) ? MAX_STRANGER_BUFFER : MAX_WEBSOCKET_MESSAGE;
}

static void refuse_length(struct websocket *client)
{
	g_autofree char *cause = g_strdup_printf(
		"the message is past the limit of %zu bytes; %s", message_limit(client),
		websocket_is_stranger(client) ? "send the token first, by itself"
					      : "send it in parts");

	websocket_close(client, WSLAY_CODE_MESSAGE_TOO_BIG, cause);
}

static void end_message(struct websocket *client, enum message_stage stage)
{
	if (stage == MESSAGE_TEXT)
		request_start(client, message_reader_text(client->reader));
	else if (stage == MESSAGE_CLOSING)
		websocket_finish(client);
	else if (stage == MESSAGE_BINARY)
		websocket_close(client, WSLAY_CODE_UNSUPPORTED_DATA,
		                "send JSON as text, not binary");
	else if (stage == MESSAGE_TOO_LONG)
		refuse_length(client);
	else if (stage == MESSAGE_NO_ROOM)
		websocket_close(client, WSLAY_CODE_MESSAGE_TOO_BIG,
		                "the node's buffers are full; send less at a time");
	g_clear_pointer(&client->reader, message_reader_free);
}

static void read_message(struct websocket *client, struct span *input)
{
	if (!client->reader)
		client->reader = message_reader_new(client->connection, message_limit(client));
	websocket_end_readings(client);
	enum message_stage stage = message_reader_take(client->reader, input);

	if (stage != MESSAGE_UNFINISHED)
		end_message(client, stage);
}

static bool has_too_much_unread(const struct websocket *client)
{
	return connection_is_overdrawn(client->connection) ||
	       (connection_backlog(client->connection) > MAX_STRANGER_BUFFER &&
	        websocket_is_stranger(client));
}

static size_t receive(void *owner, const char *bytes, size_t length)
{
	struct websocket *client = owner;
	struct span input = {bytes, length};
	struct input_share share = {0};

	client->heard_at = client->shared->server->now;
	client->pings = 0;
	while (input.length > 0 && connection_takes_input(client->connection) &&
	       connection_may_go_on(client->connection, &share, length - input.length))
		read_message(client, &input);
	if (has_too_much_unread(client))
		connection_abort(client->connection, "too many replies are unread");
	return length - input.length;
}

static void complete_output(void *client)
{
	websocket_end_readings(client);
}

static void release(struct subscriber *subscriber)
{
	g_free((struct websocket *)subscriber);
}

static void closed(void *owner, G_GNUC_UNUSED const char *cause)
{
	struct websocket *client = owner;

	websocket_end_readings(client);
	client->is_closed = true;
	wakeup_cancel(&client->timer);
	g_clear_pointer(&client->reader, message_reader_free);
	g_clear_pointer(&client->request, request_free);
	g_slist_free_full(client->evictions, eviction_free);
	unknown_notices_free(client->notices);
	websockets_unref(client->shared);
	subscriber_retire(&client->subscriber, release);
}

static struct subscriber *subscriber_of(void *owner)
{
	struct websocket *client = owner;

	return &client->subscriber;
}

/* A former leader gets no more changes, so the client had better look for another node now. */
static void replicas_changed(void *owner)
{
	struct websocket *client = owner;

	if (client->shared->server->is_saying_farewell)
		websocket_close(client, WSLAY_CODE_GOING_AWAY, NULL);
}

static void token_ended(void *client, const GError *why)
{
	websocket_close(client, WSLAY_CODE_POLICY_VIOLATION, why->message);
}

void websocket_accept(struct websockets *websockets, struct connection *connection,
                      const struct websocket_options *options)
{
	static const struct protocol messages = {.receive = receive,
	                                         .closed = closed,
	                                         .subscriber = subscriber_of,
	                                         .replicas_changed = replicas_changed,
	                                         .token_ended = token_ended,
	                                         .complete_output = complete_output};
	const struct server *server = websockets->server;
	struct websocket *client = g_new(struct websocket, 1);

	*client = (struct websocket){.connection = connection,
	                             .wants_details = options->wants_details,
	                             .shared = g_rc_box_acquire(websockets),
	                             .pace = options->pace,
	                             .spoke_at = server->now,
	                             .heard_at = server->now};
	subscriber_init(&client->subscriber, server->node, websocket_subscriber_kind(options));
	connection_serve(connection, &messages, client);
	connection_set_pace(connection, options->pace);
	connection_set_timeout(connection, websockets->timeouts.token);
	websocket_welcome(client);
}
