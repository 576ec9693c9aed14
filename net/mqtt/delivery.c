#include "net/mqtt/delivery.h"

#include "core/value/tuple.h"
#include "net/mqtt/echo.h"
#include "net/mqtt/properties.h"

#include <assert.h>

enum {
	SHORT_MESSAGE = 64,
	LONGEST_PROPERTIES = 2 + MQTT_LONGEST_VARINT,
	MOST_FRAMING = MQTT_LONGEST_HEADER + 2 + LONGEST_PROPERTIES,
};

static_assert(MOST_FRAMING + sizeof(MQTT_WITHIN "%/") + VALUE_MAX_LENGTH + NAME_MAX_LENGTH +
                              TUPLE_MAX_LENGTH <=
                      MQTT_LONGEST_USUAL_MESSAGE,
              "an encoding has room for it");

struct outgoing {
	struct span prefix; /* of the topic */
	struct span name;
	struct span payload;
	uint32_t id; /* of the subscription, or 0 */
	bool is_retained;
};

static inline size_t size_bound(const struct outgoing *message)
{
	return MOST_FRAMING + message->prefix.length + message->name.length +
	       message->payload.length;
}

static inline size_t put_properties(char out[static LONGEST_PROPERTIES], uint32_t id)
{
	out[0] = 0;
	if (id) {
		out[1] = MQTT_SUBSCRIPTION_ID;
		out[0] = (char)(mqtt_put_varint(out + 2, id) - (out + 1));
	}
	return 1 + (size_t)out[0];
}

G_ALWAYS_INLINE static inline char *put_message(char *out, const struct outgoing *message,
                                                enum mqtt_version version)
{
	char properties[LONGEST_PROPERTIES];
	size_t properties_length = version == MQTT_5 ? put_properties(properties, message->id) : 0;
	size_t topic_length = message->prefix.length + message->name.length;

	out = mqtt_put_header(out, MQTT_PUBLISH | message->is_retained,
	                      2 + topic_length + properties_length + message->payload.length);
	out = mqtt_put_short(out, topic_length);
	if (message->prefix.length > 0)
		out = short_span_put(out, message->prefix);
	out = short_span_put(out, message->name);
	for (size_t i = 0; i < properties_length; i++)
		*out++ = properties[i];
	return short_span_put(out, message->payload);
}

/* Returns false, and writes nothing, if it is larger than the client takes. */
static bool write_message(struct mqtt_client *client, const struct outgoing *message)
{
	char *out = connection_reserve(client->connection, size_bound(message));
	char *end = put_message(out, message, client->version);
	bool fits = (size_t)(end - out) <= client->largest_packet;

	if (fits)
		connection_commit(client->connection, end);
	return fits;
}

void mqtt_send(struct mqtt_client *client, const struct mqtt_filter *filter, struct span payload)
{
	write_message(client, &(struct outgoing){.name = mqtt_filter_text(filter),
	                                         .payload = payload,
	                                         .id = filter->id});
}

/* Whether the value counts as one from before the filter, as an expression's first result does. */
static bool is_current(const struct mqtt_filter *filter, const struct delivery *delivery)
{
	return delivery->is_current ||
	       (!filter->has_delivered && name_is_expression(delivery->item));
}

/*
 * At a repository, a value that is published just after SUBACK may be the first to arrive. A client
 * that wants no retained messages must not lose that one, so its time is checked too.
 */
static bool is_unwanted(const struct mqtt_filter *filter, const struct delivery *delivery)
{
	return filter->skips_current && is_current(filter, delivery) &&
	       (delivery->reading->time <= filter->since || name_is_expression(delivery->item));
}

static enum mqtt_echo_verdict judge(const struct mqtt_client *client,
                                    const struct mqtt_filter *filter,
                                    const struct delivery *delivery)
{
	bool is_mirrored = filter->options & MQTT_RETAIN_AS_PUBLISHED;
	bool is_no_local = filter->options & MQTT_NO_LOCAL;

	/* At the end, NaN must not replace the values that a bridge retains of its own. */
	if (is_mirrored && is_no_local && (client->is_ending || client->connection->cause))
		return mqtt_echoes_retains(client->echoes, delivery->item) ? MQTT_SEND_VALUE
		                                                           : MQTT_SEND_NOTHING;
	if (is_unwanted(filter, delivery))
		return MQTT_SEND_NOTHING;
	return is_no_local ? mqtt_echoes_judge(client->echoes, delivery->item,
	                                       &delivery->reading->value, is_mirrored)
	                   : MQTT_SEND_VALUE;
}

/* A value that is too large for the client is sent as NaN, or it would keep the last as good. */
G_GNUC_NO_INLINE static bool deliver_by_filter(struct mqtt_client *client,
                                               const struct delivery *delivery)
{
	struct mqtt_filter *filter = mqtt_filter_of(client, delivery->channel);
	enum mqtt_echo_verdict verdict = judge(client, filter, delivery);
	struct outgoing message = {
		.prefix = {filter->text, filter->prefix_length},
		.name = delivery->channel->watch ? delivery->item
	                                         : mqtt_filter_after_prefix(filter),
		.payload = verdict == MQTT_SEND_VALUE ? value_text(&delivery->reading->value)
	                                              : span_of(""),
		.id = filter->id,
		.is_retained =
			filter->options & MQTT_RETAIN_AS_PUBLISHED || is_current(filter, delivery),
	};

	filter->has_delivered = true;
	if (verdict == MQTT_SEND_NOTHING)
		return true;
	if (!write_message(client, &message)) {
		message.payload = value_text(&value_nan);
		write_message(client, &message);
	}
	return connection_end_delivery(client->connection, delivery);
}

/* The message of a filter that is not special, which follows from the delivery alone. */
G_ALWAYS_INLINE static inline struct outgoing usual_message(const struct mqtt_client *client,
                                                            const struct delivery *delivery)
{
	struct outgoing message = {.name = delivery->item,
	                           .payload = value_text(&delivery->reading->value)};

	if (client->prefixed_filters > 0) {
		const struct mqtt_filter *filter = mqtt_filter_of(client, delivery->channel);

		message.prefix = (struct span){filter->text, filter->prefix_length};
	}
	return message;
}

static inline bool end_message(struct mqtt_client *client, char *end,
                               const struct delivery *delivery)
{
	connection_commit(client->connection, end);
	return connection_end_delivery(client->connection, delivery);
}

G_GNUC_NO_INLINE static bool deliver_alone(struct mqtt_client *client,
                                           const struct delivery *delivery)
{
	struct outgoing message = usual_message(client, delivery);
	char *out = connection_reserve(client->connection, size_bound(&message));

	return end_message(client, put_message(out, &message, client->version), delivery);
}

G_GNUC_NO_INLINE static bool deliver_shared(struct mqtt_client *client,
                                            const struct delivery *delivery)
{
	struct mqtt_encoding *encoding = client->encoding;

	if (encoding->serial != delivery->serial) {
		struct outgoing message = usual_message(client, delivery);

		encoding->length =
			(size_t)(put_message(encoding->bytes, &message, client->version) -
		                 encoding->bytes);
		encoding->serial = delivery->serial;
	}
	char *out = connection_reserve(client->connection, encoding->length);

	return end_message(client, mempcpy(out, encoding->bytes, encoding->length), delivery);
}

/* In a fan-out, nearly every message is short, is encoded already, and fits. That needs no call. */
bool mqtt_deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct mqtt_client *client = (struct mqtt_client *)subscriber;
	const struct mqtt_encoding *encoding = client->encoding;
	size_t length = encoding->length;

	if (client->special_filters > 0 || delivery->is_current)
		return deliver_by_filter(client, delivery);
	if (encoding->serial != delivery->serial)
		return (delivery->channel->references == 1 ? deliver_alone
		                                           : deliver_shared)(client, delivery);
	if (length > SHORT_MESSAGE || !connection_fits(client->connection, SHORT_MESSAGE))
		return deliver_shared(client, delivery);
	char *out = connection_reserve(client->connection, SHORT_MESSAGE);

	memcpy(out, encoding->bytes, SHORT_MESSAGE);
	return end_message(client, out + length, delivery);
}
