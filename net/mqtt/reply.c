#include "net/mqtt/reply.h"

#include "core/state/memory.h"
#include "net/mqtt/properties.h"

#define NOTES_SPAN (60 * SECOND)

enum { MOST_NOTES_IN_SPAN = 20 };

void mqtt_write_packet(struct mqtt_client *client, enum mqtt_type type, struct span body)
{
	char *out = connection_reserve(client->connection, MQTT_LONGEST_HEADER + body.length);

	out = mqtt_put_header(out, type, body.length);
	connection_commit(client->connection, short_span_put(out, body));
}

void mqtt_write_reply(struct mqtt_client *client, enum mqtt_type type, struct span before,
                      const GError *why, struct span after)
{
	g_autoptr(GString) body = g_string_new_len(before.bytes, (gssize)before.length);
	g_autoptr(GString) properties = g_string_new(NULL);
	char length[MQTT_LONGEST_VARINT];

	if (why && (client->wants_problems || type == MQTT_CONNACK || type == MQTT_DISCONNECT))
		mqtt_add_text(properties, MQTT_REASON_STRING, why->message);
	if (MQTT_LONGEST_HEADER + before.length + sizeof(length) + properties->len + after.length >
	    client->largest_packet)
		g_string_truncate(properties, 0);
	if (client->version == MQTT_5) {
		g_string_append_len(body, length,
		                    mqtt_put_varint(length, properties->len) - length);
		g_string_append_len(body, properties->str, (gssize)properties->len);
	}
	g_string_append_len(body, after.bytes, (gssize)after.length);
	mqtt_write_packet(client, type, (struct span){body->str, body->len});
}

void mqtt_acknowledge(struct mqtt_client *client, enum mqtt_type type, uint16_t packet_id,
                      const GError *failure)
{
	char body[3];
	char *end = mqtt_put_short(body, packet_id);

	if (!failure || client->version != MQTT_5) {
		mqtt_write_packet(client, type, span_between(body, end));
		return;
	}
	*end++ = (char)mqtt_reason_of(failure, MQTT_BAD_TOPIC);
	mqtt_write_reply(client, type, span_between(body, end), failure, span_of(""));
}

enum mqtt_reason mqtt_reason_of(const GError *error, enum mqtt_reason otherwise)
{
	if (error->domain == MQTT_ERROR)
		return (enum mqtt_reason)error->code;
	if (g_error_matches(error, SCOPE_ERROR, SCOPE_FORBIDDEN))
		return MQTT_NOT_AUTHORIZED;
	return error->domain == SCOPE_ERROR || error->domain == MEMORY_ERROR ? MQTT_OVER_QUOTA
	                                                                     : otherwise;
}

static bool may_log(struct mqtt_server *port)
{
	if (port->server->now - port->notes_since >= NOTES_SPAN) {
		port->notes_since = port->server->now;
		port->notes = 0;
	}
	return port->notes++ < MOST_NOTES_IN_SPAN;
}

void mqtt_note(const struct mqtt_client *client, const char *format, ...)
{
	const char *id = client->id;
	va_list arguments;

	if (!may_log(client->port))
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	server_log(client->port->server, "an MQTT client%s%s: %s", id ? ", " : "",
	           id ? quote_span(span_between(id, strchr(id, '\n'))).text : "", text);
}
