#include "bench/nodes/client_pool.h"

#include <sys/epoll.h>
#include <unistd.h>

enum { MAX_FRAME = 1024, READ_SIZE = 1 << 18, EVENTS_AT_ONCE = 256 };
#define SEND_PATIENCE (30 * G_TIME_SPAN_SECOND)

struct client {
	struct loopback connection;
	size_t carried;
	char carry[MAX_FRAME]; /* the incomplete frame that ended the last read */
};

struct client_pool *client_pool_new(const struct protocol *protocol, size_t size,
                                    message_handler *on_message, void *context)
{
	struct client_pool pool = {
		.protocol = protocol,
		.on_message = on_message,
		.context = context,
		.clients = g_new0(struct client, size),
		.size = size,
		.watched = epoll_create1(EPOLL_CLOEXEC),
		.output = g_string_new(""),
	};

	for (size_t i = 0; i < size; i++)
		pool.clients[i].connection.socket = -1;
	return g_memdup2(&pool, sizeof(pool));
}

void client_pool_free(struct client_pool *pool)
{
	for (size_t i = 0; i < pool->size; i++)
		loopback_close(&pool->clients[i].connection);
	close(pool->watched);
	g_clear_error(&pool->error);
	g_string_free(pool->output, TRUE);
	g_free(pool->clients);
	g_free(pool);
}

void client_pool_fail(struct client_pool *pool, const char *cause)
{
	if (!pool->error)
		error_set(&pool->error, "%s", cause);
}

void client_pool_connect(struct client_pool *pool, size_t client, int port, SSL_CTX *tls)
{
	struct loopback *connection = &pool->clients[client].connection;
	struct epoll_event readable = {EPOLLIN, {.u64 = client}};

	if (pool->error || !loopback_open(connection, port, tls, &pool->error))
		return;
	epoll_ctl(pool->watched, EPOLL_CTL_ADD, connection->socket, &readable);
	pool->protocol->greet(pool->output);
}

void client_pool_subscribe(struct client_pool *pool, const char *channel)
{
	pool->unacknowledged += pool->protocol->subscribe(pool->output, channel);
}

void client_pool_publish(struct client_pool *pool, struct span item, struct span value)
{
	pool->protocol->publish(pool->output, item, value);
}

void client_pool_send(struct client_pool *pool, size_t client)
{
	gint64 deadline = g_get_monotonic_time() + SEND_PATIENCE;
	GString *output = pool->output;

	for (size_t sent = 0; sent < output->len && !pool->error;) {
		ssize_t count = loopback_write(&pool->clients[client].connection,
		                               output->str + sent, output->len - sent);

		if (count > 0)
			sent += (size_t)count;
		else if (count == 0 && g_get_monotonic_time() < deadline)
			client_pool_poll(pool, 1);
		else
			client_pool_fail(pool, "the server stopped reading");
	}
	g_string_truncate(output, 0);
}

/* Handles each whole frame, and returns where the incomplete one starts. */
static const char *take_frames(struct client_pool *pool, size_t client, const char *start,
                               const char *end)
{
	struct frame frame;

	for (const char *next; start < end && (next = pool->protocol->read(start, end, &frame));
	     start = next) {
		if (frame.kind == FRAME_MESSAGE) {
			pool->message_bytes += (uint64_t)(next - start);
			pool->on_message(pool->context, client, &frame);
		} else if (frame.kind == FRAME_ACKNOWLEDGEMENT) {
			pool->unacknowledged--;
		} else if (frame.kind == FRAME_ERROR) {
			client_pool_fail(pool, quote_span(frame.payload).text);
		}
	}
	return start;
}

static void read_from(struct client_pool *pool, size_t number)
{
	static char buffer[MAX_FRAME + READ_SIZE + 1];
	struct client *client = &pool->clients[number];
	char *end = mempcpy(buffer, client->carry, client->carried);
	ssize_t count = loopback_read(&client->connection, end, READ_SIZE);

	if (count < 0) {
		client_pool_fail(pool, "the server closed a connection");
		return;
	}
	end += count;
	*end = '\0';
	pool->read_at = g_get_monotonic_time();
	const char *rest = take_frames(pool, number, buffer, end);

	client->carried = (size_t)(end - rest);
	if (client->carried > MAX_FRAME)
		client_pool_fail(pool, "a frame is too long");
	else
		memcpy(client->carry, rest, client->carried);
}

bool client_pool_poll(struct client_pool *pool, int milliseconds)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(pool->watched, events, EVENTS_AT_ONCE, milliseconds);

	for (int i = 0; i < count && !pool->error; i++)
		read_from(pool, events[i].data.u64);
	return count > 0;
}
