#include "net/io/grant.h"

#include "net/server.h"

rights connection_rights(const struct connection *connection)
{
	return connection->grant ? connection->grant->rights
	                         : access_anonymous(&connection->server->access);
}

bool connection_check_role(const struct connection *connection, enum role role, GError **error)
{
	rights held = connection_rights(connection);

	if (connection_claims(connection) && !(held & RIGHT(role)))
		return error_set(error, "this token does not let its holder %s", role_names[role]);
	return access_check(&connection->server->access, held, role, error);
}

bool connection_sees_node(const struct connection *connection)
{
	return connection_rights(connection) && !connection_allowance(connection);
}

bool connection_check_sees_node(const struct connection *connection, const char *what,
                                GError **error)
{
	return connection_sees_node(connection) ||
	       error_set(error, "a signed token gives only its items, and not %s", what);
}

struct channel *connection_subscribe(struct connection *connection, enum channel_kind kind,
                                     struct span text, GError **error)
{
	struct subscriber *subscriber = connection_subscriber(connection);
	g_autoptr(GError) refusal = NULL;

	if (!connection_check_role(connection, ROLE_SUBSCRIBE, &refusal)) {
		g_set_error_literal(error, SCOPE_ERROR, SCOPE_FORBIDDEN, refusal->message);
		return NULL;
	}
	struct channel *channel = subscriber_has_room(subscriber, 1, error)
	                                  ? subscriber_open(subscriber, kind, text, error)
	                                  : NULL;

	if (channel) {
		subscriber_add(subscriber, channel);
		subscriber_close(subscriber, channel);
	}
	return channel;
}

struct scope *connection_publishable(const struct connection *connection)
{
	const struct token_claims *claims = connection_claims(connection);

	if (!(connection_rights(connection) & RIGHT(ROLE_PUBLISH)))
		return scope_new(NULL, 0, NULL);
	return claims ? scope_ref(access_publishable(&connection->server->access, claims)) : NULL;
}

bool connection_may_publish(const struct connection *connection, struct span name, GError **error)
{
	struct scope *scope = connection_publishable(connection);
	bool is_allowed = scope_allows(scope, name);

	scope_unref(scope);
	return is_allowed || scope_refuse("publish", name, error);
}

const char *connection_holder(const struct connection *connection)
{
	static const char *const by_rights[ALL_RIGHTS + 1] = {"0", "1", "2", "3",
	                                                      "4", "5", "6", "7"};

	return connection_claims(connection) ? connection_claims(connection)->holder
	                                     : by_rights[connection_rights(connection)];
}

/* The session shows its token to other nodes, so it gets only a token that may publish. */
static void limit_session(const struct connection *connection, struct session *session)
{
	bool may_publish = connection_rights(connection) & RIGHT(ROLE_PUBLISH);
	struct scope *scope = connection_publishable(connection);

	session_set_token(session,
	                  may_publish && connection->grant ? connection->grant->token : span_of(""),
	                  scope);
	scope_unref(scope);
}

struct session *connection_open_session(struct connection *connection,
                                        const struct session_kind *kind, void *owner)
{
	struct session *session = session_open(connection->server->publishing, kind, owner);

	limit_session(connection, session);
	return session;
}

void grant_enforce(struct connection *connection)
{
	const struct protocol *protocol = connection->protocol;
	struct subscriber *subscriber = connection_subscriber(connection);
	struct session *session =
		protocol && protocol->session ? protocol->session(connection->owner) : NULL;

	if (subscriber)
		subscriber_set_allowance(subscriber, connection_allowance(connection));
	if (session)
		limit_session(connection, session);
}
