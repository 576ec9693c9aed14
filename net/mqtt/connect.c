#include "net/mqtt/connect.h"

#include "net/io/limits.h"
#include "net/io/pace.h"
#include "net/mqtt/ending.h"
#include "net/mqtt/properties.h"
#include "net/mqtt/publish.h"
#include "net/mqtt/publisher.h"
#include "net/mqtt/reply.h"

#define LONGEST_WAIT_FOR_EARLIER (2 * SECOND)

/* 3.1.2.3 */
enum {
	RESERVED = 0x01,
	CLEAN_START = 0x02,
	HAS_WILL = 0x04,
	WILL_QOS = 0x18,
	WILL_RETAIN = 0x20,
	HAS_PASSWORD = 0x40,
	HAS_USER = 0x80,
};

/* Mosquitto and others add this to the version, to say that they are a bridge. */
enum { BRIDGE_FLAG = 0x80 };

struct connect_request {
	unsigned flags;
	unsigned keep_alive; /* in seconds */
	struct mqtt_properties properties;
	struct span id;
	struct mqtt_message will;
	struct span password;
};

/* A client of any other version gets the refusal of 3.1.1. */
static bool read_version(struct mqtt_client *client, struct mqtt_reader *reader, GError **error)
{
	struct span name = mqtt_read_text(reader);
	unsigned level = mqtt_read_number(reader, 1), version = level & ~(unsigned)BRIDGE_FLAG;

	if (!mqtt_reader_check(reader, error))
		return false;
	if (!span_equals(name, span_of("MQTT")) || (version != MQTT_3_1_1 && version != MQTT_5))
		return mqtt_fail(error, MQTT_BAD_VERSION, "this node speaks MQTT 3.1.1 and 5 only");
	client->version = (uint8_t)version;
	client->encoding = &client->port->encodings[version == MQTT_5];
	client->is_bridge = level & BRIDGE_FLAG;
	return true;
}

static bool are_flags_valid(unsigned flags, enum mqtt_version version)
{
	return !(flags & RESERVED) && (flags & WILL_QOS) != WILL_QOS &&
	       (flags & HAS_WILL || !(flags & (WILL_QOS | WILL_RETAIN))) &&
	       (version == MQTT_5 || flags & HAS_USER || !(flags & HAS_PASSWORD));
}

static bool read_will(struct mqtt_message *will, struct mqtt_reader *reader,
                      enum mqtt_version version, GError **error)
{
	struct mqtt_properties properties;

	if (!mqtt_read_properties(&properties, reader, version, MQTT_IN_WILL, error))
		return false;
	will->topic = mqtt_read_text(reader);
	will->payload = mqtt_read_binary(reader);
	return mqtt_reader_check(reader, error) && mqtt_check_topic(will->topic, error);
}

static bool read_request(struct connect_request *request, struct mqtt_reader *reader,
                         enum mqtt_version version, GError **error)
{
	request->flags = mqtt_read_number(reader, 1);
	request->keep_alive = mqtt_read_number(reader, 2);
	if (!are_flags_valid(request->flags, version))
		mqtt_reader_fail(reader, "its flags cannot go together");
	if (!mqtt_read_properties(&request->properties, reader, version, MQTT_IN_CONNECT, error))
		return false;
	request->id = mqtt_read_text(reader);
	if (request->flags & HAS_WILL && !read_will(&request->will, reader, version, error))
		return false;
	if (request->flags & HAS_USER)
		mqtt_read_text(reader);
	request->password = request->flags & HAS_PASSWORD ? mqtt_read_binary(reader) : span_of("");
	return mqtt_reader_finish(reader, error);
}

static bool take_properties(struct mqtt_client *client, const struct mqtt_properties *properties,
                            GError **error)
{
	nanos pace = 0;

	client->largest_packet = mqtt_property_or(properties, MQTT_MAXIMUM_PACKET_SIZE, UINT32_MAX);
	/* A shared encoding is not measured against the limit. */
	client->special_filters = client->largest_packet < MQTT_LONGEST_USUAL_MESSAGE;
	client->wants_problems = mqtt_property_or(properties, MQTT_WANTS_PROBLEMS, true);
	client->asks_for_session = mqtt_property_or(properties, MQTT_SESSION_EXPIRY, 0) > 0;
	if (mqtt_has_property(properties, MQTT_AUTHENTICATION_METHOD))
		return mqtt_fail(error, MQTT_BAD_AUTHENTICATION_METHOD,
		                 "give a token as the password");
	if (mqtt_has_property(properties, MQTT_AUTHENTICATION_DATA))
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "authentication data needs a method");
	if (properties->pace.length > 0 && !pace_parse(properties->pace, &pace, error))
		return false;
	connection_set_pace(client->connection, pace);
	return true;
}

static bool check_id(const struct mqtt_client *client, const struct connect_request *request,
                     GError **error)
{
	if (memchr(request->id.bytes, '\n', request->id.length))
		return mqtt_fail(error, MQTT_BAD_CLIENT_ID,
		                 "the client identifier has a line break");
	return request->id.length > 0 || client->version == MQTT_5 ||
	       request->flags & CLEAN_START ||
	       mqtt_fail(error, MQTT_BAD_CLIENT_ID,
	                 "a client with no identifier needs a clean session");
}

/* Devices often have a password left from another broker, which a node with no tokens ignores. */
static bool log_in(struct mqtt_client *client, struct span password, GError **error)
{
	struct connection *connection = client->connection;
	g_autoptr(GError) refusal = NULL;

	if (access_is_guarded(&client->port->server->access) &&
	    !connection_show_token(connection, password, &refusal))
		return mqtt_fail(error,
		                 g_error_matches(refusal, TOKEN_ERROR, TOKEN_BUSY)
		                         ? MQTT_BUSY
		                         : MQTT_BAD_PASSWORD,
		                 "%s", refusal->message);
	return connection_rights(connection) & (RIGHT(ROLE_SUBSCRIBE) | RIGHT(ROLE_PUBLISH)) ||
	       mqtt_fail(error, MQTT_NOT_AUTHORIZED,
	                 "give a token to subscribe or publish as the password");
}

static struct mqtt_message *copy_will(const struct mqtt_message *will)
{
	struct mqtt_message *copy =
		g_malloc(sizeof(*copy) + will->topic.length + will->payload.length);
	char *topic = (char *)(copy + 1), *payload = short_span_put(topic, will->topic);

	*copy = (struct mqtt_message){
		.topic = span_between(topic, payload),
		.payload = span_between(payload, short_span_put(payload, will->payload))};
	return copy;
}

/* Each holder of a token has its own identifiers, so none can disconnect another's client. */
static char *full_id(const struct mqtt_client *client, struct span id)
{
	return g_strdup_printf("%.*s\n%s", (int)id.length, id.bytes,
	                       connection_holder(client->connection));
}

/*
 * A device may publish, disconnect and be back before its first messages have been read.
 * Sending the earlier connection away would lose the rest of its input.
 */
static bool must_await_earlier(const struct mqtt_client *client, struct span id)
{
	g_autofree char *key = full_id(client, id);
	const struct mqtt_client *earlier = g_hash_table_lookup(client->port->by_id, key);

	return earlier && connection_has_input_due(earlier->connection) &&
	       client->port->server->now < client->connected_at + LONGEST_WAIT_FOR_EARLIER;
}

static void take_id(struct mqtt_client *client, struct span id)
{
	client->id = full_id(client, id);
	struct mqtt_client *earlier = g_hash_table_lookup(client->port->by_id, client->id);

	if (earlier) {
		mqtt_client_cut_off(
			earlier,
			g_error_new_literal(MQTT_ERROR, MQTT_TAKEN_OVER,
		                            "another connection has taken its identifier"));
		mqtt_client_close(earlier, client);
	}
	g_hash_table_insert(client->port->by_id, client->id, client);
}

/* No session is ever present, as a new connection gets the current values anyway. */
static void write_acceptance(struct mqtt_client *client, const char *assigned_id)
{
	enum { PROPERTIES_START = 3 };
	g_autoptr(GString) body = g_string_new_len("\0\0", 2);

	if (client->version == MQTT_5) {
		g_string_append_c(body, 0);
		mqtt_add_number(body, MQTT_MAXIMUM_PACKET_SIZE, MAX_MQTT_PACKET);
		mqtt_add_number(body, MQTT_HAS_SHARED_SUBSCRIPTIONS, false);
		if (client->asks_for_session)
			mqtt_add_number(body, MQTT_SESSION_EXPIRY, 0);
		if (assigned_id)
			mqtt_add_text(body, MQTT_ASSIGNED_CLIENT_ID, assigned_id);
		body->str[PROPERTIES_START - 1] = (char)(body->len - PROPERTIES_START);
	}
	mqtt_write_packet(client, MQTT_CONNACK, (struct span){body->str, body->len});
}

static void accept_client(struct mqtt_client *client, const struct connect_request *request)
{
	g_autofree char *assigned_id = request->id.length == 0 && client->version == MQTT_5
	                                       ? g_uuid_string_random()
	                                       : NULL;

	if (assigned_id || request->id.length > 0)
		take_id(client, assigned_id ? span_of(assigned_id) : request->id);
	if (request->flags & HAS_WILL)
		client->will = copy_will(&request->will);
	client->is_connected = true;
	client->connected_at = client->port->server->now;
	connection_set_timeout(client->connection, NEVER);
	mqtt_client_keep_alive(client, request->keep_alive * SECOND);
	write_acceptance(client, assigned_id);
}

bool mqtt_take_connect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	struct connect_request request = {0};

	if (client->is_connected)
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "a second CONNECT has come");
	if (!read_version(client, &packet->body, error) ||
	    !read_request(&request, &packet->body, client->version, error) ||
	    !take_properties(client, &request.properties, error) ||
	    !check_id(client, &request, error) || !log_in(client, request.password, error))
		return false;
	if (must_await_earlier(client, request.id))
		mqtt_client_put_off_connect(client);
	else
		accept_client(client, &request);
	return true;
}

/* With any reason but success, the will is published and the client's holds lapse. */
bool mqtt_take_disconnect(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	struct mqtt_properties properties;
	uint8_t reason;

	if (!mqtt_read_ending(&reason, &properties, &packet->body, client->version,
	                      MQTT_IN_DISCONNECT, error))
		return false;
	if (!client->asks_for_session && mqtt_property_or(&properties, MQTT_SESSION_EXPIRY, 0) > 0)
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR,
		                 "CONNECT asked for no session to keep");
	if (reason == MQTT_SUCCESS)
		g_clear_pointer(&client->will, g_free);
	if (reason == MQTT_SUCCESS && client->publisher)
		mqtt_release_holds(client);
	else
		connection_finish(client->connection);
	return true;
}
