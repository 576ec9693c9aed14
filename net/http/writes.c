/* PUT and DELETE of /items/NAME, and POST of several values to /items. */
#include "common/text.h"
#include "formats/line.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"
#include "publishing/session.h"

static void send_reply(struct exchange *exchange, const struct write_reply *reply)
{
	static const llhttp_status_t statuses[WRITE_STATUSES] = {
		[WRITE_INVALID] = HTTP_STATUS_BAD_REQUEST,
		[WRITE_FORBIDDEN] = HTTP_STATUS_FORBIDDEN,
		[WRITE_NOT_STORED] = HTTP_STATUS_INSUFFICIENT_STORAGE,
		[WRITE_UNAVAILABLE] = HTTP_STATUS_SERVICE_UNAVAILABLE,
	};

	if (reply->status == WRITE_DONE)
		http_reply_start(exchange, HTTP_STATUS_NO_CONTENT);
	else if (reply->status == WRITE_LATE)
		http_reply_error(exchange, HTTP_STATUS_CONFLICT,
		                 "nothing was published, as an item has a value of a later time");
	else
		http_reply_error(exchange, statuses[reply->status], "%.*s",
		                 (int)reply->error.length, reply->error.bytes);
}

static void on_replied(void *owner, G_GNUC_UNUSED void *tag, const struct write_reply *reply)
{
	struct exchange *exchange = owner;

	if (!reply)
		return;
	send_reply(exchange, reply);
	exchange->is_writing = false;
	exchange_resume(exchange);
}

static void on_ready(void *owner)
{
	struct exchange *exchange = owner;

	exchange->is_writing = false;
	exchange_answer_again(exchange);
}

static void write_and_reply(struct exchange *exchange, struct write *writes, size_t count)
{
	static const struct session_kind kind = {.replied = on_replied, .ready = on_ready};

	if (!exchange->session) {
		exchange->session = connection_open_session(exchange->connection, &kind, exchange);
		session_set_mode(exchange->session, HOLD_NOTHING);
	}
	exchange->is_writing =
		!session_submit(exchange->session,
	                        &(struct write_request){REQUEST_WRITE, count, .writes = writes},
	                        NULL, 0) ||
		!session_is_idle(exchange->session);
}

static bool read_own_time(const struct exchange *exchange, nanos *time, GError **error)
{
	const char *seconds = http_request_parameter(&exchange->request, "at");

	*time = 0;
	return !*seconds || own_time_parse(time, span_of(seconds), error);
}

static struct span body_of(const struct exchange *exchange)
{
	return (struct span){exchange->request.body->str, exchange->request.body->len};
}

void route_put_item(struct exchange *exchange)
{
	struct write write = {.kind = WRITE_PUBLISH, .name = route_item_name(exchange)};
	/* A body from echo or from a file ends with a newline. */
	struct span value = text_trim(body_of(exchange));
	g_autoptr(GError) error = NULL;

	if (value_parse(&write.value, value.bytes, value.length, &error) &&
	    read_own_time(exchange, &write.own_time, &error))
		write_and_reply(exchange, &write, 1);
	else
		http_reply_refusal(exchange, error);
}

/* An item that is not there is as good as deleted, so a request that is repeated succeeds. */
void route_delete_item(struct exchange *exchange)
{
	write_and_reply(exchange,
	                &(struct write){.kind = WRITE_DELETE, .name = route_item_name(exchange)},
	                1);
}

static bool read_lines(struct span text, nanos own_time, GArray *writes, GStringChunk *names,
                       GError **error)
{
	for (unsigned number = 1; text.length > 0; number++) {
		const char *end = memchr(text.bytes, '\n', text.length);
		size_t length = end ? (size_t)(end - text.bytes) + 1 : text.length;
		struct line line;

		if (!line_parse(&line, text_trim((struct span){text.bytes, length}), error)) {
			g_prefix_error(error, "line %u: ", number);
			return false;
		}
		if (line.value.kind != VALUE_ABSENT) {
			struct write write = {
				.kind = WRITE_PUBLISH,
				.name = span_of(g_string_chunk_insert(names, line.item)),
				.value = line.value,
				.own_time = own_time};

			g_array_append_val(writes, write);
		}
		text = span_after(text, length);
	}
	return writes->len > 0 ||
	       error_set(error, "the body has no values; send lines of ITEM VALUE");
}

void route_post_items(struct exchange *exchange)
{
	g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(struct write));
	g_autoptr(GStringChunk) names = g_string_chunk_new(NAME_MAX_LENGTH);
	g_autoptr(GError) error = NULL;
	nanos own_time;

	if (read_own_time(exchange, &own_time, &error) &&
	    read_lines(body_of(exchange), own_time, writes, names, &error))
		write_and_reply(exchange, &g_array_index(writes, struct write, 0), writes->len);
	else
		http_reply_refusal(exchange, error);
}
