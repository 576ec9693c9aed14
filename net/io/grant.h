/*
 * What a connection's token allows, in any protocol. A protocol shows the token here and checks
 * roles. Its subscriber and its session are then kept within the token for it, and the connection
 * ends when the token does. See the hooks of `struct protocol`.
 */
#pragma once

#include "core/clients/allowance.h"
#include "net/io/access.h"
#include "net/io/connection.h"
#include "net/token/claims.h"
#include "publishing/session.h"

/* Connections with the same static token share one. A connection with no token has none. */
struct grant {
	rights rights;
	struct span token;
	/* The rest are NULL unless it is signed. */
	struct token_claims *claims;
	struct account *account;     /* in which it counts as a connection */
	struct allowance *allowance; /* NULL too where anyone may subscribe */
	struct event *expiry;
};

/*
 * Shows the first token, or a renewal. An empty token makes the connection anonymous. On failure
 * the error is a TOKEN_ERROR, and the old token stands. Must not be called within a delivery.
 */
bool connection_show_token(struct connection *connection, struct span token, GError **error);

rights connection_rights(const struct connection *connection);
bool connection_check_role(const struct connection *connection, enum role role, GError **error);

/* Whether the client may be told of the node and its other clients, as by status and metrics. */
bool connection_sees_node(const struct connection *connection);
/* The same, with an error that names what it asked for. */
bool connection_check_sees_node(const struct connection *connection, const char *what,
                                GError **error);

/* NULL unless its token is signed. */
static inline struct token_claims *connection_claims(const struct connection *connection)
{
	return connection->grant ? connection->grant->claims : NULL;
}

/* For a fetch, or any subscriber but the protocol's own. NULL unless a signed token limits it. */
static inline struct allowance *connection_allowance(const struct connection *connection)
{
	return connection->grant ? connection->grant->allowance : NULL;
}

/* Subscribes the protocol's subscriber. The channel lasts as long as the subscription. */
struct channel *connection_subscribe(struct connection *connection, enum channel_kind kind,
                                     struct span text, GError **error);

/* The items that the connection may publish. The caller releases the scope. */
struct scope *connection_publishable(const struct connection *connection);
/* Whether a write of the item would be allowed here. The error is SCOPE_FORBIDDEN. */
bool connection_may_publish(const struct connection *connection, struct span name, GError **error);

/* The same for all tokens of one holder, renewals included, and for no others. It is no secret. */
const char *connection_holder(const struct connection *connection);

/* As session_open(), under the connection's token. The session may outlast the connection. */
struct session *connection_open_session(struct connection *connection,
                                        const struct session_kind *kind, void *owner);

/* The rest is not for protocols. */

/* Puts the protocol's subscriber and session under the token. */
void grant_enforce(struct connection *connection);
/* Ends the connection unless the server's access, which has changed, still takes its token. */
void grant_review(struct connection *connection);
/* Writes the last output of a connection that has lost its token. */
void grant_tell_of_end(struct connection *connection);
void grant_unref(struct grant *grant);
