/* The commands that read. */
#include "net/explain.h"
#include "net/fetch.h"
#include "net/peers.h"
#include "net/resp/delivery.h"
#include "net/resp/transaction.h"
#include "net/status.h"

static void answer_get(struct resp_client *client)
{
	resp_reply_reading(client, fetch_reading(client->fetch));
	g_clear_pointer(&client->fetch, fetch_free);
}

static void on_fetched(void *context)
{
	struct resp_client *client = context;

	answer_get(client);
	connection_resume_input(client->connection);
}

static void submit_reads(struct resp_client *client, enum reply_kind reply,
                         const struct span *arguments, size_t count)
{
	GError *error = NULL;

	for (size_t i = 0; i < count && !error; i++)
		transaction_add_read(client, arguments[i], &error);
	transaction_submit(client, reply, error);
}

void resp_mget(struct resp_client *client, const struct span *arguments, size_t count)
{
	submit_reads(client, REPLY_READINGS, arguments, count);
}

/* If the value is not known yet, later commands are held back so that replies stay in order. */
void resp_get(struct resp_client *client, const struct span *arguments, size_t count)
{
	struct allowance *allowance = connection_allowance(client->connection);
	GError *error = NULL;
	struct reading reading;

	if (client->is_in_multi) {
		submit_reads(client, REPLY_READING, arguments, count);
		return;
	}
	if (allowance_peek(allowance, client->shared->server->node, arguments[0], &(struct span){0},
	                   &reading)) {
		resp_reply_reading(client, &reading);
		return;
	}
	client->fetch = fetch_start(client->shared->server, allowance, arguments[0], on_fetched,
	                            client, &error);
	if (!client->fetch)
		resp_reply_error(client, resp_code_of(error), error);
	else if (fetch_reading(client->fetch))
		answer_get(client);
	else
		connection_pause_input(client->connection);
}

static void reply_json(struct resp_client *client, json_object *object)
{
	resp_write_text(client->connection,
	                json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

void resp_peers(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                G_GNUC_UNUSED size_t count)
{
	reply_json(client, peers_describe(client->shared->server));
}

void resp_owners(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                 G_GNUC_UNUSED size_t count)
{
	struct scope *scope = connection_publishable(client->connection);

	reply_json(client, owners_describe(client->shared->server, scope));
	scope_unref(scope);
}

/* Replies only if it fails. */
static bool may_see(struct resp_client *client, const char *what)
{
	GError *error = NULL;

	if (connection_check_sees_node(client->connection, what, &error))
		return true;
	resp_reply_error(client, "NOPERM", error);
	return false;
}

void resp_status(struct resp_client *client, const struct span *arguments, size_t count)
{
	GError *error = NULL;

	if (!may_see(client, "the node's status"))
		return;
	if (count > 0 && !name_check(arguments[0], &error)) {
		resp_reply_error(client, "ERR", error);
		return;
	}
	g_autofree char *item =
		count > 0 ? g_strndup(arguments[0].bytes, arguments[0].length) : NULL;

	reply_json(client, status_describe(client->shared->server, item));
}

static void answer_explain(struct resp_client *client)
{
	reply_json(client, json_object_get(explaining_result(client->explaining)));
	g_clear_pointer(&client->explaining, explaining_free);
}

static void on_explained(void *context)
{
	struct resp_client *client = context;

	answer_explain(client);
	connection_resume_input(client->connection);
}

void resp_explain(struct resp_client *client, const struct span *arguments,
                  G_GNUC_UNUSED size_t count)
{
	GError *error = NULL;

	if (!may_see(client, "where they come from"))
		return;
	client->explaining = explaining_start(client->shared->server, arguments[0], on_explained,
	                                      client, &error);
	if (!client->explaining)
		resp_reply_error(client, "ERR", error);
	else if (explaining_result(client->explaining))
		answer_explain(client);
	else
		connection_pause_input(client->connection);
}
