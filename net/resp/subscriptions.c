/* The commands that begin and end subscriptions. */
#include "net/resp/commands.h"

static const struct {
	const char *begun;
	const char *ended;
} acknowledgements[] = {
	[CHANNEL_ITEM] = {"subscribe", "unsubscribe"},
	[CHANNEL_PATTERN] = {"psubscribe", "punsubscribe"},
};

/* `channel` may be NULL. */
static void acknowledge(struct resp_client *client, const char *what, const struct span *channel,
                        size_t remaining)
{
	struct connection *connection = client->connection;

	resp_write_header(connection, client->speaks_resp3 ? '>' : '*', 3);
	resp_write_text(connection, what);
	if (channel)
		resp_write_bulk(connection, *channel);
	else
		resp_reply_null(client);
	resp_write_header(connection, ':', remaining);
}

/* Client libraries expect all the acknowledgements before any value, so deliveries are paused. */
static void add_channels(struct resp_client *client, enum channel_kind kind,
                         struct channel *const *channels, size_t count)
{
	struct subscriber *subscriber = &client->subscriber;

	subscriber_pause(subscriber);
	for (size_t i = 0; i < count; i++) {
		subscriber_add(subscriber, channels[i]);
		acknowledge(client, acknowledgements[kind].begun, &channels[i]->text,
		            subscriber_channel_count(subscriber));
	}
	if (connection_has_room(client->connection))
		subscriber_resume(subscriber);
}

/* Subscribes to all the channels, or to none if any is refused. */
static void subscribe(struct resp_client *client, enum channel_kind kind, const struct span *texts,
                      size_t count)
{
	struct node *node = client->shared->server->node;
	struct channel **channels = g_new(struct channel *, count);
	GError *error = NULL;
	size_t opened = 0;

	if (subscriber_has_room(&client->subscriber, count, &error))
		while (opened < count &&
		       (channels[opened] = channel_open(node, kind, texts[opened], &error)))
			opened++;
	if (opened == count)
		add_channels(client, kind, channels, count);
	else
		resp_reply_error(client, "ERR", error);
	for (size_t i = 0; i < opened; i++)
		channel_release(node, channels[i]);
	g_free(channels);
}

static void unsubscribe_all(struct resp_client *client, enum channel_kind kind)
{
	struct subscriber *subscriber = &client->subscriber;
	g_autoptr(GPtrArray) channels = g_ptr_array_new();
	struct channel_walk walk = {0};
	const char *ended = acknowledgements[kind].ended;

	for (struct channel *channel; channel_walk_look(&walk, subscriber, &channel);) {
		if (channel && channel_kind(channel) == kind)
			g_ptr_array_add(channels, channel);
		if (channel)
			channel_walk_advance(&walk);
	}
	if (channels->len == 0)
		acknowledge(client, ended, NULL, subscriber_channel_count(subscriber));
	for (guint i = 0; i < channels->len; i++) {
		struct channel *channel = channels->pdata[i];

		/* Acknowledge first, as removing the subscription may free the channel. */
		acknowledge(client, ended, &channel->text,
		            subscriber_channel_count(subscriber) - 1);
		subscriber_remove(subscriber, channel);
	}
}

static void unsubscribe(struct resp_client *client, enum channel_kind kind,
                        const struct span *texts, size_t count)
{
	if (count == 0)
		unsubscribe_all(client, kind);
	for (size_t i = 0; i < count; i++) {
		struct channel *channel =
			channel_find(client->shared->server->node, kind, texts[i]);

		if (channel)
			subscriber_remove(&client->subscriber, channel);
		acknowledge(client, acknowledgements[kind].ended, &texts[i],
		            subscriber_channel_count(&client->subscriber));
	}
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
