#include "net/link/transport.h"

#include "core/link/trunk.h"
#include "core/protocol/codec.h"
#include "net/io/throttle.h"
#include "net/link/delay_line.h"
#include "net/resp/parser.h"
#include "net/resp/writer.h"

/* Raise it with any change to the encoding or the meaning of a message. */
#define LINK_VERSION "3"
#define GREETING "+LINK "

enum { TLS_RECORD_OVERHEAD = 22 };

struct transport {
	struct server *server;
	struct connection *connection;
	struct trunk *trunk;       /* NULL once the node is done with it */
	struct delay_line *delays; /* NULL unless costs are imposed */
	struct codec *encoder;
	struct codec *decoder;
	size_t leftover; /* input that was not taken, and is already in the trunk's figures */
	bool is_greeted;
	struct news_run ahead; /* decoded, from the start of the input that is not yet taken */
	size_t next_ahead;
	const char *seed; /* the address that --join names, if it was dialled there */
};

static size_t header_size(const struct server *server)
{
	return PACKET_HEADER_SIZE + (server->tls ? TLS_RECORD_OVERHEAD : 0);
}

static void release_delayed(void *context, struct span message)
{
	struct transport *transport = context;

	connection_write(transport->connection, message.bytes, message.length);
	if (!transport->trunk && delay_line_is_empty(transport->delays))
		connection_finish(transport->connection);
}

G_GNUC_NO_INLINE static size_t send_delayed(struct transport *transport,
                                            const struct message *message)
{
	struct server *server = transport->server;
	struct imposed_costs *imposed = &server->imposed;
	nanos ready = server->now + (message->kind == MESSAGE_UPDATE ? imposed->send_cost : 0);
	g_autofree char *bytes = g_malloc(codec_size_bound(message));
	struct span encoded = span_between(bytes, codec_encode(transport->encoder, message, bytes));
	size_t cost = trunk_cost_of(transport->trunk, encoded.length);
	nanos departure = rate_limit_cross(&imposed->uplink, cost, ready);

	if (imposed->uplink.rate > 0 && cost == encoded.length)
		delay_line_extend(transport->delays, encoded, departure);
	else
		delay_line_add(transport->delays, encoded, departure);
	return encoded.length;
}

static inline size_t send_directly(struct transport *transport, const struct message *message,
                                   size_t bound)
{
	char *start = connection_reserve(transport->connection, bound);
	char *end = codec_encode(transport->encoder, message, start);

	connection_commit(transport->connection, end);
	return (size_t)(end - start);
}

static struct send_result result_of(struct transport *transport, size_t size)
{
	return (struct send_result){size, .is_full = !connection_has_room(transport->connection)};
}

G_GNUC_NO_INLINE static struct send_result send_any(struct transport *transport,
                                                    const struct message *message)
{
	transport->connection->is_ungated = transport->trunk->is_apart;
	return result_of(transport, transport->delays ? send_delayed(transport, message)
	                                              : send_directly(transport, message,
	                                                              codec_size_bound(message)));
}

/* An update is never the first on its trunk, and has a known bound on its size. */
static struct send_result send_message(void *handle, const struct message *message)
{
	struct transport *transport = handle;

	if (message->kind != MESSAGE_UPDATE || transport->delays)
		return send_any(transport, message);
	return result_of(transport, send_directly(transport, message, UPDATE_MAX_SIZE));
}

static void throttle_input(void *transport, bool throttles)
{
	connection_throttle_sender(((struct transport *)transport)->connection, throttles);
}

static bool is_connected(void *transport)
{
	return ((struct transport *)transport)->connection->state != CONNECTION_DIALING;
}

static void close_link(void *handle)
{
	struct transport *transport = handle;

	transport->trunk = NULL;
	if (!transport->delays || !transport->is_greeted || delay_line_is_empty(transport->delays))
		connection_finish(transport->connection);
}

static void reset_link(void *handle)
{
	struct transport *transport = handle;

	transport->trunk = NULL;
	connection_reset(transport->connection);
}

/* Records why a seed turns this node away. The cause is NULL once it lets the node in. */
static void note_refusal(const struct transport *transport, const char *cause)
{
	struct server *server = transport->server;

	if (!transport->seed || !g_strcmp0(cause, server->link_refusal))
		return;
	/* The node logs only its loss of the source, so later refusals are logged here. */
	if (cause && !server->stops_if_refused)
		server_log(server, "the node at %s turns this node away: %s", transport->seed,
		           cause);
	g_free(server->link_refusal);
	server->link_refusal = g_strdup(cause);
}

static void meet(struct transport *transport, struct span peer)
{
	const struct server *server = transport->server;
	const struct imposed_costs *imposed = &server->imposed;
	g_autofree char *name = g_strndup(peer.bytes, peer.length);

	transport->is_greeted = true;
	if (transport->delays)
		delay_line_set_delay(
			transport->delays,
			imposed->delay ? imposed->delay(imposed->context, server->name, name) : 0);
}

static bool check_greeting(const char *line, GError **error)
{
	if (line[0] == '-' && !g_str_has_prefix(line, "-ERR unknown command"))
		return error_set(error, "it answered %s", quote(line + 1).text);
	if (!g_str_has_prefix(line, GREETING))
		return error_set(error, "it is not the --listen port of a nearcast node");
	return true;
}

G_GNUC_NO_INLINE static ssize_t receive_greeting(struct transport *transport, struct span input,
                                                 GError **error)
{
	struct span line;
	ssize_t size = resp_parse_line(&line, input, error);

	if (size <= 0 || resp_word_is(line, "+OK"))
		return size;
	g_autofree char *text = g_strndup(line.bytes, line.length);

	if (check_greeting(text, error)) {
		note_refusal(transport, NULL);
		meet(transport, span_of(text + strlen(GREETING)));
		return size;
	}
	if (!g_str_has_prefix(text, "-TRYAGAIN"))
		note_refusal(transport, (*error)->message);
	return -1;
}

G_GNUC_NO_INLINE static ssize_t receive_message(struct transport *transport, struct span input,
                                                GError **error)
{
	struct message message;
	ssize_t size = codec_decode(transport->decoder, input, &message, error);

	/* The clock is read afresh, so that the answer includes the work on earlier messages. */
	if (size > 0 && message_is_mark(&message))
		server_update_time(transport->server);
	if (size > 0)
		trunk_receive(transport->trunk, &message);
	return size;
}

/* Moves past `count` messages that were decoded ahead, and returns their size. */
static ssize_t pass_ahead(struct transport *transport, size_t count)
{
	const struct news_run *ahead = &transport->ahead;

	transport->next_ahead += count;
	return ahead->starts[transport->next_ahead] - ahead->starts[transport->next_ahead - count];
}

/* News is decoded a run at a time. What the node does not take at once stays input. */
static ssize_t receive_next(struct transport *transport, struct span input, GError **error)
{
	struct news_run *ahead = &transport->ahead;

	if (transport->next_ahead == ahead->count) {
		transport->next_ahead = 0;
		codec_decode_news(transport->decoder, input, ahead);
		if (ahead->count == 0)
			return receive_message(transport, input, error);
		size_t taken = trunk_receive_steady(transport->trunk, ahead->messages, ahead->count,
		                                    &transport->connection->is_throttled);

		if (taken > 0)
			return pass_ahead(transport, taken);
	}
	trunk_receive(transport->trunk, &ahead->messages[transport->next_ahead]);
	return pass_ahead(transport, 1);
}

static size_t receive(void *owner, const char *bytes, size_t length)
{
	struct transport *transport = owner;
	g_autoptr(GError) error = NULL;
	struct input_share share = {0};
	size_t taken = 0;

	if (transport->trunk && length > transport->leftover)
		trunk_note_input(transport->trunk, packet_cost(0, length - transport->leftover,
		                                               header_size(transport->server)));
	while (transport->trunk && taken < length &&
	       connection_takes_input(transport->connection) &&
	       connection_may_go_on(transport->connection, &share, taken)) {
		struct span input = {bytes + taken, length - taken};
		ssize_t size = transport->is_greeted ? receive_next(transport, input, &error)
		                                     : receive_greeting(transport, input, &error);

		if (size <= 0)
			break;
		taken += (size_t)size;
	}
	if (error) {
		connection_abort(transport->connection, error->message);
		trunk_fail(transport->trunk, error->message);
	}
	transport->leftover = length - taken;
	return transport->trunk ? taken : length;
}

static void resume(void *owner)
{
	struct transport *transport = owner;

	if (transport->trunk)
		trunk_resume(transport->trunk);
}

static void closed(void *owner, const char *cause)
{
	struct transport *transport = owner;

	if (connection_is_misconfigured(transport->connection))
		note_refusal(transport, cause);
	if (transport->trunk)
		trunk_break(transport->trunk,
		            connection_was_closed(transport->connection) ? LINK_CLOSED : LINK_RESET,
		            cause);
	g_clear_pointer(&transport->delays, delay_line_free);
	codec_free(transport->encoder);
	codec_free(transport->decoder);
	g_free(transport);
}

static const struct protocol link_protocol = {receive, resume, .closed = closed};

static struct transport *transport_new(struct server *server, struct connection *connection)
{
	struct transport *transport = g_new(struct transport, 1);

	*transport = (struct transport){.server = server,
	                                .connection = connection,
	                                .encoder = codec_new(),
	                                .decoder = codec_new()};
	if (server->imposed.send_cost || server->imposed.delay || server->imposed.uplink.rate > 0)
		transport->delays = delay_line_new(server->events, release_delayed, transport);
	connection_mark_link(connection);
	connection_serve(connection, &link_protocol, transport);
	return transport;
}

static void *connect_link(void *context, struct trunk *trunk, const char *address)
{
	struct server *server = context;
	struct connection *connection = connection_dial(server, address);
	struct transport *transport = transport_new(server, connection);
	const char *token = server->access.tokens[ROLE_JOIN];

	transport->trunk = trunk;
	for (const char *const *seed = server->seeds; seed && *seed; seed++)
		if (!strcmp(*seed, address))
			transport->seed = *seed;
	if (token) {
		resp_write_header(connection, '*', 2);
		resp_write_text(connection, "AUTH");
		resp_write_text(connection, token);
	}
	resp_write_header(connection, '*', 3);
	resp_write_text(connection, "LINK");
	resp_write_text(connection, LINK_VERSION);
	resp_write_text(connection, server->name);
	return transport;
}

bool transport_accept(struct server *server, struct connection *connection,
                      const struct span *arguments, size_t count, GError **error)
{
	if (count != 2 || !resp_word_is(arguments[0], LINK_VERSION))
		return error_set(error,
		                 "this node is nearcast " NEARCAST_VERSION ", with links of "
		                 "version " LINK_VERSION "; run the same release on every node");
	struct transport *transport = transport_new(server, connection);
	g_autofree char *greeting = g_strconcat(GREETING, server->name, "\r\n", NULL);

	connection_write(connection, greeting, strlen(greeting));
	meet(transport, arguments[1]);
	transport->trunk = trunk_accept(server->node, transport);
	return true;
}

static void log_line(void *context, const char *text)
{
	const struct server *server = context;

	if (!server->stops_if_refused || !server_refusal(server))
		server_log(server, "%s", text);
}

struct node_host transport_host(struct server *server)
{
	return (struct node_host){
		.context = server,
		.connect = connect_link,
		.send = send_message,
		.close = close_link,
		.log = log_line,
		.throttle_input = throttle_input,
		.is_connected = is_connected,
		.packet_header_size = header_size(server),
		.reset = reset_link,
		.id = (node_id)g_random_int() << 32 | g_random_int() | 1,
	};
}
