#include "net/mqtt/server.h"

#include "net/io/listener.h"
#include "net/mqtt/echo.h"
#include "net/mqtt/ending.h"
#include "net/mqtt/missed.h"
#include "net/mqtt/publisher.h"

#define LONGEST_FAREWELL SECOND

static void accept_client(void *port, struct connection *connection)
{
	mqtt_client_start(port, connection);
}

/* A refusal depends on the client's version, so a connection past the limit is just closed. */
struct mqtt_server *mqtt_server_new(struct server *server, const struct mqtt_options *options,
                                    GError **error)
{
	struct mqtt_server *port = g_new(struct mqtt_server, 1);

	*port = (struct mqtt_server){
		.server = server,
		.options = *options,
		.listener = listener_new(
			server,
			&(struct listener_options){options->address, accept_client, port, ""},
			error),
		.by_id = g_hash_table_new(g_str_hash, g_str_equal),
		.encodings = {{.serial = UINT64_MAX}, {.serial = UINT64_MAX}},
	};
	mqtt_reading_start(port);
	if (port->listener)
		port->address = g_strdup(listener_address(port->listener));
	else
		g_clear_pointer(&port, mqtt_server_free);
	return port;
}

const char *mqtt_server_address(const struct mqtt_server *mqtt)
{
	return mqtt->address;
}

static GError *stopping(void)
{
	return g_error_new_literal(MQTT_ERROR, MQTT_SHUTTING_DOWN, "the node is stopping");
}

void mqtt_server_leave(struct mqtt_server *mqtt)
{
	struct mqtt_client *client;

	g_clear_pointer(&mqtt->listener, listener_free);
	LIST_FOREACH(client, &mqtt->clients, among_all) {
		mqtt->awaits_readers |= subscriber_channel_count(&client->subscriber) > 0;
		mqtt_client_end_soon(client, stopping());
	}
}

bool mqtt_server_has_left(struct mqtt_server *mqtt)
{
	struct timeval patience = timeval_from_nanos(LONGEST_FAREWELL);

	if (!LIST_EMPTY(&mqtt->clients))
		return false;
	if (LIST_EMPTY(&mqtt->publishers) &&
	    !(mqtt->awaits_readers && server_has_ending_clients(mqtt->server)))
		return true;
	if (!mqtt->leaves_at) {
		mqtt->leaves_at = mqtt->server->now + LONGEST_FAREWELL;
		event_base_loopexit(mqtt->server->events, &patience);
	}
	return mqtt->server->now >= mqtt->leaves_at;
}

void mqtt_server_free(struct mqtt_server *mqtt)
{
	g_clear_pointer(&mqtt->listener, listener_free);
	for (struct mqtt_client *client; (client = LIST_FIRST(&mqtt->clients));) {
		mqtt_client_cut_off(client, stopping());
		mqtt_client_close(client, NULL);
	}
	while (!LIST_EMPTY(&mqtt->publishers))
		mqtt_publisher_free(LIST_FIRST(&mqtt->publishers));
	mqtt_echoes_free_kept(mqtt);
	mqtt_missed_free_all(mqtt);
	mqtt_reading_stop(mqtt);
	g_hash_table_unref(mqtt->by_id);
	g_free(mqtt->address);
	g_free(mqtt);
}
