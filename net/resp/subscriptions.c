#include "net/resp/subscriptions.h"

#include "core/state/node_state.h"
#include "net/resp/commands.h"
#include "net/unknown.h"

/* A command with no more channels than this has all its acknowledgements written in one slice. */
enum { FEW_CHANNELS = 1024 };

static const struct {
	const char *begun;
	const char *ended;
} acknowledgements[] = {
	[CHANNEL_ITEM] = {"subscribe", "unsubscribe"},
	[CHANNEL_PATTERN] = {"psubscribe", "punsubscribe"},
};

struct channel_command;

/* Does a little, and may choose another step as the next, or NULL at the command's end. */
typedef void command_step(struct channel_command *command);

struct channel_command {
	struct job job;
	command_step *step;
	struct node *node;
	struct resp_client *client; /* NULL once it has gone */
	enum channel_kind kind;
	bool holds_input;

	/* The arguments, as the input does not last. Each has its length before it. */
	char *texts;
	size_t size;
	const char *next_text;
	size_t count;
	size_t done; /* arguments, or channels that a walk has ended */

	GPtrArray *opened;
	size_t reserved; /* subscriptions */
	struct channel_walk walk;
	void (*after_reset)(struct resp_client *client); /* NULL for any other command */
};

static void keep_texts(struct channel_command *command, const struct span *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		command->size += sizeof(uint32_t) + texts[i].length;
	char *out = command->texts = g_malloc(command->size);

	for (size_t i = 0; i < count; i++) {
		out = mempcpy(out, &(uint32_t){(uint32_t)texts[i].length}, sizeof(uint32_t));
		out = mempcpy(out, texts[i].bytes, texts[i].length);
	}
	command->next_text = command->texts;
	command->count = count;
}

static struct span present_text(const struct channel_command *command)
{
	uint32_t length;

	memcpy(&length, command->next_text, sizeof(length));
	return (struct span){command->next_text + sizeof(length), length};
}

static void pass_text(struct channel_command *command)
{
	struct span text = present_text(command);

	command->next_text = text.bytes + text.length;
}

/* `channel` may be NULL. */
static void acknowledge(struct resp_client *client, const char *what, const struct span *channel)
{
	struct connection *connection = client->connection;

	resp_write_header(connection, client->speaks_resp3 ? '>' : '*', 3);
	resp_write_text(connection, what);
	if (channel)
		resp_write_bulk(connection, *channel);
	else
		resp_reply_null(client);
	resp_write_header(connection, ':', subscriber_channel_count(&client->subscriber));
}

void resp_tell_revoked(struct subscriber *subscriber, const struct channel *channel,
                       G_GNUC_UNUSED const GError *error)
{
	acknowledge(OWNER_OF(subscriber, struct resp_client, subscriber),
	            acknowledgements[channel_kind(channel)].ended, &channel->text);
}

static void reserve(struct channel_command *command, size_t count)
{
	subscriber_reserve(&command->client->subscriber,
	                   (ptrdiff_t)count - (ptrdiff_t)command->reserved);
	command->reserved = count;
}

static void release_next(struct channel_command *command)
{
	struct allowance *allowance =
		command->client ? command->client->subscriber.allowance : NULL;

	if (command->done < command->opened->len)
		allowance_close(allowance, command->node, command->opened->pdata[command->done++]);
	else
		command->step = NULL;
}

static void push_unknown(struct subscriber *subscriber, const struct channel *channel,
                         const GPtrArray *names)
{
	const struct resp_client *client = OWNER_OF(subscriber, struct resp_client, subscriber);

	for (guint i = 0; i < names->len && client->wants_unknown && client->speaks_resp3; i++) {
		resp_write_header(client->connection, '>', 3);
		resp_write_text(client->connection, "unknown");
		resp_write_bulk(client->connection, channel->text);
		resp_write_text(client->connection, names->pdata[i]);
	}
}

static void add_next(struct channel_command *command)
{
	struct channel *channel = command->opened->pdata[command->done++];

	reserve(command, command->reserved - 1);
	subscriber_add(&command->client->subscriber, channel);
	acknowledge(command->client, acknowledgements[command->kind].begun, &channel->text);
	if (command->client->wants_unknown)
		unknown_notices_add(&command->client->notices, command->client->shared->server,
		                    &command->client->subscriber, channel, push_unknown);
	subscriber_close(&command->client->subscriber, channel);
}

/*
 * Client libraries expect all the acknowledgements before any value, so deliveries wait. But they
 * may not wait from one turn to the next for a client that must get every repeat.
 */
static void add_several(struct channel_command *command)
{
	struct resp_client *client = command->client;
	struct work *work = &command->node->work;

	subscriber_suspend(&client->subscriber, true);
	do
		add_next(command);
	while (command->done < command->count &&
	       (command->count <= FEW_CHANNELS || work_remains(work)));
	if (command->done == command->count)
		command->step = NULL;
	if (command->step && !client->takes_repeats)
		return;
	subscriber_suspend(&client->subscriber, false);
	if (client->takes_repeats)
		subscriber_resume(&client->subscriber);
	else
		connection_catch_up(client->connection);
}

/* The client subscribes to all the channels, or to none if any is refused. */
static void open_next(struct channel_command *command)
{
	GError *error = NULL;
	struct channel *channel = subscriber_open(&command->client->subscriber, command->kind,
	                                          present_text(command), &error);

	if (!channel) {
		reserve(command, 0);
		resp_reply_error(command->client, resp_code_of(error), error);
		command->step = release_next;
		return;
	}
	command->client->takes_repeats |= channel->takes_repeats;
	g_ptr_array_add(command->opened, channel);
	pass_text(command);
	if (command->opened->len == command->count)
		command->step = add_several;
}

static void end_next_named(struct channel_command *command)
{
	struct span text = present_text(command);
	struct channel *channel = channel_find(command->node, command->kind, text);

	if (channel && !subscriber_remove_some(&command->client->subscriber, channel))
		return;
	acknowledge(command->client, acknowledgements[command->kind].ended, &text);
	pass_text(command);
	if (++command->done == command->count)
		command->step = NULL;
}

/* Returns true once the channel has ended. */
static bool end_channel(struct channel_command *command, struct channel *channel)
{
	bool has_ended = subscriber_remove_some(&command->client->subscriber, channel_ref(channel));

	if (has_ended && !command->after_reset)
		acknowledge(command->client, acknowledgements[command->kind].ended, &channel->text);
	command->done += has_ended;
	channel_unref(command->node, channel);
	return has_ended;
}

static void end_next_of_all(struct channel_command *command)
{
	struct resp_client *client = command->client;
	struct channel *channel;

	if (channel_walk_look(&command->walk, &client->subscriber, &channel)) {
		bool stays =
			channel && !command->after_reset && channel_kind(channel) != command->kind;

		if (stays || (channel && end_channel(command, channel)))
			channel_walk_advance(&command->walk);
		return;
	}
	command->step = NULL;
	if (command->after_reset)
		command->after_reset(client);
	else if (command->done == 0)
		acknowledge(client, acknowledgements[command->kind].ended, NULL);
}

static void leave_client(struct channel_command *command)
{
	reserve(command, 0);
	connection_refund(command->client->connection, command->size);
	command->client->command = NULL;
	command->client = NULL;
}

static bool run_some(struct job *job)
{
	struct channel_command *command = OWNER_OF(job, struct channel_command, job);
	struct work *work = &command->node->work;

	for (; command->step; work_charge(work, WORK_STEP / 2)) {
		if (!work_remains(work))
			return false;
		command->step(command);
	}
	if (command->client && command->holds_input)
		resp_client_go_on(command->client);
	if (command->client)
		leave_client(command);
	g_ptr_array_unref(command->opened);
	g_free(command->texts);
	g_free(command);
	return true;
}

static struct channel_command *command_new(struct resp_client *client, enum channel_kind kind,
                                           const struct span *texts, size_t count)
{
	struct channel_command *command = g_new(struct channel_command, 1);

	*command = (struct channel_command){.node = client->shared->server->node,
	                                    .client = client,
	                                    .kind = kind,
	                                    .opened = g_ptr_array_new()};
	keep_texts(command, texts, count);
	return command;
}

static void start(struct channel_command *command, command_step *step)
{
	struct resp_client *client = command->client;

	command->step = step;
	client->command = command;
	connection_charge(client->connection, command->size);
	job_start(&command->node->work, &command->job, run_some);
	if (!client->command)
		return;
	command->holds_input = true;
	connection_pause_input(client->connection);
}

void channel_command_abandon(struct channel_command *command)
{
	leave_client(command);
	channel_walk_clear(&command->walk);
	command->step = release_next;
}

static void subscribe(struct resp_client *client, enum channel_kind kind, const struct span *texts,
                      size_t count)
{
	GError *error = NULL;

	if (!subscriber_has_room(&client->subscriber, count, &error)) {
		resp_reply_error(client, "ERR", error);
		return;
	}
	struct channel_command *command = command_new(client, kind, texts, count);

	reserve(command, count);
	start(command, open_next);
}

static void unsubscribe(struct resp_client *client, enum channel_kind kind,
                        const struct span *texts, size_t count)
{
	start(command_new(client, kind, texts, count),
	      count > 0 ? end_next_named : end_next_of_all);
}

void resp_end_subscriptions(struct resp_client *client, void (*done)(struct resp_client *client))
{
	struct channel_command *command = command_new(client, CHANNEL_ITEM, NULL, 0);

	command->after_reset = done;
	start(command, end_next_of_all);
}

void resp_subscribe(struct resp_client *client, const struct span *arguments, size_t count)
{
	subscribe(client, CHANNEL_ITEM, arguments, count);
}

void resp_psubscribe(struct resp_client *client, const struct span *arguments, size_t count)
{
	subscribe(client, CHANNEL_PATTERN, arguments, count);
}

void resp_unsubscribe(struct resp_client *client, const struct span *arguments, size_t count)
{
	unsubscribe(client, CHANNEL_ITEM, arguments, count);
}

void resp_punsubscribe(struct resp_client *client, const struct span *arguments, size_t count)
{
	unsubscribe(client, CHANNEL_PATTERN, arguments, count);
}
