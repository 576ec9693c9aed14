#include "tests/overlay/coverage.h"

struct counter {
	struct coverage *coverage;
	GHashTable *requests; /* "DEPENDENT PROVIDER ITEM" -> the latest number */
};

static uint64_t sequence_at(const struct site *site, struct span name)
{
	struct reading reading;

	site_reading(site, name, &reading);
	return reading.sequence;
}

static char *feed_key(const struct site *dependent, const struct site *provider, struct span item)
{
	return g_strdup_printf("%s %s %.*s", dependent->address, provider->address,
	                       (int)item.length, item.bytes);
}

static void note_sent(struct overlay *overlay, const struct journey *journey)
{
	struct counter *counter = overlay->context;
	const struct message *message = journey->message;

	if (message->kind == MESSAGE_WANT)
		g_hash_table_insert(counter->requests,
		                    feed_key(journey->from, journey->to, message->want.item),
		                    GSIZE_TO_POINTER(message->want.request));
	counter->coverage->links_mended += message->kind == MESSAGE_WELCOME_BACK;
	counter->coverage->dismissals += message->kind == MESSAGE_DISMISS;
	counter->coverage->resync += message->kind == MESSAGE_RESYNC;
	counter->coverage->silence_doubted +=
		message->kind == MESSAGE_VOUCH && message->update.lag > SECOND;
	counter->coverage->larger_tag_kept +=
		message->kind == MESSAGE_UPDATE && overlay->options.node.queue != QUEUE_FIFO &&
		message->update.reading.sequence < sequence_at(journey->from, message->update.item);
}

static void note_arrived(struct overlay *overlay, const struct journey *journey)
{
	struct counter *counter = overlay->context;
	const struct message *message = journey->message;

	if (message->kind != MESSAGE_UPDATE)
		return;
	g_autofree char *key = feed_key(journey->to, journey->from, message->update.item);

	counter->coverage->outdated_answer +=
		message->update.request <
		GPOINTER_TO_SIZE(g_hash_table_lookup(counter->requests, key));
	counter->coverage->older_from_new_provider +=
		message->update.reading.sequence < sequence_at(journey->to, message->update.item);
}

void coverage_start(struct overlay *overlay, struct coverage *coverage)
{
	struct counter counter = {coverage,
	                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

	overlay->context = g_memdup2(&counter, sizeof(counter));
	overlay->sent = note_sent;
	overlay->arrived = note_arrived;
}

void coverage_stop(struct overlay *overlay)
{
	g_autofree struct counter *counter = g_steal_pointer(&overlay->context);

	overlay->sent = overlay->arrived = NULL;
	for (guint i = 0; i < overlay->repositories->len; i++) {
		const struct site *site = overlay->repositories->pdata[i];
		struct node_stats stats = node_stats(site->node);

		counter->coverage->replaced_while_waiting += stats.replaced;
		counter->coverage->moves += stats.moves;
		counter->coverage->repairs += stats.repairs;
	}
	g_hash_table_unref(counter->requests);
}
