/* One client's connection, and the commands that it can give. */
#pragma once

#include "core/clients/subscriber.h"
#include "net/resp/parser.h"
#include "net/resp/writer.h"
#include "net/server.h"

/* The latest message, kept for all the others who are owed the same. */
struct encoded_delivery {
	uint64_t serial;
	size_t length;
	size_t capacity;
	char *bytes;
};

/* What the clients of one port share. Each holds a reference. */
struct resp_shared {
	uint32_t last_id;
	struct encoded_delivery plain;
	struct encoded_delivery stamped;
};

struct resp_client {
	struct subscriber subscriber;
	struct connection *connection;
	struct resp_shared *shared;
	struct server *server;
	struct fetch *fetch; /* of a GET that waits */
	char *name;
	struct resp_progress progress;
	uint32_t id;
	rights rights;
	bool speaks_resp3;
	bool wants_stamps;
	bool becomes_link; /* after this command the connection is no longer its own */
};

struct resp_shared *resp_shared_new(void);
void resp_shared_release(struct resp_shared *shared);

/* The client lives as long as it has the connection. */
void resp_client_start(struct server *server, struct resp_shared *shared,
                       struct connection *connection);

/* Back to how it was when it connected. */
void resp_client_reset(struct resp_client *client);
void resp_client_set_rights(struct resp_client *client, rights held);
/* Ends its subscriptions. */
void resp_client_set_stamps(struct resp_client *client, bool wants_stamps);

/* Under RESP2 a subscribed client takes every array for a message. */
static inline bool resp_client_only_listens(const struct resp_client *client)
{
	return !client->speaks_resp3 && subscriber_channel_count(&client->subscriber) > 0;
}

void resp_reply_ok(struct resp_client *client);
void resp_reply_null(struct resp_client *client);
void resp_reply_map(struct resp_client *client, size_t pairs);
/* Frees the error. */
void resp_reply_error(struct resp_client *client, const char *code, GError *error);
