#include "net/http/reply.h"

#include "base/digit_text.h"
#include "core/state/memory.h"

/*
 * Values change, so no reply may be cached. The other two headers stop another site's page from
 * loading a reply as a script or an image.
 */
#define COMMON_HEADERS                        \
	"Cache-Control: no-store\r\n"         \
	"X-Content-Type-Options: nosniff\r\n" \
	"Cross-Origin-Resource-Policy: same-origin\r\n"

/* HTTP allows an empty reason, which is what any other status gets. */
static const char *reason_of(llhttp_status_t status)
{
	static const char *const reasons[] = {
		[101] = "Switching Protocols",
		[200] = "OK",
		[204] = "No Content",
		[400] = "Bad Request",
		[401] = "Unauthorized",
		[403] = "Forbidden",
		[404] = "Not Found",
		[405] = "Method Not Allowed",
		[409] = "Conflict",
		[413] = "Payload Too Large",
		[426] = "Upgrade Required",
		[429] = "Too Many Requests",
		[431] = "Request Header Fields Too Large",
		[503] = "Service Unavailable",
		[507] = "Insufficient Storage",
	};

	return status < G_N_ELEMENTS(reasons) && reasons[status] ? reasons[status] : "";
}

void http_reply_add_header(struct exchange *exchange, const char *name, const char *value)
{
	g_string_append(exchange->headers, name);
	g_string_append(exchange->headers, ": ");
	g_string_append(exchange->headers, value);
	g_string_append(exchange->headers, "\r\n");
}

void http_reply_start(struct exchange *exchange, llhttp_status_t status)
{
	char line[64];
	char *end = digit_text_put(stpcpy(line, "HTTP/1.1 "), status);

	end = stpcpy(stpcpy(stpcpy(end, " "), reason_of(status)), "\r\n");
	connection_write(exchange->connection, line, (size_t)(end - line));
	if (!exchange->request.keeps_connection)
		http_reply_add_header(exchange, "Connection", "close");
	g_string_append(exchange->headers, COMMON_HEADERS "\r\n");
	connection_write(exchange->connection, exchange->headers->str, exchange->headers->len);
	g_string_truncate(exchange->headers, 0);
}

void http_reply_send(struct exchange *exchange, llhttp_status_t status, const char *type,
                     struct span body)
{
	char length[sizeof("18446744073709551615")];

	*digit_text_put(length, body.length) = '\0';
	http_reply_add_header(exchange, "Content-Type", type);
	http_reply_add_header(exchange, "Content-Length", length);
	http_reply_start(exchange, status);
	if (exchange->request.method != HTTP_HEAD)
		connection_write(exchange->connection, body.bytes, body.length);
}

void http_reply_json(struct exchange *exchange, llhttp_status_t status, GString *json)
{
	g_string_append_c(json, '\n');
	http_reply_send(exchange, status, "application/json", (struct span){json->str, json->len});
}

void http_reply_object(struct exchange *exchange, llhttp_status_t status,
                       struct json_object *object)
{
	g_autoptr(GString) json = g_string_new(
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(object);
	http_reply_json(exchange, status, json);
}

bool http_reply_error(struct exchange *exchange, llhttp_status_t status, const char *format, ...)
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

static llhttp_status_t status_of(const GError *error)
{
	if (error->domain == SCOPE_ERROR)
		return error->code == SCOPE_FORBIDDEN ? HTTP_STATUS_FORBIDDEN
		                                      : HTTP_STATUS_TOO_MANY_REQUESTS;
	return error->domain == MEMORY_ERROR ? HTTP_STATUS_SERVICE_UNAVAILABLE
	                                     : HTTP_STATUS_BAD_REQUEST;
}

void http_reply_refusal(struct exchange *exchange, const GError *error)
{
	http_reply_error(exchange, status_of(error), "%s", error->message);
}
