#include "net/mqtt/publish.h"

#include "formats/topic_filter.h"
#include "net/io/limits.h"
#include "net/mqtt/properties.h"
#include "net/mqtt/publisher.h"
#include "net/mqtt/reply.h"

bool mqtt_check_topic(struct span topic, GError **error)
{
	if (topic.length == 0)
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "a message has no topic");
	return !topic_has_wildcard(topic) ||
	       mqtt_fail(error, MQTT_BAD_TOPIC, "the topic %s has a wildcard",
	                 quote_span(topic).text);
}

static bool read_message(struct mqtt_message *message, struct mqtt_packet *packet,
                         enum mqtt_version version, GError **error)
{
	struct mqtt_reader *body = &packet->body;
	struct mqtt_properties properties;

	*message = (struct mqtt_message){.topic = mqtt_read_text(body),
	                                 .qos = (uint8_t)((packet->first & MQTT_QOS_MASK) >> 1),
	                                 .is_retained = packet->first & MQTT_RETAIN};
	if (message->qos > 2 || (message->qos == 0 && packet->first & MQTT_DUPLICATE))
		mqtt_reader_fail(body, "its QoS is 3, or it is a duplicate of QoS 0");
	if (message->qos > 0)
		message->packet_id = mqtt_read_packet_id(body);
	if (!mqtt_read_properties(&properties, body, version, MQTT_IN_PUBLISH, error))
		return false;
	if (mqtt_has_property(&properties, MQTT_TOPIC_ALIAS))
		return mqtt_fail(error, MQTT_BAD_TOPIC_ALIAS, "this node takes no topic aliases");
	message->payload = body->rest;
	return mqtt_check_topic(message->topic, error);
}

bool mqtt_take_publish(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	struct mqtt_message message;

	if (!read_message(&message, packet, client->version, error))
		return false;
	if (packet->size > MAX_MQTT_PACKET) {
		mqtt_note(client, "a message on %s has more than %d MiB, so its items are NaN",
		          quote_span(message.topic).text, MAX_MQTT_PACKET / MIB);
		message.payload.length = 0;
	}
	mqtt_publish(client, &message);
	return true;
}

bool mqtt_take_pubrel(struct mqtt_client *client, struct mqtt_packet *packet, GError **error)
{
	uint16_t packet_id = mqtt_read_packet_id(&packet->body);
	struct mqtt_properties properties;
	g_autoptr(GError) failure = NULL;
	uint8_t reason;

	if (!mqtt_read_ending(&reason, &properties, &packet->body, client->version, MQTT_IN_PUBREL,
	                      error))
		return false;
	if (!mqtt_release_packet_id(client, packet_id))
		mqtt_fail(&failure, MQTT_NO_SUCH_PACKET_ID, "no such message awaits its release");
	mqtt_acknowledge(client, MQTT_PUBCOMP, packet_id, failure);
	return true;
}

size_t mqtt_look_ahead(const struct mqtt_client *client, struct span input)
{
	struct session *session = client->publisher->session;
	struct mqtt_packet packet;
	struct mqtt_message message;
	size_t seen = 0;

	while (session_awaits_source(session) &&
	       mqtt_packet_open(&packet, span_after(input, seen)) && !packet.body.fault &&
	       packet.size <= input.length - seen) {
		if ((packet.first & MQTT_TYPE_MASK) == MQTT_PUBLISH &&
		    read_message(&message, &packet, client->version, NULL))
			mqtt_expect_message(client, session, &message);
		else if (packet.first != MQTT_PUBREL && packet.first != MQTT_PINGREQ)
			break;
		seen += packet.size;
	}
	return seen;
}
