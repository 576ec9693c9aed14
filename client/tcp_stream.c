#include "client/tcp_stream.h"

#include "base/address.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { READ_SIZE = 64 << 10, TLS_BATCH = 128 << 10, KERNEL_BUFFER = 256 << 10 };

/* `number` is an errno, or 0 if all is well. */
static bool check(int number, struct failure *failure)
{
	return !number || failure_set(failure, NEARCAST_NOT_CONNECTED, "%s", strerror(number));
}

static bool check_transfer(struct failure *failure)
{
	return errno == EAGAIN || errno == EINTR || check(errno, failure);
}

static void forget_addresses(struct tcp_stream *stream)
{
	if (stream->addresses)
		freeaddrinfo(stream->addresses);
	stream->addresses = NULL;
}

static bool start_tls(struct tcp_stream *stream, const char *host, struct failure *failure)
{
	struct tls_fault fault = {0};

	if (!stream->tls)
		stream->tls = tls_new(NULL, NULL, stream->authorities, &fault);
	if (fault.path)
		return failure_set(failure, NEARCAST_MISUSE, "cannot read certificates from %s: %s",
		                   fault.path, fault.cause);
	stream->session = stream->tls ? tls_session_connect(stream->tls, host) : NULL;
	if (!stream->session)
		return failure_no_memory(failure);
	stream->handshake = HANDSHAKE_WANTS_ROOM;
	return true;
}

bool tcp_stream_open(struct tcp_stream *stream, const char *address, struct failure *failure)
{
	struct address parts;

	if (address_split(&parts, address) != ADDRESS_GOOD)
		return failure_set(failure, NEARCAST_MISUSE,
		                   "an address is written HOST:PORT, like 127.0.0.1:7400");
	if (stream->uses_tls && !start_tls(stream, parts.host, failure))
		return false;
	int code = address_resolve(&parts, 0, &stream->addresses);

	if (code == EAI_MEMORY)
		return failure_no_memory(failure);
	if (code)
		return failure_set(failure, NEARCAST_NOT_CONNECTED, "%s", gai_strerror(code));
	stream->connector.untried = stream->addresses;
	/* By default the kernel would keep megabytes of old values for a client that stalls. */
	stream->connector.receive_buffer = KERNEL_BUFFER;
	return check(connector_try_next(&stream->connector, 0), failure);
}

void tcp_stream_close(struct tcp_stream *stream)
{
	connector_close(&stream->connector);
	forget_addresses(stream);
	tls_session_free(stream->session);
	stream->session = NULL;
	stream->handshake = HANDSHAKE_DONE;
	stream->has_unread = false;
	buffer_clear(&stream->input, NULL);
	buffer_clear(&stream->output, NULL);
}

void tcp_stream_clear(struct tcp_stream *stream)
{
	tcp_stream_close(stream);
	if (stream->tls)
		tls_free(stream->tls);
	free(stream->authorities);
}

static bool continue_connecting(struct tcp_stream *stream, struct failure *failure)
{
	int socket = stream->connector.socket;

	if (poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, 0) != 1)
		return true;
	int cause = connector_outcome(&stream->connector);

	if (cause)
		return check(connector_try_next(&stream->connector, cause), failure);
	struct address own = address_of_socket(socket);

	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	stream->is_on_loopback = address_is_loopback(&own);
	stream->has_activity = true;
	forget_addresses(stream);
	return !stream->session ||
	       (tls_session_attach(stream->session, socket) &&
	        tls_session_batch(stream->session, TLS_BATCH)) ||
	       failure_no_memory(failure);
}

static bool continue_handshake(struct tcp_stream *stream, struct failure *failure)
{
	const char *cause = NULL;

	stream->handshake = tls_handshake(stream->session, &cause);
	if (stream->handshake == HANDSHAKE_UNTRUSTED)
		return failure_set(failure, NEARCAST_NOT_CONNECTED,
		                   "its certificate is not trusted: %s", cause);
	return !cause || failure_set(failure, NEARCAST_NOT_CONNECTED, "TLS failed: %s", cause);
}

static bool read_input(struct tcp_stream *stream, struct failure *failure)
{
	if (!buffer_reserve(&stream->input, READ_SIZE, NULL))
		return failure_no_memory(failure);
	char *room = stream->input.end;
	ssize_t count = stream->session ? tls_read(stream->session, room, READ_SIZE)
	                                : recv(stream->connector.socket, room, READ_SIZE, 0);

	stream->has_unread = count > 0 && stream->session && tls_has_unread(stream->session);
	if (count < 0)
		return check_transfer(failure);
	if (count == 0)
		return failure_set(failure, NEARCAST_NOT_CONNECTED, "it closed the connection");
	stream->input.end += count;
	stream->has_activity = true;
	return true;
}

bool tcp_stream_receive(struct tcp_stream *stream, struct failure *failure)
{
	if (tcp_stream_is_connecting(stream))
		return continue_connecting(stream, failure);
	if (!stream->session)
		return read_input(stream, failure);
	uint64_t received = tls_bytes_received(stream->session);
	bool is_well = stream->handshake == HANDSHAKE_DONE ? read_input(stream, failure)
	                                                   : continue_handshake(stream, failure);

	/* On a slow link one record can outlast the timeout, so a part of one is activity. */
	stream->has_activity |= tls_bytes_received(stream->session) != received;
	return is_well;
}

static bool has_output_ready(const struct tcp_stream *stream)
{
	return !tcp_stream_is_connecting(stream) && stream->handshake == HANDSHAKE_DONE &&
	       (buffer_length(&stream->output) > 0 ||
	        (stream->session && tls_has_unsent(stream->session)));
}

bool tcp_stream_send(struct tcp_stream *stream, struct failure *failure)
{
	const char *bytes = stream->output.start;
	size_t length = buffer_length(&stream->output);

	if (!has_output_ready(stream))
		return true;
	ssize_t count = stream->session
	                        ? tls_write(stream->session, bytes, length)
	                        : send(stream->connector.socket, bytes, length, MSG_NOSIGNAL);

	if (count < 0)
		return check_transfer(failure);
	buffer_skip(&stream->output, (size_t)count);
	return true;
}

short tcp_stream_events(const struct tcp_stream *stream)
{
	bool has_to_write = tcp_stream_is_connecting(stream) ||
	                    stream->handshake == HANDSHAKE_WANTS_ROOM || has_output_ready(stream);

	return has_to_write ? POLLIN | POLLOUT : POLLIN;
}
