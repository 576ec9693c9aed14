/* One HTTP connection: its requests, each answered before the next is read. */
#pragma once

#include "net/http/request.h"
#include "net/http/site.h"
#include "net/io/connection.h"

struct exchange {
	struct site *site;
	struct connection *connection;
	struct http_request request;
	GString *headers;                /* of the next reply, as whole lines */
	struct fetch *fetch;             /* set while the reply waits for a value */
	struct commit_wait *commit_wait; /* set while the request waits for the store */
	bool is_handed_over;             /* a stream has taken over the connection */
};

/* Serves the connection until it ends. */
void exchange_accept(struct site *site, struct connection *connection);

/* Goes on to the next request, after a reply that had to wait. */
void exchange_resume(struct exchange *exchange);

/* Replies with the error. If that only asks for a commit, the request is answered after one. */
void exchange_refuse_change(struct exchange *exchange, const GError *error);
