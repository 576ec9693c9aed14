#include "net/mqtt/subscribe.h"

#include "net/mqtt/delivery.h"
#include "net/mqtt/echo.h"
#include "net/mqtt/properties.h"
#include "net/mqtt/reply.h"
#include "net/mqtt/unknown.h"

struct mqtt_command {
	bool subscribes;
	uint16_t packet_id;
	uint32_t subscription_id;
	size_t left;      /* the bytes of the filters that are yet to be dealt with */
	GString *reasons; /* one for each filter that has been dealt with */
	GError *refusal;  /* the first */
};

struct request {
	struct span filter;
	uint8_t options;
};

void mqtt_command_free(struct mqtt_command *command)
{
	g_string_free(command->reasons, TRUE);
	g_clear_error(&command->refusal);
	g_free(command);
}

static struct request read_request(struct mqtt_reader *reader, bool subscribes)
{
	struct span filter = mqtt_read_text(reader);

	return (struct request){filter, subscribes ? (uint8_t)mqtt_read_number(reader, 1) : 0};
}

static bool check_requests(struct mqtt_reader reader, bool subscribes, enum mqtt_version version,
                           GError **error)
{
	unsigned known =
		MQTT_OPTION_QOS | (version == MQTT_5 ? MQTT_AS_A_BRIDGE | MQTT_RETAIN_HANDLING : 0);

	if (reader.rest.length == 0)
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "the packet has no filter");
	while (reader.rest.length > 0) {
		uint8_t options = read_request(&reader, subscribes).options;

		if (options & ~known)
			mqtt_reader_fail(&reader, "a filter's options have reserved bits");
		else if ((options & MQTT_OPTION_QOS) == MQTT_OPTION_QOS ||
		         (options & MQTT_RETAIN_HANDLING) == MQTT_RETAIN_HANDLING)
			return mqtt_fail(error, MQTT_PROTOCOL_ERROR,
			                 "a filter's QoS or Retain Handling is 3");
	}
	return mqtt_reader_check(&reader, error);
}

/* Clients expect the acknowledgement before any value, so deliveries wait for it. */
static bool begin(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	struct mqtt_command command = {.subscribes = packet->first == MQTT_SUBSCRIBE,
	                               .packet_id = mqtt_read_packet_id(&packet->body)};
	struct mqtt_properties properties;

	if (!mqtt_read_properties(&properties, &packet->body, client->version,
	                          command.subscribes ? MQTT_IN_SUBSCRIBE : MQTT_IN_UNSUBSCRIBE,
	                          error) ||
	    !check_requests(packet->body, command.subscribes, client->version, error))
		return false;
	command.subscription_id = mqtt_property_or(&properties, MQTT_SUBSCRIPTION_ID, 0);
	command.left = packet->body.rest.length;
	command.reasons = g_string_new(NULL);
	client->command = g_memdup2(&command, sizeof(command));
	subscriber_suspend(&client->subscriber, true);
	server_update_time(client->port->server);
	return true;
}

static void finish(struct mqtt_client *client)
{
	struct mqtt_command *command = g_steal_pointer(&client->command);
	bool has_reasons = command->subscribes || client->version == MQTT_5;
	char packet_id[2];

	mqtt_write_reply(
		client, command->subscribes ? MQTT_SUBACK : MQTT_UNSUBACK,
		span_between(packet_id, mqtt_put_short(packet_id, command->packet_id)),
		command->refusal,
		(struct span){command->reasons->str, has_reasons ? command->reasons->len : 0});
	mqtt_command_free(command);
	mqtt_answer_inquiries(client);
	/* Messages that follow in the same input must be timed later than the filters. */
	server_update_time(client->port->server);
	if (client->is_ending)
		return;
	subscriber_suspend(&client->subscriber, false);
	connection_catch_up(client->connection);
}

static bool check_subscriber(const struct mqtt_client *client, struct span filter, GError **error)
{
	g_autoptr(GError) refusal = NULL;

	if (span_starts_with(filter, span_of("$share/")))
		return mqtt_fail(
			error, MQTT_NO_SHARED_SUBSCRIPTIONS,
			"there are no shared subscriptions, as each reader needs every item");
	if (!connection_check_role(client->connection, ROLE_SUBSCRIBE, &refusal))
		return mqtt_fail(error, MQTT_NOT_AUTHORIZED, "%s", refusal->message);
	return subscriber_has_room(&client->subscriber, 1, &refusal) ||
	       mqtt_fail(error, MQTT_OVER_QUOTA, "%s", refusal->message);
}

/* `filter` is the one that the client has already, or NULL. */
static bool subscribe(struct mqtt_client *client, struct mqtt_filter *filter,
                      struct request request, GError **error)
{
	uint32_t id = client->command->subscription_id;
	uint8_t options = request.options | (client->is_bridge ? MQTT_AS_A_BRIDGE : 0);

	if (!filter) {
		if (!check_subscriber(client, request.filter, error))
			return false;
		if (span_starts_with(request.filter, span_of(MQTT_UNKNOWN)))
			return mqtt_inquire(client, request.filter, id, error);
		if (!(filter = mqtt_filter_add(client, request.filter, error)))
			return false;
		filter->skips_current = options & MQTT_RETAINED_NEVER;
	}
	if (options & MQTT_NO_LOCAL && !client->echoes)
		mqtt_echoes_start(client);
	mqtt_filter_set_options(client, filter, options, id);
	return true;
}

static enum mqtt_reason refuse(struct mqtt_client *client, struct span filter, GError *error)
{
	enum mqtt_reason reason = mqtt_reason_of(error, MQTT_BAD_FILTER);

	mqtt_note(client, "cannot subscribe to %s: %s", quote_span(filter).text, error->message);
	if (client->command->refusal)
		g_error_free(error);
	else
		client->command->refusal = error;
	return client->version == MQTT_5 ? reason : MQTT_FAILURE;
}

/* Returns false if there is more to do. A filter that wants its current values is made anew. */
static bool take_step(struct mqtt_client *client, struct request request)
{
	struct mqtt_command *command = client->command;
	struct mqtt_filter *filter = mqtt_filter_find(client, request.filter);
	enum mqtt_reason reason =
		filter || command->subscribes ? MQTT_SUCCESS : MQTT_NO_SUCH_SUBSCRIPTION;
	GError *error = NULL;

	if (filter && !(request.options & MQTT_RETAIN_HANDLING)) {
		if (!mqtt_filter_remove_some(client, filter))
			return false;
		filter = NULL;
	}
	if (command->subscribes && !subscribe(client, filter, request, &error))
		reason = refuse(client, request.filter, error);
	g_string_append_c(command->reasons, (char)reason);
	return true;
}

bool mqtt_take_filters(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	if (!client->command && !begin(client, packet, error))
		return false;
	struct mqtt_command *command = client->command;
	struct span body = packet->body.rest;

	for (struct input_share share = {0}; command->left > 0;) {
		size_t done = body.length - command->left;
		struct mqtt_reader reader = {.rest = span_after(body, done)};

		if (!connection_may_go_on(client->connection, &share, done))
			return true;
		if (take_step(client, read_request(&reader, command->subscribes)))
			command->left = reader.rest.length;
	}
	finish(client);
	return true;
}
