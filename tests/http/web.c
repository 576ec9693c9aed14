#include "tests/http/web.h"

#include "tests/support/loopback.h"
#include "tests/support/testing.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <sys/socket.h>

static struct web_reply reply;

struct process *web_start(const char *const *words)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add(builder, "nearcast");
	g_strv_builder_addv(builder, (const char **)words);
	g_strv_builder_add_many(builder, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", NULL);
	g_auto(GStrv) all = g_strv_builder_end(builder);

	return process_start_node((const char *const *)all);
}

int web_start_source(void **state)
{
	*state = web_start(WORDS("source"));
	return 0;
}

int web_stop_source(void **state)
{
	process_stop(*state);
	return 0;
}

FILE *web_open(const struct process *node, const char *text)
{
	FILE *file = fdopen(loopback_connect(node->http), "r");

	web_write(file, text);
	return file;
}

void web_write(FILE *connection, const char *text)
{
	assert_int_equal(send(fileno(connection), text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

const struct web_reply *web_read_head(FILE *connection)
{
	char *line = reply.head;

	do {
		assert_non_null(fgets(line, reply.head + sizeof(reply.head) - line, connection));
		line += strlen(line);
	} while (!g_str_has_suffix(reply.head, "\r\n\r\n"));
	assert_true(g_str_has_prefix(reply.head, "HTTP/1.1 "));
	reply.status = atoi(reply.head + strlen("HTTP/1.1 "));
	reply.body[0] = '\0';
	return &reply;
}

const struct web_reply *web_read_reply(FILE *connection)
{
	const char *header = strstr(web_read_head(connection)->head, "Content-Length:");
	size_t length = header ? atoi(header + strlen("Content-Length:")) : 0;

	assert_true(length < sizeof(reply.body));
	assert_int_equal(fread(reply.body, 1, length, connection), length);
	reply.body[length] = '\0';
	return &reply;
}

const struct web_reply *web_ask(const struct process *node, const char *line, const char *headers,
                                const char *body)
{
	const char *version = strstr(headers, "Host:") ? " HTTP/1.1\r\n" : WEB_VERSION;
	g_autofree char *request = g_strdup_printf("%s%s%sContent-Length: %zu\r\n\r\n%s", line,
	                                           version, headers, strlen(body), body);
	FILE *connection = web_open(node, request);

	web_read_reply(connection);
	fclose(connection);
	return &reply;
}

const struct web_reply *web_get(const struct process *node, const char *target)
{
	g_autofree char *line = g_strconcat("GET ", target, NULL);

	return web_ask(node, line, "", "");
}

void web_publish(const struct process *node, const char *item, const char *value)
{
	g_autofree char *line = g_strconcat("PUT /items/", item, NULL);

	assert_int_equal(web_ask(node, line, "", value)->status, 204);
}

FILE *web_stream(const struct process *node, const char *query)
{
	g_autofree char *request = g_strdup_printf("GET /stream?%s" WEB_VERSION "\r\n", query);
	FILE *stream = web_open(node, request);

	assert_int_equal(web_read_head(stream)->status, 200);
	return stream;
}

const char *web_read_event(FILE *stream)
{
	static char chunk[4096];
	gint64 deadline = g_get_monotonic_time() + 20 * G_TIME_SPAN_SECOND;

	do {
		assert_true(g_get_monotonic_time() < deadline);
		assert_non_null(fgets(chunk, sizeof(chunk), stream));
		size_t length = strtoul(chunk, NULL, 16) + strlen("\r\n");

		assert_true(length < sizeof(chunk));
		assert_int_equal(fread(chunk, 1, length, stream), length);
		chunk[length] = '\0';
		assert_true(g_str_has_suffix(chunk, "\n\n\r\n"));
	} while (!g_str_has_prefix(chunk, "data: "));
	return chunk + strlen("data: ");
}

void assert_reading(const char *json, const char *item, const char *value)
{
	struct json_object *reading = json_tokener_parse(json);
	g_autofree char *digits = g_strdup_printf("\"value\":%s,", value);

	assert_contains(json, digits);
	assert_non_null(reading);
	assert_string_equal(json_object_get_string(json_object_object_get(reading, "item")), item);
	json_object_put(reading);
}

void assert_refused(const struct web_reply *refusal, int status, const char *cause)
{
	assert_contains(refusal->body, cause);
	assert_int_equal(refusal->status, status);
}
