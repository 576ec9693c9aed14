#include "net/fetch.h"

#include "common/text.h"
#include "core/value/tuple.h"
#include "net/server.h"
#include "publishing/wait.h"
#include "source/derived.h"

struct fetch {
	struct subscriber subscriber;
	struct server *server;
	struct channel *channel; /* until it is subscribed to */
	struct wait wait;
	struct event *answered; /* NULL unless the fetch had to wait */
	void (*ready)(void *context);
	void *context;
	bool is_known;
	struct reading reading;
	struct span item; /* its own copy */
};

static void note_known(struct fetch *fetch, struct span item)
{
	fetch->is_known = true;
	value_keep(&fetch->reading.value);
	fetch->item = (struct span){text_copy(item), item.length};
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct fetch *fetch = (struct fetch *)subscriber;

	if (fetch->is_known)
		return false;
	fetch->reading = *delivery->reading;
	note_known(fetch, delivery->item);
	if (fetch->answered)
		event_active(fetch->answered, EV_TIMEOUT, 0);
	return false;
}

static const struct subscriber_kind fetch_kind = {.deliver = deliver, .hears_of_absence = true};

static void on_answered(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct fetch *fetch = data;

	server_update_time(fetch->server);
	fetch->ready(fetch->context);
}

static void subscribe(struct wait *wait)
{
	struct fetch *fetch = OWNER_OF(wait, struct fetch, wait);

	subscriber_add(&fetch->subscriber, fetch->channel);
	subscriber_close(&fetch->subscriber, g_steal_pointer(&fetch->channel));
}

static bool start_waiting(struct fetch *fetch, struct allowance *allowance, struct span text,
                          GError **error)
{
	struct server *server = fetch->server;

	fetch->channel = allowance_open_to_read(allowance, server->node, text, error);
	if (!fetch->channel)
		return false;
	subscriber_init(&fetch->subscriber, server->node, &fetch_kind);
	subscriber_set_allowance(&fetch->subscriber, allowance);
	/* A result that is read after a publish must show that publish. */
	if (server->source && derived_is_outdated(server->source, fetch->channel->item))
		wait_start(server->publishing, &fetch->wait, subscribe);
	else
		subscribe(&fetch->wait);
	if (!fetch->is_known)
		fetch->answered = evtimer_new(server->events, on_answered, fetch);
	return true;
}

struct fetch *fetch_start(struct server *server, struct allowance *allowance, struct span text,
                          void (*ready)(void *context), void *context, GError **error)
{
	struct fetch *fetch = g_new(struct fetch, 1);
	struct span item;

	*fetch = (struct fetch){.server = server, .ready = ready, .context = context};
	if (allowance_peek(allowance, server->node, text, &item, &fetch->reading))
		note_known(fetch, item);
	else if (!start_waiting(fetch, allowance, text, error))
		g_clear_pointer(&fetch, g_free);
	return fetch;
}

void fetch_free(struct fetch *fetch)
{
	if (fetch->channel) {
		wait_cancel(fetch->server->publishing, &fetch->wait);
		subscriber_close(&fetch->subscriber, fetch->channel);
	}
	if (fetch->subscriber.kind)
		subscriber_clear(&fetch->subscriber);
	subscriber_set_allowance(&fetch->subscriber, NULL);
	g_clear_pointer(&fetch->answered, event_free);
	if (fetch->is_known)
		value_clear(&fetch->reading.value);
	g_free((char *)fetch->item.bytes);
	g_free(fetch);
}

/* A repository goes on following an item for a few seconds after its last subscriber leaves. */
void fetch_ahead(struct server *server, struct allowance *allowance, struct span text)
{
	struct fetch *fetch = fetch_start(server, allowance, text, NULL, NULL, NULL);

	if (fetch)
		fetch_free(fetch);
}

const struct reading *fetch_reading(const struct fetch *fetch)
{
	return fetch->is_known ? &fetch->reading : NULL;
}

struct span fetch_item(const struct fetch *fetch)
{
	return fetch->item;
}
