/* The state of one Redis client, and the replies that many commands share. */
#pragma once

#include "core/clients/subscriber.h"
#include "net/io/grant.h"
#include "net/resp/parser.h"
#include "net/resp/writer.h"
#include "net/server.h"

/* The latest delivery that was encoded, to reuse for every client that gets the same one. */
struct encoded_delivery {
	uint64_t serial;
	size_t length;
	size_t capacity;
	char *bytes;
};

/* What the clients of one port share. Each holds a reference. */
struct resp_shared {
	struct server *server;
	uint32_t last_id;
	struct encoded_delivery plain;
	struct encoded_delivery stamped;
};

struct resp_client {
	struct subscriber subscriber;
	struct connection *connection;
	struct resp_shared *shared;
	struct fetch *fetch;             /* set while a GET waits for its value */
	struct explaining *explaining;   /* set while an EXPLAIN waits for unknown names */
	struct unknown_notices *notices; /* or NULL */
	struct session *session;         /* once it has published */
	struct transaction *transaction; /* or NULL */
	struct channel_command *command; /* set while a command runs in slices */
	char *name;
	nanos pushed_time; /* these two are of the latest "clock" push */
	uint64_t pushed_history;
	struct resp_progress progress;
	uint32_t looked_ahead; /* the bytes of input whose changes the store has been told of */
	uint32_t id;
	rights rights; /* a copy of the connection's */
	bool speaks_resp3;
	bool wants_stamps;
	bool wants_unknown;    /* by CLIENT UNKNOWN */
	bool follows_replicas; /* by CLIENT FAILOVER */
	bool takes_repeats;    /* it has subscribed to ITEM@all */
	bool is_in_multi;
	bool is_identified; /* by CLIENT PUBLISHER */
	bool is_put_off;    /* its next command is to be read again later */
	bool has_submitted; /* the command that is running has its reply from the session */
	bool becomes_link;  /* LINK has handed the connection to net/link/ */
};

struct resp_shared *resp_shared_new(struct server *server);
void resp_shared_unref(struct resp_shared *shared);

/* Whether it is within the limits, with so many bytes of an unfinished command. */
bool resp_client_check_buffers(const struct resp_client *client, size_t unfinished, GError **error);
/* Ends its connection with a protocol error, and frees the error. */
void resp_client_drop(struct resp_client *client, GError *error);

/* Takes input again, after a command that has held it back. */
void resp_client_go_on(struct resp_client *client);

/* As connection_show_token(). */
bool resp_client_show_token(struct resp_client *client, struct span token, GError **error);

/* RESP2 cannot tell a reply from a message, so a subscribed client may send few commands. */
static inline bool resp_client_only_listens(const struct resp_client *client)
{
	return !client->speaks_resp3 && subscriber_channel_count(&client->subscriber) > 0;
}

void resp_reply_ok(struct resp_client *client);
void resp_reply_null(struct resp_client *client);
void resp_reply_map(struct resp_client *client, size_t pairs);
/* ERR, or NOPERM if the token does not allow it. */
const char *resp_code_of(const GError *error);
/* Frees the error. */
void resp_reply_error(struct resp_client *client, const char *code, GError *error);
