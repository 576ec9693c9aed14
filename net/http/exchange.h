/* One HTTP connection: its requests, each answered before the next is read. */
#pragma once

#include "net/http/request.h"
#include "net/http/site.h"
#include "net/io/grant.h"

struct exchange {
	struct site *site;
	struct connection *connection;
	struct http_request request;
	GString *headers;               /* of the next reply, as whole lines */
	struct fetch *fetch;            /* set while the reply waits for a value */
	struct unknown_search *unknown; /* set while it waits for an expression's unknown names */
	struct listing *listing;        /* set while it waits for a search */
	struct scrape *scrape;          /* set while it waits for the values of a scrape */
	struct session *session;        /* once it has written */
	bool is_writing;                /* the reply waits for the session */
	bool awaits_reply;              /* for any of those reasons, so its input is held */
	bool is_handed_over;            /* a stream or a WebSocket has taken over the connection */
};

/* Serves the connection until it ends. */
void exchange_accept(struct site *site, struct connection *connection);

/* Call after a reply that may have had to wait. If it did, this goes on to the next request. */
void exchange_resume(struct exchange *exchange);

/* Answers the request again, once the session can take the write that it had to put off. */
void exchange_answer_again(struct exchange *exchange);
