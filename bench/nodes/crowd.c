#include "bench/nodes/crowd.h"

#include <sys/epoll.h>
#include <unistd.h>

enum { MAX_FRAME = 1024, READ_SIZE = 1 << 18, EVENTS_AT_ONCE = 256 };
#define SEND_PATIENCE (30 * G_TIME_SPAN_SECOND)

struct member {
	struct loopback connection;
	size_t carried;
	char carry[MAX_FRAME]; /* the incomplete frame that ended the last read */
};

struct crowd *crowd_new(const struct protocol *protocol, size_t size, message_handler *on_message,
                        void *context)
{
	struct crowd crowd = {
		.protocol = protocol,
		.on_message = on_message,
		.context = context,
		.members = g_new0(struct member, size),
		.size = size,
		.watched = epoll_create1(EPOLL_CLOEXEC),
		.output = g_string_new(""),
	};

	for (size_t i = 0; i < size; i++)
		crowd.members[i].connection.socket = -1;
	return g_memdup2(&crowd, sizeof(crowd));
}

void crowd_free(struct crowd *crowd)
{
	for (size_t i = 0; i < crowd->size; i++)
		loopback_close(&crowd->members[i].connection);
	close(crowd->watched);
	g_clear_error(&crowd->error);
	g_string_free(crowd->output, TRUE);
	g_free(crowd->members);
	g_free(crowd);
}

void crowd_fail(struct crowd *crowd, const char *cause)
{
	if (!crowd->error)
		error_set(&crowd->error, "%s", cause);
}

void crowd_connect(struct crowd *crowd, size_t member, int port, SSL_CTX *tls)
{
	struct loopback *connection = &crowd->members[member].connection;
	struct epoll_event readable = {EPOLLIN, {.u64 = member}};

	if (crowd->error || !loopback_open(connection, port, tls, &crowd->error))
		return;
	epoll_ctl(crowd->watched, EPOLL_CTL_ADD, connection->socket, &readable);
	crowd->protocol->greet(crowd->output);
}

void crowd_subscribe(struct crowd *crowd, const char *channel)
{
	crowd->unacknowledged += crowd->protocol->subscribe(crowd->output, channel);
}

void crowd_publish(struct crowd *crowd, struct span item, struct span value)
{
	crowd->protocol->publish(crowd->output, item, value);
}

void crowd_send(struct crowd *crowd, size_t member)
{
	gint64 deadline = g_get_monotonic_time() + SEND_PATIENCE;
	GString *output = crowd->output;

	for (size_t sent = 0; sent < output->len && !crowd->error;) {
		ssize_t count = loopback_write(&crowd->members[member].connection,
		                               output->str + sent, output->len - sent);

		if (count > 0)
			sent += (size_t)count;
		else if (count == 0 && g_get_monotonic_time() < deadline)
			crowd_poll(crowd, 1);
		else
			crowd_fail(crowd, "the server stopped reading");
	}
	g_string_truncate(output, 0);
}

/* Returns the start of what is incomplete. */
static const char *take_frames(struct crowd *crowd, size_t member, const char *start,
                               const char *end)
{
	struct frame frame;

	for (const char *next; start < end && (next = crowd->protocol->read(start, end, &frame));
	     start = next) {
		if (frame.kind == FRAME_MESSAGE) {
			crowd->message_bytes += (uint64_t)(next - start);
			crowd->on_message(crowd->context, member, &frame);
		} else if (frame.kind == FRAME_ACKNOWLEDGEMENT) {
			crowd->unacknowledged--;
		} else if (frame.kind == FRAME_ERROR) {
			crowd_fail(crowd, quote_span(frame.payload).text);
		}
	}
	return start;
}

static void read_from(struct crowd *crowd, size_t number)
{
	static char buffer[MAX_FRAME + READ_SIZE + 1];
	struct member *member = &crowd->members[number];
	char *end = mempcpy(buffer, member->carry, member->carried);
	ssize_t count = loopback_read(&member->connection, end, READ_SIZE);

	if (count < 0) {
		crowd_fail(crowd, "the server closed a connection");
		return;
	}
	end += count;
	*end = '\0';
	crowd->read_at = g_get_monotonic_time();
	const char *rest = take_frames(crowd, number, buffer, end);

	member->carried = (size_t)(end - rest);
	if (member->carried > MAX_FRAME)
		crowd_fail(crowd, "a frame is too long");
	else
		memcpy(member->carry, rest, member->carried);
}

bool crowd_poll(struct crowd *crowd, int milliseconds)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int count = epoll_wait(crowd->watched, events, EVENTS_AT_ONCE, milliseconds);

	for (int i = 0; i < count && !crowd->error; i++)
		read_from(crowd, events[i].data.u64);
	return count > 0;
}
