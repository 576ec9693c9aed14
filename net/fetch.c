#include "net/fetch.h"

#include "net/server.h"

struct fetch {
	struct subscriber subscriber;
	struct server *server;
	struct event *answered; /* NULL unless the fetch had to wait */
	void (*ready)(void *context);
	void *context;
	bool is_known;
	struct reading reading;
	GString *item;
};

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct fetch *fetch = (struct fetch *)subscriber;

	if (fetch->is_known)
		return false;
	fetch->is_known = true;
	fetch->reading = *delivery->reading;
	fetch->item = g_string_new_len(delivery->item.bytes, (gssize)delivery->item.length);
	if (fetch->answered)
		event_active(fetch->answered, EV_TIMEOUT, 0);
	return false;
}

static const struct subscriber_kind fetch_kind = {.deliver = deliver, .hears_of_absence = true};

static void on_answered(evutil_socket_t unused, short what, void *data)
{
	struct fetch *fetch = data;

	(void)unused, (void)what;
	server_update_time(fetch->server);
	fetch->ready(fetch->context);
}

struct fetch *fetch_start(struct server *server, struct span text, void (*ready)(void *context),
                          void *context, GError **error)
{
	struct channel *channel = channel_open(server->node, CHANNEL_ITEM, text, error);

	if (!channel)
		return NULL;
	struct fetch *fetch = g_new(struct fetch, 1);

	*fetch = (struct fetch){.server = server, .ready = ready, .context = context};
	subscriber_init(&fetch->subscriber, server->node, &fetch_kind);
	if (subscriber_has_room(&fetch->subscriber, 1, error))
		subscriber_add(&fetch->subscriber, channel);
	else
		g_clear_pointer(&fetch, fetch_free);
	channel_release(server->node, channel);
	if (fetch && !fetch->is_known)
		fetch->answered = evtimer_new(server->events, on_answered, fetch);
	return fetch;
}

void fetch_free(struct fetch *fetch)
{
	subscriber_clear(&fetch->subscriber);
	g_clear_pointer(&fetch->answered, event_free);
	if (fetch->item)
		g_string_free(fetch->item, TRUE);
	g_free(fetch);
}

/* A repository goes on following an item for a few seconds after its last subscriber leaves. */
void fetch_ahead(struct server *server, struct span text)
{
	struct fetch *fetch = fetch_start(server, text, NULL, NULL, NULL);

	if (fetch)
		fetch_free(fetch);
}

const struct reading *fetch_reading(const struct fetch *fetch)
{
	return fetch->is_known ? &fetch->reading : NULL;
}

struct span fetch_item(const struct fetch *fetch)
{
	return (struct span){fetch->item->str, fetch->item->len};
}
