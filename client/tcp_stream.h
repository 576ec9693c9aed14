/* A stream of bytes to one node, plain or under TLS. Only the look-up of its host blocks. */
#pragma once

#include "base/buffer.h"
#include "base/connector.h"
#include "base/tls.h"
#include "client/failure.h"

struct tcp_stream {
	bool uses_tls;
	char *authorities; /* the PEM file to trust, or NULL; the stream frees it */
	struct tls *tls;   /* kept from one connection to the next */

	struct connector connector; /* its socket is -1 while the stream is closed */
	struct addrinfo *addresses; /* of the host; NULL once it has connected */
	struct ssl_st *session;
	enum handshake handshake; /* HANDSHAKE_DONE without TLS */
	bool is_on_loopback;
	bool has_activity; /* the peer has been heard since the owner last cleared this */
	bool has_unread;   /* input waits inside TLS, where poll() cannot see it */
	struct buffer input;
	struct buffer output;
};

/* Looks the host up, and starts to connect. Output may follow at once. */
bool tcp_stream_open(struct tcp_stream *stream, const char *address, struct failure *failure);
/* Needed after any failure. The stream can then be opened again. */
void tcp_stream_close(struct tcp_stream *stream);
/* Closes it for good, and frees its settings. */
void tcp_stream_clear(struct tcp_stream *stream);

static inline bool tcp_stream_is_connecting(const struct tcp_stream *stream)
{
	return stream->addresses;
}

/*
 * Reads what has arrived into `input`, or goes on connecting. While connecting, this may replace
 * the socket with another.
 */
bool tcp_stream_receive(struct tcp_stream *stream, struct failure *failure);
bool tcp_stream_send(struct tcp_stream *stream, struct failure *failure);

/* The events that the stream waits for on its socket, for poll(). */
short tcp_stream_events(const struct tcp_stream *stream);
