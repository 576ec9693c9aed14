/* What a WebSocket client is sent: readings, refusals, and the end. */
#include "base/digit_text.h"
#include "net/http/event.h"
#include "net/server.h"
#include "net/unknown.h"
#include "net/websocket/client.h"

#define SEQUENCE_KEY ",\"sequence\":"

enum { SEQUENCE_SIZE = sizeof(SEQUENCE_KEY "18446744073709551615,") };

void websocket_end_readings(struct websocket *client)
{
	if (!client->readings.size)
		return;
	array_frame_close(&client->readings, &client->shared->writer, client->connection);
	client->spoke_at = client->shared->server->now;
}

void websocket_send(struct websocket *client, enum wslay_opcode opcode, struct span payload)
{
	websocket_end_readings(client);
	if (!client->is_closed)
		frame_write(&client->shared->writer, client->connection, opcode, payload);
}

void websocket_refuse(struct websocket *client, const struct span *channel, const char *cause)
{
	g_autoptr(json_object) refusal = json_object_new_object();

	json_object_object_add(refusal, "error", json_object_new_string(cause));
	json_object_object_add(refusal, "channel", channel ? json_string_of(*channel) : NULL);
	/* A browser ends the connection at any text that is not UTF-8, and errors quote users. */
	g_autofree char *text = g_utf8_make_valid(
		json_object_to_json_string_ext(refusal, JSON_C_TO_STRING_NOSLASHESCAPE), -1);

	websocket_send(client, WSLAY_TEXT_FRAME, span_of(text));
}

void websocket_tell_unknown(struct subscriber *subscriber, const struct channel *channel,
                            const GPtrArray *names)
{
	g_autofree char *notice = unknown_notice_json(channel, names);

	websocket_send((struct websocket *)subscriber, WSLAY_TEXT_FRAME, span_of(notice));
}

void websocket_finish(struct websocket *client)
{
	client->is_closed = true;
	subscriber_suspend(&client->subscriber, true);
	connection_finish(client->connection);
}

void websocket_close(struct websocket *client, enum wslay_status_code code, const char *cause)
{
	uint16_t payload = GUINT16_TO_BE(code);

	if (cause)
		websocket_refuse(client, NULL, cause);
	websocket_send(client, WSLAY_CONNECTION_CLOSE,
	               (struct span){(const char *)&payload, sizeof(payload)});
	websocket_finish(client);
}

G_GNUC_NO_INLINE static void encode(struct encoded_reading *encoded,
                                    const struct delivery *delivery, bool has_details)
{
	struct span channel = delivery->channel->text;
	size_t size =
		http_event_size_bound(delivery->item, delivery->reading, channel) + SEQUENCE_SIZE;
	GString *text = encoded->text;

	if (size > text->allocated_len)
		g_string_set_size(text, size);
	char *end = http_event_write(text->str, delivery->item, delivery->reading, channel);

	if (has_details) {
		end = digit_text_put(stpcpy(end - 1, SEQUENCE_KEY), delivery->reading->sequence);
		*end++ = '}';
	}
	*end++ = ',';
	text->len = (size_t)(end - text->str);
	encoded->serial = delivery->serial;
}

/* Only a very long channel makes a reading too large for an array_frame. */
G_GNUC_NO_INLINE static void send_alone(struct websocket *client, struct span element)
{
	g_autofree char *array = g_strdup_printf("[%.*s]", (int)element.length - 1, element.bytes);

	websocket_send(client, WSLAY_TEXT_FRAME, span_of(array));
}

static inline bool add_reading(struct websocket *client, const struct delivery *delivery,
                               bool has_details)
{
	struct encoded_reading *encoded =
		has_details ? &client->shared->detailed : &client->shared->plain;

	if (client->is_closed)
		return false;
	if (encoded->serial != delivery->serial)
		encode(encoded, delivery, has_details);
	struct span element = {encoded->text->str, encoded->text->len};

	if (element.length > ARRAY_FRAME_FULL)
		send_alone(client, element);
	else
		array_frame_add(&client->readings, client->connection, element);
	if (client->readings.size >= ARRAY_FRAME_FULL)
		websocket_end_readings(client);
	return connection_end_delivery(client->connection, delivery);
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	return add_reading((struct websocket *)subscriber, delivery, false);
}

static bool deliver_in_detail(struct subscriber *subscriber, const struct delivery *delivery)
{
	if (delivery->reading->value.kind != VALUE_ABSENT)
		return add_reading((struct websocket *)subscriber, delivery, true);
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	g_ptr_array_add(names, (char *)delivery->item.bytes);
	if (channel_kind(delivery->channel) == CHANNEL_ITEM)
		websocket_tell_unknown(subscriber, delivery->channel, names);
	return connection_end_delivery(((struct websocket *)subscriber)->connection, delivery);
}

static void revoked(struct subscriber *subscriber, const struct channel *channel,
                    const GError *error)
{
	websocket_refuse((struct websocket *)subscriber, &channel->text, error->message);
}

const struct subscriber_kind *websocket_subscriber_kind(const struct websocket_options *options)
{
#define PLAIN deliver, .evict = eviction_start, .revoked = revoked
#define DETAILED \
	deliver_in_detail, .evict = eviction_start, .revoked = revoked, .hears_of_absence = true
	static const struct subscriber_kind kinds[2][2] = {
		{{PLAIN}, {PLAIN, .is_observer = true}},
		{{DETAILED}, {DETAILED, .is_observer = true}},
	};

	return &kinds[options->wants_details][options->is_observer];
}
