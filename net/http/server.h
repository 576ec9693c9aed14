/* HTTP at a node: one more protocol on its connections, with its limits, tokens and TLS. */
#pragma once

#include "base/nanos.h"
#include "common/error.h"

struct http_server;
struct server;

struct http_timeouts {
	nanos request; /* from its first byte to its last, however steadily they trickle in */
	nanos idle;    /* between requests */
	nanos search;  /* for a search of the items, after which its list is incomplete */
};

/* The lists end with NULL, and may be NULL. Nothing is borrowed beyond http_server_new(). */
struct http_options {
	const char *address;
	/* Whose pages may use the node, as "https://example.com". "*" lets any page read. */
	const char *const *allowed_origins;
	/* Names by which it is reached, besides localhost and the server's own. */
	const char *const *allowed_hosts;
	const struct http_timeouts *timeouts; /* NULL for the usual ones */
};

struct http_server *http_server_new(struct server *server, const struct http_options *options,
                                    GError **error);
/* Stops accepting. Its connections last until server_free(). */
void http_server_free(struct http_server *http);

/* As HOST:PORT, with the port that it got. */
const char *http_server_address(const struct http_server *http);
