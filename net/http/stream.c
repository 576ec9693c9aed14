/* /stream: Server-Sent Events. Once the request is read, the connection is just a subscriber. */
#include "core/clients/subscriber.h"
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"
#include "net/unknown.h"

/* Proxies commonly close a reply that has been silent for a minute. */
#define KEEP_ALIVE_INTERVAL (10 * SECOND)

enum { LEAST_RETRY_MS = 500, MOST_RETRY_MS = 2500 };

struct stream {
	struct subscriber subscriber;
	struct connection *connection;
	struct site *site;
	bool takes_chunks;
	bool wants_unknown;
	struct unknown_notices *notices;
	struct event *keep_alive;
};

static void send_chunk(struct stream *stream, const struct chunk *chunk)
{
	struct span bytes = stream->takes_chunks ? chunk->framed : chunk->contents;

	connection_write(stream->connection, bytes.bytes, bytes.length);
}

static void send_text(struct stream *stream, const char *text)
{
	struct chunk chunk = {0};
	size_t length = strlen(text);

	chunk_close(&chunk, mempcpy(chunk_open(&chunk, length), text, length));
	send_chunk(stream, &chunk);
	chunk_clear(&chunk);
}

static void encode(struct chunk *chunk, const struct delivery *delivery)
{
	struct span channel = delivery->channel->text;
	char *out = chunk_open(
		chunk, sizeof("data: \n\n") +
			       http_event_size_bound(delivery->item, delivery->reading, channel));

	out = http_event_write(stpcpy(out, "data: "), delivery->item, delivery->reading, channel);
	chunk_close(chunk, stpcpy(out, "\n\n"));
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct stream *stream = (struct stream *)subscriber;
	struct site *site = stream->site;

	if (site->event_serial != delivery->serial || !site->event.framed.length) {
		encode(&site->event, delivery);
		site->event_serial = delivery->serial;
	}
	send_chunk(stream, &site->event);
	return connection_end_delivery(stream->connection, delivery);
}

/* The cause is a comment, so that no page takes it for a reading. */
static void say_why(void *stream, const GError *error)
{
	g_autofree char *comment = g_strdup_printf(": %s\n\n", error->message);

	send_text(stream, comment);
}

static void evict(struct subscriber *subscriber, G_GNUC_UNUSED const struct channel *pattern,
                  const GError *error)
{
	struct stream *stream = (struct stream *)subscriber;

	say_why(stream, error);
	connection_finish(stream->connection);
	subscriber_suspend(subscriber, true);
}

/* Many readers take every event for a reading, so one that did not ask gets a comment. */
static void tell_unknown(struct subscriber *subscriber, const struct channel *channel,
                         const GPtrArray *names)
{
	struct stream *stream = (struct stream *)subscriber;
	g_autofree char *json = unknown_notice_json(channel, names);
	g_autofree char *text = g_strconcat(stream->wants_unknown ? "event: unknown\ndata: " : ": ",
	                                    json, "\n\n", NULL);

	send_text(stream, text);
}

static void keep_alive(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *owner)
{
	struct stream *stream = owner;

	if (connection_backlog(stream->connection) == 0)
		send_text(stream, ": alive\n\n");
}

static size_t discard(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED const char *bytes, size_t length)
{
	return length;
}

static struct subscriber *subscriber_of(void *owner)
{
	struct stream *stream = owner;

	return &stream->subscriber;
}

static void release(struct subscriber *subscriber)
{
	g_free((struct stream *)subscriber);
}

static void stream_free(struct stream *stream)
{
	event_free(stream->keep_alive);
	unknown_notices_free(stream->notices);
	site_unref(stream->site);
	subscriber_retire(&stream->subscriber, release);
}

static void closed(void *owner, G_GNUC_UNUSED const char *cause)
{
	stream_free(owner);
}

/* A former leader gets no more changes, so the reader had better look for another node now. */
static void replicas_changed(void *owner)
{
	const struct stream *stream = owner;

	if (stream->site->server->is_saying_farewell)
		connection_finish(stream->connection);
}

static struct stream *stream_new(const struct exchange *exchange)
{
	static const struct subscriber_kind kind = {.deliver = deliver, .evict = evict};
	const struct server *server = exchange->site->server;
	struct stream *stream = g_new0(struct stream, 1);

	subscriber_init(&stream->subscriber, server->node, &kind);
	subscriber_set_allowance(&stream->subscriber, connection_allowance(exchange->connection));
	stream->connection = exchange->connection;
	stream->site = site_ref(exchange->site);
	stream->takes_chunks = exchange->request.takes_chunks;
	stream->wants_unknown = http_request_has_flag(&exchange->request, "unknown");
	stream->keep_alive = event_new(server->events, -1, EV_PERSIST, keep_alive, stream);
	return stream;
}

static void stream_start(struct stream *stream, const GPtrArray *channels, nanos pace)
{
	static const struct protocol events = {
		discard, NULL, closed, subscriber_of, replicas_changed, .token_ended = say_why};
	const struct timeval interval = timeval_from_nanos(KEEP_ALIVE_INTERVAL);
	/* Each browser gets a delay of its own, so that they do not all come back at once. */
	g_autofree char *retry =
		g_strdup_printf("retry: %d\n\n", g_random_int_range(LEAST_RETRY_MS, MOST_RETRY_MS));

	connection_serve(stream->connection, &events, stream);
	connection_set_timeout(stream->connection, NEVER);
	connection_set_pace(stream->connection, pace);
	event_add(stream->keep_alive, &interval);
	send_text(stream, retry);
	subscriber_pause(&stream->subscriber);
	for (guint i = 0; i < channels->len; i++) {
		subscriber_add(&stream->subscriber, channels->pdata[i]);
		unknown_notices_add(&stream->notices, stream->site->server, &stream->subscriber,
		                    channels->pdata[i], tell_unknown);
	}
	connection_catch_up(stream->connection);
}

static bool open_channels(const struct exchange *exchange, struct subscriber *subscriber,
                          GPtrArray *channels, GError **error)
{
	for (struct named_channel each = {0}; route_next_channel(exchange, &each);) {
		struct channel *channel = subscriber_open(subscriber, each.kind, each.text, error);

		if (!channel)
			return false;
		g_ptr_array_add(channels, channel);
	}
	return channels->len > 0 ||
	       error_set(error,
	                 "name what to follow, as in /stream?item=AAPL@0.05&item=EUR/*@0.1%%");
}

static void reply_with_head(struct exchange *exchange)
{
	http_reply_add_header(exchange, "Content-Type", "text/event-stream; charset=utf-8");
	http_reply_add_header(exchange, "X-Accel-Buffering", "no"); /* stops nginx from buffering */
	if (exchange->request.takes_chunks)
		http_reply_add_header(exchange, "Transfer-Encoding", "chunked");
	http_reply_start(exchange, HTTP_STATUS_OK);
}

void route_get_stream(struct exchange *exchange)
{
	struct stream *stream = stream_new(exchange);
	g_autoptr(GPtrArray) channels = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	nanos pace = 0;

	if (route_read_pace(exchange, &pace, &error) &&
	    open_channels(exchange, &stream->subscriber, channels, &error) &&
	    subscriber_has_room(&stream->subscriber, channels->len, &error)) {
		reply_with_head(exchange);
		exchange->is_handed_over = exchange->request.method == HTTP_GET;
	} else {
		http_reply_refusal(exchange, error);
	}
	if (exchange->is_handed_over)
		stream_start(stream, channels, pace);
	for (guint i = 0; i < channels->len; i++)
		subscriber_close(&stream->subscriber, channels->pdata[i]);
	if (!exchange->is_handed_over)
		stream_free(stream);
}
