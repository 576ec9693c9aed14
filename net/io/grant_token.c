/* The life of a grant: its token is shown and checked, may be renewed, and ends. */
#include "common/span_table.h"
#include "common/text.h"
#include "core/clients/rescope.h"
#include "core/clients/withdrawal.h"
#include "core/state/node_state.h"
#include "net/io/connections.h"
#include "net/io/grant.h"
#include "net/io/loop.h"
#include "net/server.h"
#include "net/token/ration.h"
#include "net/token/verifier.h"

#include <netinet/in.h>

/* A token ends by the wall clock, which may be set while a timer runs. */
#define LONGEST_WAIT (10 * SECOND)

static const struct quota one_connection = {{[RESOURCE_CONNECTIONS] = 1}};

static void clear_grant(gpointer data)
{
	struct grant *grant = data;

	g_clear_pointer(&grant->expiry, event_free);
	g_clear_pointer(&grant->claims, token_claims_unref);
	allowance_unref(grant->allowance);
	if (grant->account)
		account_refund(grant->account, NULL, &one_connection);
	account_unref(grant->account);
	g_free((char *)grant->token.bytes);
}

void grant_unref(struct grant *grant)
{
	if (grant)
		g_rc_box_release_full(grant, clear_grant);
}

static struct grant *grant_new(rights held, struct span token)
{
	struct grant *grant = g_rc_box_new(struct grant);

	*grant = (struct grant){held, .token = {text_copy(token), token.length}};
	return grant;
}

/*
 * The subscriber and the session stay under the old token until the connection has closed. Many
 * tokens may end at once, so the last words wait for the end of the turn, which has a deadline.
 */
static void end_token(struct connection *connection, const GError *why)
{
	const struct protocol *protocol = connection->protocol;
	struct subscriber *subscriber = connection_subscriber(connection);

	if (subscriber)
		subscriber_suspend(subscriber, true);
	if (connection->is_link) {
		connection_abort(connection, why->message);
	} else if (protocol && protocol->has_token_per_request) {
		connection_show_token(connection, span_of(""), NULL);
	} else if (!connection->cause) {
		connection->has_lost_token = true;
		connection_end(connection, why->message);
	}
}

/* Stock clients keep their last values while they retry, which with this token is for ever. */
void grant_tell_of_end(struct connection *connection)
{
	const struct protocol *protocol = connection->protocol;
	struct subscriber *subscriber = connection_subscriber(connection);
	g_autoptr(GError) why = g_error_new_literal(TOKEN_ERROR, TOKEN_EXPIRED, connection->cause);

	connection->has_lost_token = false;
	if (subscriber)
		subscriber_withdraw(subscriber);
	if (protocol && protocol->token_ended)
		protocol->token_ended(connection->owner, why);
}

static void await_expiry(const struct connection *connection)
{
	const struct grant *grant = connection->grant;
	nanos left = grant->claims->expiry - connection->server->node->since_1970;
	struct timeval delay = timeval_from_nanos(MIN(left, LONGEST_WAIT));

	evtimer_add(grant->expiry, &delay);
}

static void on_expiry(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct connection *connection = data;
	struct server *server = connection->server;
	g_autoptr(GError) error = NULL;

	server_update_time(server);
	if (token_claims_check_time(connection->grant->claims, server->node->since_1970, &error))
		await_expiry(connection);
	else
		end_token(connection, error);
}

/* The same for all connections from one IPv4 address, or one IPv6 network. */
static uint32_t address_hash(int socket)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} peer = {.v6 = {0}};
	const struct in6_addr *v6 = &peer.v6.sin6_addr;

	getpeername(socket, &peer.any, &(socklen_t){sizeof(peer)});
	if (peer.any.sa_family == AF_INET)
		return table_hash_number(peer.v4.sin_addr.s_addr);
	return span_hash((struct span){(const char *)v6,
	                               IN6_IS_ADDR_V4MAPPED(v6) ? sizeof(*v6) : sizeof(*v6) / 2});
}

/* A renewal counts as its holder's, so wrong tokens from behind the same proxy cannot stop it. */
static uint32_t caller_hash(const struct connection *connection)
{
	const struct protocol *protocol = connection->protocol;

	if (connection_claims(connection) && protocol && !protocol->has_token_per_request)
		return g_str_hash(connection_claims(connection)->account);
	return address_hash(connection->socket);
}

static struct token_claims *check_within_ration(const struct connection *connection,
                                                struct span token, GError **error)
{
	struct server *server = connection->server;
	struct connections *connections = server->connections;
	uint32_t caller = caller_hash(connection);

	if (!connections->ration)
		connections->ration = g_new0(struct ration, 1);
	if (!ration_allows(connections->ration, caller, server->now)) {
		g_set_error(error, TOKEN_ERROR, TOKEN_BUSY,
		            "too many wrong tokens have come from this address; try again soon");
		return NULL;
	}
	nanos start = thread_cpu_time();
	struct token_claims *claims = verifier_check(server->access.verifier, token, error);

	if (!claims || !token_claims_check_time(claims, server->node->since_1970, NULL))
		ration_note_waste(connections->ration, caller, thread_cpu_time() - start,
		                  server->now);
	return claims;
}

/* A renewal is no further connection, as the grant that it replaces is about to be released. */
static bool count_connection(const struct connection *connection, struct grant *grant,
                             GError **error)
{
	const struct token_claims *claims = grant->claims;
	struct account *account =
		account_obtain(connection->server->connections->accounts, claims->account);
	bool is_renewal = connection->grant && connection->grant->account == account;
	g_autoptr(GError) refusal = NULL;

	if (!is_renewal &&
	    !account_has_room(account, NULL, &one_connection, &claims->limits, &refusal)) {
		g_set_error_literal(error, TOKEN_ERROR, TOKEN_BUSY, refusal->message);
		account_unref(account);
		return false;
	}
	account_charge(account, NULL, &one_connection);
	grant->account = account;
	return true;
}

static struct grant *signed_grant(struct connection *connection, struct span token, GError **error)
{
	const struct server *server = connection->server;
	struct token_claims *claims = verifier_recall(server->access.verifier, token);

	if (!claims)
		claims = check_within_ration(connection, token, error);
	if (!claims)
		return NULL;
	struct grant *grant = grant_new(access_grant_signed(&server->access, claims), token);

	grant->claims = claims;
	grant->expiry = evtimer_new(server->events, on_expiry, connection);
	if (!token_claims_check_time(claims, server->node->since_1970, error) ||
	    !count_connection(connection, grant, error))
		g_clear_pointer(&grant, grant_unref);
	return grant;
}

static struct grant *static_grant(struct connections *connections, rights held, struct span token)
{
	struct grant **shared = &connections->grants[held];

	if (!*shared || !tokens_match((*shared)->token, token)) {
		grant_unref(*shared);
		*shared = grant_new(held, token);
	}
	return g_rc_box_acquire(*shared);
}

static struct grant *grant_for(struct connection *connection, struct span token, GError **error)
{
	const struct access *access = &connection->server->access;

	if (token.length > MAX_TOKEN_LENGTH) {
		g_set_error(error, TOKEN_ERROR, TOKEN_WRONG, "a token has at most %d bytes",
		            MAX_TOKEN_LENGTH);
		return NULL;
	}
	rights held = access_grant(access, token);

	if (held)
		return static_grant(connection->server->connections, held, token);
	if (access->verifier && token_looks_signed(token))
		return signed_grant(connection, token, error);
	g_set_error(error, TOKEN_ERROR, TOKEN_WRONG, "that is not one of this node's tokens");
	return NULL;
}

/* Only subscriptions that were made under a signed token are on record, and can be narrowed. */
static bool check_subscriptions(const struct connection *connection, const struct grant *grant,
                                GError **error)
{
	const struct subscriber *subscriber = connection_subscriber(connection);
	rights open = access_anonymous(&connection->server->access);

	if (!subscriber || subscriber_channel_count(subscriber) == 0 ||
	    open & RIGHT(ROLE_SUBSCRIBE))
		return true;
	if (grant && grant->claims ? subscriber->allowance != NULL
	                           : grant && grant->rights & RIGHT(ROLE_SUBSCRIBE))
		return true;
	g_set_error(error, TOKEN_ERROR, TOKEN_WRONG,
	            "that token allows less than the last; end the subscriptions first");
	return false;
}

/* What the connection has used of its limits carries over to a new token. */
static void allow_reading(const struct connection *connection, struct grant *grant)
{
	const struct token_claims *claims = grant->claims;
	struct subscriber *subscriber = connection_subscriber(connection);

	if (access_anonymous(&connection->server->access) & RIGHT(ROLE_SUBSCRIBE))
		return;
	grant->allowance = allowance_ref(connection_allowance(connection));
	if (!grant->allowance)
		grant->allowance = allowance_new();
	if (allowance_renew(grant->allowance, claims->readable, &claims->limits, grant->account) &&
	    subscriber && subscriber->allowance)
		rescope_start(subscriber);
}

bool connection_show_token(struct connection *connection, struct span token, GError **error)
{
	struct grant *grant = NULL;

	if (token.length == 0 && !connection->grant)
		return true;
	if (token.length > 0 && !(grant = grant_for(connection, token, error)))
		return false;
	if (!check_subscriptions(connection, grant, error)) {
		grant_unref(grant);
		return false;
	}
	if (grant && grant->claims)
		allow_reading(connection, grant);
	grant_unref(connection->grant);
	connection->grant = grant;
	if (connection_claims(connection))
		await_expiry(connection);
	grant_enforce(connection);
	return true;
}

/* No signature is checked again, as that would stall a node that has many connections. */
static bool is_still_taken(const struct access *access, const struct grant *grant)
{
	if (grant->claims)
		return access->verifier && verifier_has_key(access->verifier, grant->claims->key);
	return !(grant->rights & ~access_grant(access, grant->token));
}

void grant_review(struct connection *connection)
{
	if (!connection->grant || is_still_taken(&connection->server->access, connection->grant))
		return;
	g_autoptr(GError) error = g_error_new_literal(TOKEN_ERROR, TOKEN_WRONG,
	                                              "this node no longer takes the token");

	end_token(connection, error);
}
