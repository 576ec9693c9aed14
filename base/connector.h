/* Connects to each of a host's addresses in turn, without blocking. The caller does the waiting. */
#pragma once

#include <netdb.h>

struct connector {
	int socket;                     /* -1 for none; the caller may take it over */
	const struct addrinfo *untried; /* the caller sets this first, and owns the list */
	int receive_buffer;             /* for SO_RCVBUF; 0 leaves it to the kernel */
};

/*
 * Closes the socket, and starts to connect to the next address. Returns 0, or the last errno if no
 * address is left. `cause` is the errno of the attempt that is given up.
 */
int connector_try_next(struct connector *connector, int cause);

/* Once the socket is writable: 0 if it has connected, or else the errno. */
int connector_outcome(const struct connector *connector);

void connector_close(struct connector *connector);
