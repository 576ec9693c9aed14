/* The commands that give or ask for one value. */
#include "net/fetch.h"
#include "net/resp/commands.h"
#include "net/resp/delivery.h"
#include "net/status.h"
#include "source/source.h"

/* Returns how many follow the item. On failure it sends the error, and returns -1. */
static long publish(struct resp_client *client, struct span item, struct span value)
{
	GError *error = NULL;
	long audience = server_publish(client->server, item, value, &error);

	if (audience < 0)
		resp_reply_error(client, client->server->source ? "ERR" : "READONLY", error);
	return audience;
}

void resp_publish(struct resp_client *client, const struct span *arguments, size_t count)
{
	long audience = publish(client, arguments[0], arguments[1]);

	(void)count;
	if (audience >= 0)
		resp_write_header(client->connection, ':', (uint64_t)audience);
}

void resp_setnx(struct resp_client *client, const struct span *arguments, size_t count)
{
	const struct source *source = client->server->source;

	(void)count;
	if (source && source_has_published(source, arguments[0]))
		resp_write_header(client->connection, ':', 0);
	else if (publish(client, arguments[0], arguments[1]) >= 0)
		resp_write_header(client->connection, ':', 1);
}

static void answer_get(struct resp_client *client)
{
	resp_reply_reading(client, fetch_reading(client->fetch));
	g_clear_pointer(&client->fetch, fetch_free);
}

static void on_fetched(void *context)
{
	struct resp_client *client = context;

	answer_get(client);
	connection_release_input(client->connection);
}

/* If the value is not known yet, later commands are held back so that replies stay in order. */
void resp_get(struct resp_client *client, const struct span *arguments, size_t count)
{
	GError *error = NULL;

	(void)count;
	client->fetch = fetch_start(client->server, arguments[0], on_fetched, client, &error);
	if (!client->fetch)
		resp_reply_error(client, "ERR", error);
	else if (fetch_reading(client->fetch))
		answer_get(client);
	else
		connection_hold_input(client->connection);
}

void resp_status(struct resp_client *client, const struct span *arguments, size_t count)
{
	GError *error = NULL;

	if (count > 0 && !name_check(arguments[0], &error)) {
		resp_reply_error(client, "ERR", error);
		return;
	}
	g_autofree char *item =
		count > 0 ? g_strndup(arguments[0].bytes, arguments[0].length) : NULL;
	json_object *status = status_describe(client->server, item);

	resp_write_text(client->connection,
	                json_object_to_json_string_ext(status, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(status);
}
