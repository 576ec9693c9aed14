#include "net/resp/client.h"

#include "net/io/limits.h"

struct resp_shared *resp_shared_new(struct server *server)
{
	struct resp_shared *shared = g_rc_box_new0(struct resp_shared);

	shared->server = server;
	shared->plain.serial = shared->stamped.serial = UINT64_MAX;
	return shared;
}

static void clear_shared(gpointer data)
{
	struct resp_shared *shared = data;

	g_free(shared->plain.bytes);
	g_free(shared->stamped.bytes);
}

void resp_shared_unref(struct resp_shared *shared)
{
	g_rc_box_release_full(shared, clear_shared);
}

bool resp_client_check_buffers(const struct resp_client *client, size_t unfinished, GError **error)
{
	size_t unread = connection_backlog(client->connection);

	if (!client->rights && MAX(unread, unfinished) > MAX_STRANGER_BUFFER)
		return error_set(error, "more than %d bytes came before a token",
		                 MAX_STRANGER_BUFFER);
	if (unread > MAX_UNREAD_REPLIES)
		return error_set(error, "more than %d MiB of replies are unread",
		                 MAX_UNREAD_REPLIES / MIB);
	if (connection_would_be_overdrawn(client->connection, unfinished))
		return error_set(error, "the node's buffers are full; send less at a time");
	return true;
}

void resp_client_drop(struct resp_client *client, GError *error)
{
	resp_reply_error(client, "ERR Protocol error:", error);
	connection_finish(client->connection);
}

void resp_client_go_on(struct resp_client *client)
{
	GError *error = NULL;

	if (resp_client_check_buffers(client, 0, &error))
		connection_resume_input(client->connection);
	else
		resp_client_drop(client, error);
}

bool resp_client_show_token(struct resp_client *client, struct span token, GError **error)
{
	if (!connection_show_token(client->connection, token, error))
		return false;
	client->rights = connection_rights(client->connection);
	connection_set_timeout(client->connection,
	                       client->rights ? NEVER : MAX_STRANGER_SECONDS * SECOND);
	return true;
}

void resp_reply_ok(struct resp_client *client)
{
	resp_write_simple(client->connection, "OK");
}

void resp_reply_null(struct resp_client *client)
{
	const char *null = client->speaks_resp3 ? "_\r\n" : "$-1\r\n";

	connection_write(client->connection, null, strlen(null));
}

void resp_reply_map(struct resp_client *client, size_t pairs)
{
	if (client->speaks_resp3)
		resp_write_header(client->connection, '%', pairs);
	else
		resp_write_header(client->connection, '*', 2 * pairs);
}

const char *resp_code_of(const GError *error)
{
	return g_error_matches(error, SCOPE_ERROR, SCOPE_FORBIDDEN) ? "NOPERM" : "ERR";
}

void resp_reply_error(struct resp_client *client, const char *code, GError *error)
{
	resp_write_error(client->connection, "%s %s", code, error->message);
	g_error_free(error);
}
