/*
 * The clock and the network of the nodes under test. mk/fuzz.mk has the linker route their calls
 * to the C library through here.
 *
 * Their clock moves only when told, so a timeout takes no waiting. A corrupted message can name any
 * address, so they can look up no host, and connect only to ports that sandbox_listen() opened.
 */
#pragma once

#include "base/nanos.h"

#include <glib.h>
#include <stdbool.h>

void sandbox_pass_time(nanos duration);

/* A listening socket on loopback, which sandbox_stop_listening() closes. */
int sandbox_listen(void);
void sandbox_stop_listening(int listener);
/* As HOST:PORT. The caller frees it. */
char *sandbox_address(int listener);

/* The test's own end of a connection. Nothing that is done with it waits. */
struct endpoint {
	int socket;
	GString *unsent;
};

/* Returns false if nobody is calling. */
bool endpoint_accept(struct endpoint *endpoint, int listener);
/* The address is where one of the test's nodes listens. */
void endpoint_connect(struct endpoint *endpoint, const char *address);
void endpoint_close(struct endpoint *endpoint);

/* Each returns how many bytes it moved, or -1 once the connection has ended. */
gssize endpoint_send(struct endpoint *endpoint, size_t most);
gssize endpoint_receive(struct endpoint *endpoint, GString *received);
