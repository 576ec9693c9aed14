#include "net/http/reply.h"

#include <stdio.h>

/* A stored value is a stale one. Nor may another site's page load a reply as a script or image. */
#define COMMON_HEADERS                        \
	"Cache-Control: no-store\r\n"         \
	"X-Content-Type-Options: nosniff\r\n" \
	"Cross-Origin-Resource-Policy: same-origin\r\n"

enum { STATUS_LINE_MAX_LENGTH = 64 };

void http_reply_add_header(struct exchange *exchange, const char *name, const char *value)
{
	g_string_append(exchange->headers, name);
	g_string_append(exchange->headers, ": ");
	g_string_append(exchange->headers, value);
	g_string_append(exchange->headers, "\r\n");
}

void http_reply_start(struct exchange *exchange, enum http_status status)
{
	char *out = connection_reserve(exchange->connection, STATUS_LINE_MAX_LENGTH);

	out += sprintf(out, "HTTP/1.1 %d %s\r\n", status, http_status_str(status));
	connection_commit(exchange->connection, out);
	if (!exchange->request.keeps_connection)
		http_reply_add_header(exchange, "Connection", "close");
	g_string_append(exchange->headers, COMMON_HEADERS "\r\n");
	connection_write(exchange->connection, exchange->headers->str, exchange->headers->len);
	g_string_truncate(exchange->headers, 0);
}

void http_reply_send(struct exchange *exchange, enum http_status status, const char *type,
                     struct span body)
{
	http_reply_add_header(exchange, "Content-Type", type);
	g_string_append_printf(exchange->headers, "Content-Length: %zu\r\n", body.length);
	http_reply_start(exchange, status);
	if (exchange->request.method != HTTP_HEAD)
		connection_write(exchange->connection, body.bytes, body.length);
}

void http_reply_json(struct exchange *exchange, enum http_status status, GString *json)
{
	g_string_append_c(json, '\n');
	http_reply_send(exchange, status, "application/json", (struct span){json->str, json->len});
}

void http_reply_object(struct exchange *exchange, enum http_status status,
                       struct json_object *object)
{
	g_autoptr(GString) json = g_string_new(
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(object);
	http_reply_json(exchange, status, json);
}

bool http_reply_error(struct exchange *exchange, enum http_status status, const char *format, ...)
{
	struct json_object *object = json_object_new_object();
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	json_object_object_add(object, "error", json_object_new_string(message));
	http_reply_object(exchange, status, object);
	return false;
}
