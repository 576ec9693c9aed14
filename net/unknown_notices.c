/* Tells a subscriber of the unknown names in its expressions, a few searches at a time. */
#include "core/clients/subscription.h"
#include "net/server.h"
#include "net/unknown.h"

enum { SEARCHES_AT_ONCE = 64 };

/* After a search that found a source away. */
#define RETRY_DELAY SECOND

struct notice {
	struct channel *channel;       /* held */
	struct unknown_search *search; /* NULL until it runs */
};

struct unknown_notices {
	struct server *server;
	struct subscriber *subscriber;
	unknown_teller *tell;
	GHashTable *channels; /* of the notices in the three queues; none has two */
	GQueue waiting;
	GQueue running;
	GQueue to_retry;
	struct event *step;
	struct event *retry;
};

static void notice_free(void *data, void *node)
{
	struct notice *notice = data;

	g_clear_pointer(&notice->search, unknown_search_free);
	channel_unref(node, notice->channel);
	g_free(notice);
}

/* A timer, unlike an event that is made active, lets the loop end its turn first. */
static void step_soon(void *context)
{
	const struct unknown_notices *notices = context;

	evtimer_add(notices->step, &(struct timeval){0});
}

static void conclude(struct unknown_notices *notices, struct notice *notice)
{
	const GPtrArray *names = notice->search ? unknown_search_names(notice->search) : NULL;
	bool is_wanted = names && subscriber_entry(notices->subscriber, notice->channel);

	if (is_wanted && names->len == 0 && unknown_search_is_partial(notice->search)) {
		const struct timeval delay = timeval_from_nanos(RETRY_DELAY);

		g_clear_pointer(&notice->search, unknown_search_free);
		g_queue_push_tail(&notices->to_retry, notice);
		evtimer_add(notices->retry, &delay);
		return;
	}
	if (is_wanted && names->len > 0)
		notices->tell(notices->subscriber, notice->channel, names);
	g_hash_table_remove(notices->channels, notice->channel);
	notice_free(notice, notices->server->node);
}

static void start_next(struct unknown_notices *notices)
{
	struct notice *notice = g_queue_pop_head(&notices->waiting);

	work_charge(&notices->server->node->work, WORK_STEP);
	if (subscriber_entry(notices->subscriber, notice->channel))
		notice->search = unknown_search_start(notices->server, notice->channel->text,
		                                      step_soon, notices);
	if (notice->search && !unknown_search_names(notice->search))
		g_queue_push_tail(&notices->running, notice);
	else
		conclude(notices, notice);
}

static bool can_start(const struct unknown_notices *notices)
{
	return notices->waiting.length > 0 && notices->running.length < SEARCHES_AT_ONCE;
}

static void on_step(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
	struct unknown_notices *notices = context;

	server_update_time(notices->server);
	for (guint left = notices->running.length; left > 0; left--) {
		struct notice *notice = g_queue_pop_head(&notices->running);

		if (unknown_search_names(notice->search))
			conclude(notices, notice);
		else
			g_queue_push_tail(&notices->running, notice);
	}
	while (can_start(notices) && work_remains(&notices->server->node->work))
		start_next(notices);
	if (can_start(notices))
		step_soon(notices);
}

static void on_retry(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
	struct unknown_notices *notices = context;

	for (GList *entry; (entry = g_queue_pop_head_link(&notices->to_retry));)
		g_queue_push_tail_link(&notices->waiting, entry);
	step_soon(notices);
}

static struct unknown_notices *notices_new(struct server *server, struct subscriber *subscriber,
                                           unknown_teller *tell)
{
	struct unknown_notices *notices = g_new(struct unknown_notices, 1);

	*notices =
		(struct unknown_notices){server,
	                                 subscriber,
	                                 tell,
	                                 .channels = g_hash_table_new(NULL, NULL),
	                                 .step = evtimer_new(server->events, on_step, notices),
	                                 .retry = evtimer_new(server->events, on_retry, notices)};
	return notices;
}

void unknown_notices_add(struct unknown_notices **notices, struct server *server,
                         struct subscriber *subscriber, struct channel *channel,
                         unknown_teller *tell)
{
	if (channel->watch || !name_is_expression(channel->text))
		return;
	if (!*notices)
		*notices = notices_new(server, subscriber, tell);
	if (!g_hash_table_add((*notices)->channels, channel))
		return;
	struct notice *notice = g_new(struct notice, 1);

	*notice = (struct notice){.channel = channel_ref(channel)};
	g_queue_push_tail(&(*notices)->waiting, notice);
	step_soon(*notices);
}

static void clear_queue(GQueue *queue, struct node *node)
{
	g_queue_foreach(queue, notice_free, node);
	g_queue_clear(queue);
}

void unknown_notices_free(struct unknown_notices *notices)
{
	if (!notices)
		return;
	clear_queue(&notices->waiting, notices->server->node);
	clear_queue(&notices->running, notices->server->node);
	clear_queue(&notices->to_retry, notices->server->node);
	g_hash_table_unref(notices->channels);
	event_free(notices->step);
	event_free(notices->retry);
	g_free(notices);
}

char *unknown_notice_json(const struct channel *channel, const GPtrArray *names)
{
	g_autoptr(json_object) notice = json_object_new_object();

	json_object_object_add(notice, "channel", json_string_of(channel->text));
	json_object_object_add(notice, "unknown", unknown_names_json(names));
	return g_strdup(json_object_to_json_string_ext(notice, JSON_C_TO_STRING_NOSLASHESCAPE));
}
