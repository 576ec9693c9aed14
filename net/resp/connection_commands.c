/* The commands about the connection itself, most of which Redis clients send unasked. */
#include "federation/federation.h"
#include "net/io/pace.h"
#include "net/link/transport.h"
#include "net/resp/commands.h"
#include "net/resp/delivery.h"
#include "net/resp/failover.h"
#include "net/resp/subscriptions.h"
#include "net/resp/transaction.h"

#include <inttypes.h>

/* Clients pick features by the Redis version. This is the first that has RESP3 and RESET. */
#define REDIS_VERSION "6.2.0"

/* Replies only if it fails. */
static bool authenticate(struct resp_client *client, struct span token)
{
	GError *error = NULL;

	/* An empty token would give up the present one, and restart a stranger's timeout. */
	if (token.length == 0 && access_anonymous(&client->shared->server->access) != ALL_RIGHTS)
		g_set_error(&error, TOKEN_ERROR, TOKEN_WRONG, "the token is empty");
	else if (resp_client_show_token(client, token, &error))
		return true;
	resp_reply_error(client, error->code == TOKEN_BUSY ? "TRYAGAIN" : "WRONGPASS", error);
	return false;
}

/* Replies only if it fails. */
static bool set_name(struct resp_client *client, struct span name)
{
	bool fits = name.length <= NAME_MAX_LENGTH;

	if (fits) {
		g_free(client->name);
		client->name = name.length > 0 ? g_strndup(name.bytes, name.length) : NULL;
	} else {
		resp_write_error(client->connection, "ERR a client's name has at most %d bytes",
		                 NAME_MAX_LENGTH);
	}
	return fits;
}

void resp_auth(struct resp_client *client, const struct span *arguments, size_t count)
{
	if (authenticate(client, arguments[count - 1]))
		resp_reply_ok(client);
}

static bool take_hello_options(struct resp_client *client, const struct span *options, size_t count)
{
	if (count >= 3 && resp_word_is(options[0], "AUTH"))
		return authenticate(client, options[2]) &&
		       take_hello_options(client, options + 3, count - 3);
	if (count >= 2 && resp_word_is(options[0], "SETNAME"))
		return set_name(client, options[1]) &&
		       take_hello_options(client, options + 2, count - 2);
	if (count > 0)
		resp_write_error(client->connection,
		                 "ERR HELLO takes AUTH user token, and SETNAME name");
	return count == 0;
}

/* An id counts the node's connections so far, which a signed token may not learn. */
static uint64_t shown_id(const struct resp_client *client)
{
	return connection_sees_node(client->connection) ? client->id : 1;
}

static void greet(struct resp_client *client)
{
	const char *const texts[] = {
		"server",  "nearcast",
		"version", REDIS_VERSION,
		"mode",    "standalone",
		"role",    client->shared->server->source ? "master" : "replica",
	};
	struct connection *connection = client->connection;

	resp_reply_map(client, G_N_ELEMENTS(texts) / 2 + 3);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		resp_write_text(connection, texts[i]);
	resp_write_text(connection, "proto");
	resp_write_header(connection, ':', client->speaks_resp3 ? 3 : 2);
	resp_write_text(connection, "id");
	resp_write_header(connection, ':', shown_id(client));
	resp_write_text(connection, "modules");
	resp_write_header(connection, '*', 0);
}

void resp_hello(struct resp_client *client, const struct span *arguments, size_t count)
{
	if (count > 0 && !resp_word_is(arguments[0], "2") && !resp_word_is(arguments[0], "3")) {
		resp_write_error(client->connection, "NOPROTO the protocol's version is 2 or 3");
		return;
	}
	if (count > 0 && !take_hello_options(client, arguments + 1, count - 1))
		return;
	if (!client->rights) {
		resp_write_error(
			client->connection,
			"NOAUTH this node needs a token; write HELLO 3 AUTH default token");
		return;
	}
	if (count > 0)
		client->speaks_resp3 = resp_word_is(arguments[0], "3");
	greet(client);
}

void resp_ping(struct resp_client *client, const struct span *arguments, size_t count)
{
	struct connection *connection = client->connection;

	if (resp_client_only_listens(client)) {
		resp_write_header(connection, '*', 2);
		resp_write_text(connection, "pong");
		resp_write_bulk(connection, count > 0 ? arguments[0] : span_of(""));
	} else if (count > 0) {
		resp_write_bulk(connection, arguments[0]);
	} else {
		resp_write_simple(connection, "PONG");
	}
}

void resp_echo(struct resp_client *client, const struct span *arguments, G_GNUC_UNUSED size_t count)
{
	resp_write_bulk(client->connection, arguments[0]);
}

void resp_info(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
               G_GNUC_UNUSED size_t count)
{
	const struct server *server = client->shared->server;
	g_autofree char *text = g_strdup_printf(
		"# Server\r\n"
		"redis_version:" REDIS_VERSION "\r\n"
		"redis_mode:standalone\r\n"
		"nearcast_version:" NEARCAST_VERSION "\r\n"
		"nearcast_role:%s\r\n"
		"uptime_in_seconds:%" PRId64 "\r\n"
		"connected_clients:%zu\r\n"
		"loading:0\r\n",
		server_role(server), (server->now - server->started) / SECOND,
		connection_sees_node(client->connection) ? server_connection_count(server) : 1);

	resp_write_text(client->connection, text);
}

/* The client must have no subscription. */
static void choose_stamps(struct resp_client *client, bool wants_stamps)
{
	client->wants_stamps = wants_stamps;
	subscriber_set_allowance(&client->subscriber, NULL);
	subscriber_init(&client->subscriber, client->shared->server->node,
	                resp_subscriber_kind(client));
	subscriber_set_allowance(&client->subscriber, connection_allowance(client->connection));
}

static void set_stamps(struct resp_client *client, struct span setting)
{
	bool is_on = resp_word_is(setting, "ON");

	if ((!is_on && !resp_word_is(setting, "OFF")) ||
	    subscriber_channel_count(&client->subscriber) > 0) {
		resp_write_error(client->connection,
		                 "ERR write CLIENT STAMPS ON or OFF, before any subscription");
		return;
	}
	choose_stamps(client, is_on);
	resp_reply_ok(client);
}

static void set_unknown(struct resp_client *client, struct span setting)
{
	bool is_on = resp_word_is(setting, "ON");

	if ((!is_on && !resp_word_is(setting, "OFF")) || !client->speaks_resp3) {
		resp_write_error(
			client->connection,
			"ERR write CLIENT UNKNOWN ON or OFF, after HELLO 3; or use EXPLAIN");
		return;
	}
	client->wants_unknown = is_on;
	resp_reply_ok(client);
}

static void set_pace(struct resp_client *client, struct span setting)
{
	GError *error = NULL;
	nanos pace;

	if (!pace_parse(setting, &pace, &error)) {
		resp_reply_error(client, "ERR", error);
		return;
	}
	connection_set_pace(client->connection, pace);
	resp_reply_ok(client);
}

void resp_client(struct resp_client *client, const struct span *arguments, size_t count)
{
	struct span subcommand = arguments[0];

	if (count == 2 && resp_word_is(subcommand, "STAMPS")) {
		set_stamps(client, arguments[1]);
	} else if (count == 2 && resp_word_is(subcommand, "UNKNOWN")) {
		set_unknown(client, arguments[1]);
	} else if (count == 1 && resp_word_is(subcommand, "FAILOVER")) {
		resp_client_failover(client);
	} else if (resp_word_is(subcommand, "HOLD")) {
		resp_client_hold(client, arguments + 1, count - 1);
	} else if (resp_word_is(subcommand, "PUBLISHER")) {
		resp_client_publisher(client, arguments + 1, count - 1);
	} else if (count == 2 && resp_word_is(subcommand, "PACE")) {
		set_pace(client, arguments[1]);
	} else if (count == 2 && resp_word_is(subcommand, "SETNAME")) {
		if (set_name(client, arguments[1]))
			resp_reply_ok(client);
	} else if (count == 1 && resp_word_is(subcommand, "GETNAME")) {
		if (client->name)
			resp_write_text(client->connection, client->name);
		else
			resp_reply_null(client);
	} else if (count == 1 && resp_word_is(subcommand, "ID")) {
		resp_write_header(client->connection, ':', shown_id(client));
	} else if (count == 3 && resp_word_is(subcommand, "SETINFO")) {
		resp_reply_ok(client);
	} else {
		resp_write_error(
			client->connection,
			"ERR unknown subcommand %s; CLIENT has ID, GETNAME, SETNAME name, "
			"SETINFO key value, HOLD ON|OFF, PACE duration|OFF, STAMPS ON|OFF and "
			"UNKNOWN ON|OFF",
			quote_span(subcommand).text);
	}
}

/* SELECT changes nothing: as in Redis, all databases share the same channels. */
void resp_select(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                 G_GNUC_UNUSED size_t count)
{
	resp_reply_ok(client);
}

/* The replies are empty. Clients use COMMAND only for hints and for routing in a cluster. */
void resp_describe_commands(struct resp_client *client, const struct span *arguments, size_t count)
{
	if (count > 0 && resp_word_is(arguments[0], "DOCS"))
		resp_reply_map(client, 0);
	else if (count > 0 && resp_word_is(arguments[0], "COUNT"))
		resp_write_header(client->connection, ':', 0);
	else
		resp_write_header(client->connection, '*', 0);
}

static void finish_reset(struct resp_client *client)
{
	transaction_discard(client);
	choose_stamps(client, false);
	client->follows_replicas = client->wants_unknown = false;
	connection_set_pace(client->connection, 0);
	g_clear_pointer(&client->name, g_free);
	client->speaks_resp3 = client->takes_repeats = false;
	/* A client that has shown no token must not restart its timeout by sending RESET. */
	if (client->rights)
		resp_client_show_token(client, span_of(""), NULL);
	resp_write_simple(client->connection, "RESET");
}

void resp_reset(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                G_GNUC_UNUSED size_t count)
{
	resp_end_subscriptions(client, finish_reset);
}

/*
 * A node sends its messages right behind LINK, without waiting for the reply. So a refusal closes
 * the connection, or those messages would be run as commands.
 */
void resp_link(struct resp_client *client, const struct span *arguments, size_t count)
{
	struct server *server = client->shared->server;
	GError *error = NULL;

	if (!connection_check_role(client->connection, ROLE_JOIN, &error))
		resp_reply_error(client, "NOPERM", error);
	else if (!server->access.tokens[ROLE_JOIN] && client->connection->grant)
		/* The caller has a token, and this open node would relay anyone to it. */
		resp_write_error(client->connection, "NOPERM this node has no join token; give "
		                                     "every node the same one, or none");
	else if (!transport_accept(server, client->connection, arguments, count, &error))
		resp_reply_error(client, "ERR", error);
	else
		client->becomes_link = true;
	if (client->becomes_link)
		subscriber_suspend(&client->subscriber, true);
	else
		connection_finish(client->connection);
}

void resp_retire(struct resp_client *client, const struct span *arguments,
                 G_GNUC_UNUSED size_t count)
{
	GError *error = NULL;

	if (federation_retire(client->shared->server->federation, arguments[0], &error))
		resp_write_simple(client->connection, "OK");
	else
		resp_reply_error(client, "ERR", error);
}

/* A web page can POST to any port. Closing here stops its body from being run as commands. */
void resp_refuse_http(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                      G_GNUC_UNUSED size_t count)
{
	resp_write_error(
		client->connection,
		"ERR this port speaks the Redis protocol; HTTP is on the node's --http port");
	connection_finish(client->connection);
}
