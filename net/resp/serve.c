#include "net/resp/serve.h"

#include "net/explain.h"
#include "net/fetch.h"
#include "net/io/limits.h"
#include "net/resp/burst.h"
#include "net/resp/delivery.h"
#include "net/resp/failover.h"
#include "net/resp/look_ahead.h"
#include "net/resp/publishing.h"
#include "net/resp/subscriptions.h"
#include "net/resp/transaction.h"
#include "net/unknown.h"

static void release(struct subscriber *subscriber)
{
	g_free(OWNER_OF(subscriber, struct resp_client, subscriber));
}

static void client_free(struct resp_client *client)
{
	if (client->command)
		channel_command_abandon(client->command);
	g_clear_pointer(&client->fetch, fetch_free);
	g_clear_pointer(&client->explaining, explaining_free);
	unknown_notices_free(client->notices);
	g_clear_pointer(&client->session, session_close);
	transaction_discard(client);
	resp_shared_unref(client->shared);
	g_free(client->name);
	subscriber_retire(&client->subscriber, release);
}

/* Returns the first command's size, 0 if it is unfinished or put off, or -1 to drop the client. */
static ssize_t run_command(struct resp_client *client, struct span input, GError **error)
{
	struct resp_request request;
	ssize_t size = resp_parse_request(&request, &client->progress, input, error);

	/* The connection is about to end, so the replies that are owed come first. */
	if (size < 0 && resp_owes_replies(client)) {
		g_clear_error(error);
		client->progress = (struct resp_progress){0};
		resp_put_off(client);
		return 0;
	}
	if (size <= 0)
		return size == 0 && resp_client_check_buffers(client, input.length, error) ? 0 : -1;
	if (request.count > 0)
		resp_execute(client, &request);
	resp_request_clear(&request);
	return client->is_put_off ? 0 : size;
}

/* As run_command(), but for as many as can be run together. */
static ssize_t run_commands(struct resp_client *client, struct span input, GError **error)
{
	ssize_t size = (ssize_t)resp_run_burst(client, input);

	if (size == 0 && !client->is_put_off)
		size = run_command(client, input, error);
	if (size > 0 && connection_backlog(client->connection) > MAX_STRANGER_BUFFER &&
	    !resp_client_check_buffers(client, 0, error))
		return -1;
	return size;
}

/* Input is looked through only once, however many of its commands wait for the store. */
static void share_commit(struct resp_client *client, struct span input)
{
	if (client->looked_ahead == 0)
		client->looked_ahead = (uint32_t)look_ahead_for_changes(client, input);
}

static size_t receive(void *owner, const char *bytes, size_t length)
{
	struct resp_client *client = owner;
	struct span input = {bytes, length};
	GError *error = NULL;
	struct input_share share = {0};
	size_t taken = 0;

	if (client->is_identified)
		resp_hear_publisher(client);
	while (taken < length && connection_takes_input(client->connection) &&
	       !client->becomes_link && connection_may_go_on(client->connection, &share, taken)) {
		ssize_t size = run_commands(client, span_after(input, taken), &error);

		if (size <= 0)
			break;
		taken += (size_t)size;
	}
	client->looked_ahead -= (uint32_t)MIN(client->looked_ahead, taken);
	if (client->is_put_off)
		share_commit(client, span_after(input, taken));
	if (client->fetch)
		look_ahead_for_gets(client, span_after(input, taken));
	if (error)
		resp_client_drop(client, error);
	if (client->becomes_link)
		client_free(client);
	return taken;
}

static struct subscriber *subscriber_of(void *owner)
{
	struct resp_client *client = owner;

	return &client->subscriber;
}

static void closed(void *owner, G_GNUC_UNUSED const char *cause)
{
	client_free(owner);
}

static struct session *session_of(void *owner)
{
	const struct resp_client *client = owner;

	return client->session;
}

/* There is no token_ended(), as an error that answers no command breaks stock clients. */
static const struct protocol resp_protocol = {
	.receive = receive,
	.closed = closed,
	.subscriber = subscriber_of,
	.replicas_changed = resp_tell_of_replicas,
	.session = session_of,
};

void resp_client_start(struct resp_shared *shared, struct connection *connection)
{
	struct server *server = shared->server;
	struct resp_client *client = g_new(struct resp_client, 1);

	*client = (struct resp_client){
		.connection = connection,
		.shared = g_rc_box_acquire(shared),
		.id = ++shared->last_id,
	};
	subscriber_init(&client->subscriber, server->node, resp_subscriber_kind(client));
	connection_serve(connection, &resp_protocol, client);
	resp_client_show_token(client, span_of(""), NULL);
}
