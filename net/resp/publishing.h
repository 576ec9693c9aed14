/* A client's session as a publisher, and the replies that it is owed. */
#pragma once

#include "net/resp/client.h"
#include "publishing/session.h"

/* The reply to one command, which may have to wait for an owner, or for the replies before it. */
struct owed_reply {
	/* Writes the reply, unless that is NULL, and frees whatever `owed` is embedded in. */
	void (*give)(struct resp_client *client, const struct owed_reply *owed,
	             const struct write_reply *reply);
};

/* These answer with OK, with the sum of the outcomes, and with 0. */
extern const struct owed_reply owed_ok, owed_sum, owed_zero;

/* A client has no session until it needs one. */
struct session *resp_session(struct resp_client *client);

static inline bool resp_owes_replies(const struct resp_client *client)
{
	return client->session && !session_is_idle(client->session);
}

/* Whether the write's outcome is a count of followers, which the client's token may not learn. */
static inline bool resp_hides_outcome(struct resp_client *client, const struct write *write)
{
	return write->kind == WRITE_PUBLISH && session_is_scoped(resp_session(client));
}

/*
 * Publishes and replies, for a session that has a direct holder. `item` may be NULL. After
 * false, the caller submits the write in the ordinary way.
 */
static inline bool resp_publish_directly(struct resp_client *client, struct span name,
                                         struct source_item *item, struct span text)
{
	struct holder *holder = session_direct(client->session, name);
	struct value value;

	if (!holder || !value_parse(&value, text.bytes, text.length, NULL))
		return false;
	long followers = holder_publish_found(holder, name, item, &value);

	if (followers >= 0)
		resp_write_header(client->connection, ':',
		                  session_is_scoped(client->session) ? 0 : (uint64_t)followers);
	return followers >= 0;
}

/*
 * Returns false if the command has been put off, and will be read again. `size` is the memory that
 * `owed` holds.
 */
bool resp_submit(struct resp_client *client, const struct write_request *request,
                 const struct owed_reply *owed, size_t size);

/* Has the command read again once the session is ready, or owes nothing. */
void resp_put_off(struct resp_client *client);

/* Moves the output after its first `backlog` bytes behind the replies that are owed. */
void resp_postpone_output(struct resp_client *client, size_t backlog);

/* Writes -1 for a late write, or else the error. `code` is for one that has no code of its own. */
void resp_reply_failure(struct resp_client *client, const char *code,
                        const struct write_reply *reply);

/* Call when input has come from a client that has sent CLIENT PUBLISHER, before it is run. */
void resp_hear_publisher(struct resp_client *client);
