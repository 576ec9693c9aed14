#include "net/http/request.h"

#include <ctype.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#define NAME(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

static const struct span header_names[HEADER_COUNT] = {
	[HEADER_HOST] = NAME("Host"),
	[HEADER_ORIGIN] = NAME("Origin"),
	[HEADER_AUTHORIZATION] = NAME("Authorization"),
	[HEADER_EXPECT] = NAME("Expect"),
	[HEADER_UPGRADE] = NAME("Upgrade"),
	[HEADER_WEBSOCKET_KEY] = NAME("Sec-WebSocket-Key"),
	[HEADER_WEBSOCKET_VERSION] = NAME("Sec-WebSocket-Version"),
};

static int take_target(llhttp_t *parser, const char *bytes, size_t length)
{
	struct http_request *request = parser->data;

	g_string_append_len(request->target, bytes, (gssize)length);
	return 0;
}

static int end_target(llhttp_t *parser)
{
	struct http_request *request = parser->data;

	request->has_whole_target = true;
	return 0;
}

static int take_field(llhttp_t *parser, const char *bytes, size_t length)
{
	struct http_request *request = parser->data;

	g_string_append_len(request->field, bytes, (gssize)length);
	return 0;
}

/* Returns HEADER_COUNT for a header that does not matter here. */
static enum header header_named(const GString *name)
{
	enum header header = 0;

	while (header < HEADER_COUNT &&
	       (name->len != header_names[header].length ||
	        g_ascii_strcasecmp(name->str, header_names[header].bytes) != 0))
		header++;
	return header;
}

/* Trailers are ignored. A repeated header's values are joined, so that no check accepts them. */
static int end_field(llhttp_t *parser)
{
	struct http_request *request = parser->data;
	enum header header =
		request->stage == REQUEST_IN_HEAD ? header_named(request->field) : HEADER_COUNT;

	if (header < HEADER_COUNT && request->headers[header]->len)
		g_string_append(request->headers[header], ", ");
	request->host_count += header == HEADER_HOST;
	request->current = header;
	g_string_truncate(request->field, 0);
	return 0;
}

static int take_value(llhttp_t *parser, const char *bytes, size_t length)
{
	struct http_request *request = parser->data;

	if (request->current < HEADER_COUNT)
		g_string_append_len(request->headers[request->current], bytes, (gssize)length);
	return 0;
}

static int end_head(llhttp_t *parser)
{
	struct http_request *request = parser->data;

	request->stage = REQUEST_IN_BODY;
	request->method = parser->method;
	request->takes_chunks = parser->http_major == 1 && parser->http_minor > 0;
	request->keeps_connection = request->takes_chunks && llhttp_should_keep_alive(parser);
	request->asks_for_upgrade = parser->upgrade && request->takes_chunks;
	return 0;
}

static int take_body(llhttp_t *parser, const char *bytes, size_t length)
{
	struct http_request *request = parser->data;

	g_string_append_len(request->body, bytes, (gssize)length);
	return 0;
}

static int end_request(llhttp_t *parser)
{
	struct http_request *request = parser->data;

	request->stage = REQUEST_COMPLETE;
	return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
	.on_url = take_target,
	.on_url_complete = end_target,
	.on_header_field = take_field,
	.on_header_field_complete = end_field,
	.on_header_value = take_value,
	.on_headers_complete = end_head,
	.on_body = take_body,
	.on_message_complete = end_request,
};

/* A "%" without two hexadecimal digits stays, so that a tolerance of 0.1% can be typed as it is. */
static char *decode(const char *text, bool has_plus_for_space)
{
	return strpbrk(text, "%+") ? evhttp_uridecode(text, has_plus_for_space, NULL)
	                           : strdup(text);
}

/*
 * In a query, "+" usually stands for a space, with two exceptions. An encoder would have escaped
 * "=", so an expression that starts with a bare one was typed by hand, and its "+" is addition. A
 * token often has a "+", and never a space.
 */
static bool has_plus_for_space(const char *name, const char *value)
{
	return value[0] != '=' && strcmp(name, "access_token") != 0;
}

static void split_query(struct http_request *request, char *query)
{
	for (char *value; (value = strsep(&query, "&"));) {
		const char *name = strsep(&value, "=");

		if (value) {
			struct parameter parameter = {
				decode(name, true), decode(value, has_plus_for_space(name, value))};

			g_array_append_val(request->parameters, parameter);
		}
	}
}

/* Returns the target from its path on, or NULL if it is not a path, "*" or a whole URL. */
static char *skip_scheme_and_host(char *target)
{
	if (target[0] == '/' || target[0] == '*')
		return target;
	char *host = strstr(target, "://");

	if (!host)
		return NULL;
	host += strlen("://");
	return host + strcspn(host, "/?#");
}

/* Cuts the target up in place. */
static bool split_target(struct http_request *request, GError **error)
{
	char *rest = skip_scheme_and_host(request->target->str);

	if (!rest)
		return error_set(error, "the request's target is not a path");
	if (strstr(rest, "%00"))
		return error_set(error, "the URL has %%00, and no name can hold a NUL");
	rest[strcspn(rest, "#")] = '\0';
	request->path = decode(strsep(&rest, "?"), false);
	split_query(request, rest);
	return true;
}

/* RFC 9112, section 3.2. */
static bool check_host(const struct http_request *request, GError **error)
{
	if (request->host_count > 1)
		return error_set(error, "the request has more than one Host header");
	return request->host_count == 1 || !request->takes_chunks ||
	       error_set(error, "an HTTP/1.1 request needs a Host header, like Host: localhost");
}

static bool check_size(struct http_request *request, GError **error)
{
	if (request->stage == REQUEST_IN_HEAD && request->length == REQUEST_MAX_HEAD) {
		request->fault = HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
		return error_set(error,
		                 "the URL and headers are past the limit of %d bytes; a pattern "
		                 "names many items briefly",
		                 REQUEST_MAX_HEAD);
	}
	bool is_post = request->parser.method == HTTP_POST;
	size_t limit = is_post ? REQUEST_MAX_POST_BODY : REQUEST_MAX_BODY;

	if (request->body->len > limit || request->length >= 2 * REQUEST_MAX_HEAD) {
		request->fault = HTTP_STATUS_PAYLOAD_TOO_LARGE;
		return error_set(error, "the body is past the limit of %zu bytes; send %s", limit,
		                 is_post ? "fewer values" : "one value");
	}
	return true;
}

/* Returns how many of the bytes llhttp took. */
static size_t parse(struct http_request *request, const char *bytes, size_t length)
{
	if (llhttp_execute(&request->parser, bytes, length) == HPE_OK)
		return length;
	return (size_t)(llhttp_get_error_pos(&request->parser) - bytes);
}

/*
 * llhttp takes only ASCII in a URL, but curl sends a query's UTF-8 as it was typed. So this parses
 * ASCII up to the end of the line, or else one other byte, which it passes on as an escape.
 */
static size_t parse_in_first_line(struct http_request *request, const char *bytes, size_t length)
{
	char escape[sizeof("%ff")];
	size_t ascii = 0;

	while (ascii < length && isascii(bytes[ascii]))
		if (bytes[ascii++] == '\n')
			break;
	if (ascii > 0)
		return parse(request, bytes, ascii);
	g_snprintf(escape, sizeof(escape), "%%%02x", (unsigned char)bytes[0]);
	parse(request, escape, strlen(escape));
	return 1;
}

/* Parses up to the end of the request or its first fault, and returns how many bytes that is. */
static size_t parse_request(struct http_request *request, const char *bytes, size_t length)
{
	size_t used = 0;

	while (used < length && llhttp_get_errno(&request->parser) == HPE_OK)
		used += request->has_whole_target
		                ? parse(request, bytes + used, length - used)
		                : parse_in_first_line(request, bytes + used, length - used);
	return used;
}

bool http_request_read(struct http_request *request, const char *bytes, size_t length, size_t *used,
                       GError **error)
{
	request->stage = MAX(request->stage, REQUEST_IN_HEAD);
	size_t room = REQUEST_MAX_HEAD - (request->stage == REQUEST_IN_HEAD ? request->length : 0);

	*used = parse_request(request, bytes, MIN(length, room));
	request->length += *used;
	request->fault = HTTP_STATUS_BAD_REQUEST;
	llhttp_errno_t problem = llhttp_get_errno(&request->parser);

	if (problem != HPE_OK && problem != HPE_PAUSED)
		return error_set(error,
		                 "this is not an HTTP/1 request (%s); a space in a URL is %%20",
		                 llhttp_get_error_reason(&request->parser));
	return check_size(request, error) &&
	       (request->stage == REQUEST_IN_HEAD || check_host(request, error)) &&
	       (request->stage != REQUEST_COMPLETE || split_target(request, error));
}

static void parameter_clear(gpointer pointer)
{
	struct parameter *parameter = pointer;

	free(parameter->name);
	free(parameter->value);
}

void http_request_init(struct http_request *request)
{
	*request = (struct http_request){
		.parameters = g_array_new(false, false, sizeof(struct parameter)),
		.body = g_string_new(NULL),
		.target = g_string_new(NULL),
		.field = g_string_new(NULL),
	};
	g_array_set_clear_func(request->parameters, parameter_clear);
	for (int i = 0; i < HEADER_COUNT; i++)
		request->headers[i] = g_string_new(NULL);
	http_request_reset(request);
}

void http_request_clear(struct http_request *request)
{
	free(request->path);
	g_array_unref(request->parameters);
	g_string_free(request->body, true);
	g_string_free(request->target, true);
	g_string_free(request->field, true);
	for (int i = 0; i < HEADER_COUNT; i++)
		g_string_free(request->headers[i], true);
}

void http_request_reset(struct http_request *request)
{
	llhttp_init(&request->parser, HTTP_REQUEST, &callbacks);
	request->parser.data = request;
	request->stage = REQUEST_UNSTARTED;
	request->method = HTTP_GET;
	request->keeps_connection = false;
	request->length = 0;
	request->has_whole_target = false;
	request->host_count = 0;
	g_clear_pointer(&request->path, free);
	g_array_set_size(request->parameters, 0);
	g_string_truncate(request->body, 0);
	g_string_truncate(request->target, 0);
	g_string_truncate(request->field, 0);
	for (int i = 0; i < HEADER_COUNT; i++)
		g_string_truncate(request->headers[i], 0);
}

const char *http_request_header(const struct http_request *request, enum header header)
{
	return request->headers[header]->str;
}

const char *http_request_parameter(const struct http_request *request, const char *name)
{
	for (guint i = 0; i < request->parameters->len; i++) {
		const struct parameter *parameter =
			&g_array_index(request->parameters, struct parameter, i);

		if (!strcmp(parameter->name, name))
			return parameter->value;
	}
	return "";
}

bool http_request_has_flag(const struct http_request *request, const char *name)
{
	return !strcmp(http_request_parameter(request, name), "1");
}

/* EventSource cannot send a header, so the token may be in the URL. */
const char *http_request_token(const struct http_request *request)
{
	static const char bearer[] = "Bearer ";
	const char *header = http_request_header(request, HEADER_AUTHORIZATION);

	if (!g_ascii_strncasecmp(header, bearer, strlen(bearer)))
		return header + strlen(bearer);
	return http_request_parameter(request, "access_token");
}
