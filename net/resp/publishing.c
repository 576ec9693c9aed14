#include "net/resp/publishing.h"

static void start_push(struct resp_client *client, const char *kind, size_t words)
{
	resp_write_header(client->connection, '>', words);
	resp_write_text(client->connection, kind);
}

static bool takes_pushes(const struct resp_client *client)
{
	return client->is_identified && client->speaks_resp3;
}

static void push_clock(struct resp_client *client, nanos time, uint64_t history)
{
	client->pushed_time = time;
	client->pushed_history = history;
	start_push(client, "clock", 3);
	resp_write_header(client->connection, ':', (uint64_t)time);
	resp_write_header(client->connection, ':', history);
}

/*
 * All the writes of one read that are made here are made at one time, so one push dates them all.
 * It also shows a client whose replies are delayed that the node is alive.
 */
void resp_hear_publisher(struct resp_client *client)
{
	const struct source *source = client->shared->server->source;

	session_hear(client->session);
	if (takes_pushes(client) && source)
		push_clock(client, source_time(source), source_history(source));
	else if (takes_pushes(client))
		push_clock(client, client->pushed_time, client->pushed_history);
}

void resp_put_off(struct resp_client *client)
{
	client->is_put_off = true;
	connection_pause_input(client->connection);
}

static void on_ready(void *owner)
{
	struct resp_client *client = owner;

	if (client->is_put_off)
		connection_resume_input(client->connection);
	client->is_put_off = false;
}

static void go_on_if_idle(struct resp_client *client)
{
	if (resp_owes_replies(client))
		return;
	connection_owe_replies(client->connection, false);
	on_ready(client);
}

static void on_replied(void *owner, void *tag, const struct write_reply *reply)
{
	struct resp_client *client = owner;
	const struct owed_reply *owed = tag;

	if (reply && reply->history && takes_pushes(client) &&
	    (reply->time != client->pushed_time || reply->history != client->pushed_history))
		push_clock(client, reply->time, reply->history);
	owed->give(client, owed, reply);
	if (reply)
		go_on_if_idle(client);
}

static void on_unheld(void *owner, struct span item)
{
	struct resp_client *client = owner;

	if (!takes_pushes(client))
		return;
	start_push(client, "unheld", 2);
	resp_write_bulk(client->connection, item);
}

static void on_should_restore(void *owner)
{
	if (takes_pushes(owner))
		start_push(owner, "restore", 1);
	go_on_if_idle(owner);
}

/* A connection whose input the node is holding back cannot be heard. */
static void on_silent(void *owner)
{
	struct resp_client *client = owner;

	if (connection_is_waiting(client->connection)) {
		session_hear(client->session);
		return;
	}
	g_clear_pointer(&client->session, session_close);
	connection_abort(client->connection, "its pings stopped");
}

struct session *resp_session(struct resp_client *client)
{
	static const struct session_kind kind = {on_replied, on_ready, on_unheld, on_should_restore,
	                                         on_silent};

	if (!client->session)
		client->session = connection_open_session(client->connection, &kind, client);
	return client->session;
}

bool resp_submit(struct resp_client *client, const struct write_request *request,
                 const struct owed_reply *owed, size_t size)
{
	if (!session_submit(resp_session(client), request, (void *)owed, size)) {
		resp_put_off(client);
		return false;
	}
	client->has_submitted = true;
	if (resp_owes_replies(client))
		connection_owe_replies(client->connection, true);
	return true;
}

struct postponed_output {
	struct owed_reply owed;
	size_t length;
	char bytes[];
};

static void give_output(struct resp_client *client, const struct owed_reply *owed,
                        const struct write_reply *reply)
{
	g_autofree struct postponed_output *output = (struct postponed_output *)owed;

	if (reply)
		connection_write(client->connection, output->bytes, output->length);
}

void resp_postpone_output(struct resp_client *client, size_t backlog)
{
	struct span taken = connection_take_back(client->connection, backlog);

	if (taken.length == 0)
		return;
	struct postponed_output *output = g_malloc(sizeof(*output) + taken.length);

	*output = (struct postponed_output){{give_output}, taken.length};
	memcpy(output->bytes, taken.bytes, taken.length);
	session_submit_tag(client->session, output, taken.length);
}

void resp_reply_failure(struct resp_client *client, const char *code,
                        const struct write_reply *reply)
{
	if (reply->status == WRITE_FORBIDDEN)
		code = "NOPERM";
	else if (reply->status == WRITE_UNAVAILABLE)
		code = "UNAVAILABLE";
	if (reply->status == WRITE_LATE)
		connection_write(client->connection, ":-1\r\n", strlen(":-1\r\n"));
	else
		resp_write_error(client->connection, "%s %.*s", code, (int)reply->error.length,
		                 reply->error.bytes);
}

static void give_plain(struct resp_client *client, const struct owed_reply *owed,
                       const struct write_reply *reply)
{
	if (!reply)
		return;
	if (reply->status != WRITE_DONE)
		resp_reply_failure(client, "ERR", reply);
	else if (owed == &owed_ok)
		resp_reply_ok(client);
	else
		resp_write_header(client->connection, ':',
		                  owed == &owed_sum ? write_reply_sum(reply) : 0);
}

const struct owed_reply owed_ok = {give_plain}, owed_sum = {give_plain}, owed_zero = {give_plain};
