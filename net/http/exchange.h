/* One HTTP connection: its requests, each answered before the next is read. */
#pragma once

#include "net/http/request.h"
#include "net/http/site.h"
#include "net/io/connection.h"

struct exchange {
	struct site *site;
	struct connection *connection;
	struct http_request request;
	GString *headers;    /* of the reply; anything may add lines */
	struct fetch *fetch; /* while the reply waits for it */
	bool is_handed_over; /* to a stream, which now owns the connection */
};

/* Serves the connection until it ends. */
void exchange_accept(struct site *site, struct connection *connection);

/* Goes on to the next request, after a reply that had to wait. */
void exchange_resume(struct exchange *exchange);
