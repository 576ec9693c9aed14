#include "repository/news.h"

#include "core/clients/audience.h"
#include "core/forwarding/feed.h"
#include "core/protocol/update_codec.h"
#include "core/spread.h"
#include "core/value/difference.h"
#include "repository/need.h"

/* A run of updates stops after so many deliveries, so that the host can end the turn. */
enum { DELIVERIES_IN_A_RUN = 4096 };

static inline void follow_value(struct copy *copy, enum value_kind before)
{
	if (copy_is_deleted(&copy->item))
		item_tidy_later(&copy->item);
	if (copy->tightest_percent != UNBOUNDED)
		need_follow_value(copy, before);
}

static void receive_from_current(struct copy *copy, const struct reading *reading,
                                 const struct update *news)
{
	enum value_kind before = copy->item.reading.value.kind;

	if (copy_follow_supply(copy, reading, news))
		follow_value(copy, before);
}

/*
 * No provider sends samples while a copy has no supply, or its link is broken. So the error that
 * the repair reveals stands for the gap, or for as much of it as came before NaN. An error that
 * grows like a random walk has lasted for about two thirds of that time.
 */
static void sample_gap(struct item *item, const struct reading *repair)
{
	nanos gap = MIN(item->node->now - item->unbounded_since, item->node->stale_after);
	struct error_sample sample = {
		.error = difference_of(&repair->value, &item->reading.value),
		.seconds = (float)nanos_to_seconds(gap / 3 * 2),
	};

	if (item->reading.value.kind != VALUE_ABSENT && gap > 0)
		item_spread_error_sample(item, &sample);
}

static void receive_from_next(struct copy *copy, const struct reading *reading,
                              const struct update *news)
{
	if (reading) {
		copy_forget_early(copy);
		copy->early = g_memdup2(reading, sizeof(*reading));
		value_keep(&copy->early->value);
	}
	if (!copy->next->is_confirmed)
		return;
	if (!copy->current && copy->early)
		sample_gap(&copy->item, copy->early);
	copy_complete_move(copy);
	g_autofree struct reading *latest = g_steal_pointer(&copy->early);

	receive_from_current(copy, latest, news);
	if (latest)
		value_clear(&latest->value);
}

G_GNUC_NO_INLINE static void receive_any(struct supply *supply, const struct message *message)
{
	const struct update *news = &message->update;
	const struct reading *reading = message->kind == MESSAGE_UPDATE ? &news->reading : NULL;
	struct copy *copy = supply->copy;

	if (!supply_take(supply, message))
		return;
	if (supply->provider->is_catching_up && supply == copy->current && reading)
		sample_gap(&copy->item, reading);
	if (supply == copy->next)
		receive_from_next(copy, reading, news);
	else
		receive_from_current(copy, reading, news);
}

static bool provider_is_steady(const struct provider *provider)
{
	return !provider->is_doubted && !provider->is_catching_up &&
	       !provider->repository->membership.policy.tagger;
}

/* Whether the message is a newer value on the same terms as the last, as nearly all are. */
static inline bool is_steady(const struct supply *supply, const struct message *message)
{
	const struct update *news = &message->update;
	const struct item *item = &supply->copy->item;

	return message->kind == MESSAGE_UPDATE && supply == supply->copy->current &&
	       supply->is_confirmed && news->request == supply->request &&
	       news->bound == supply->bound && news->bound == item->bound &&
	       news->reading.sequence > item->reading.sequence && !news->tag &&
	       !item->withholds_doubt && item->bound != UNBOUNDED;
}

static inline void receive_steadily(struct supply *supply, const struct update *news)
{
	const struct reading *reading = &news->reading;
	struct copy *copy = supply->copy;
	struct item *item = &copy->item;
	enum value_kind before = item->reading.value.kind;

	supply->sequence = reading->sequence;
	item_set_reading(item, &reading->value, reading->sequence, reading->time);
	item->lag = MIN(news->lag, item->node->now);
	item_spread_update(item);
	item->lag = 0;
	follow_value(copy, before);
}

void news_receive(struct supply *supply, const struct message *message)
{
	copy_keep_fresh(supply->copy);
	if (provider_is_steady(supply->provider) && is_steady(supply, message))
		receive_steadily(supply, &message->update);
	else
		receive_any(supply, message);
}

static inline struct supply *supply_for(const struct provider *provider, const struct message *news)
{
	const GPtrArray *slots = provider->slots;

	return news->update.slot < slots->len ? slots->pdata[news->update.slot] : NULL;
}

/* Each loop follows the pointers in the memory that the loop before it has prefetched. */
G_ALWAYS_INLINE static inline void prefetch_copies(const struct provider *provider,
                                                   const struct message *news, size_t count)
{
	const struct supply *supplies[NEWS_RUN_LENGTH];
	size_t found = 0;

	for (; found < MIN(count, NEWS_RUN_LENGTH) &&
	       (supplies[found] = supply_for(provider, &news[found]));
	     found++)
		prefetch_bytes(supplies[found], sizeof(struct supply));
	for (size_t i = 0; i < found; i++)
		prefetch_bytes(supplies[i]->copy, offsetof(struct copy, next));
	for (size_t i = 0; i < found; i++) {
		const struct item *item = &supplies[i]->copy->item;

		if (item->feeds)
			feed_prefetch(item->feeds);
		if (item->audience.count > 0)
			audience_prefetch(&item->audience);
	}
}

size_t news_receive_steady(const struct provider *provider, const struct message *news,
                           size_t count, const bool *is_throttled)
{
	const struct load *load = &provider->repository->node->stats.load;
	uint64_t enough = load->deliveries + DELIVERIES_IN_A_RUN;
	size_t taken = 0;

	if (!provider_is_steady(provider) || provider->repository->refresh.is_walking)
		return 0;
	prefetch_copies(provider, news, count);
	for (; taken < count && !*is_throttled && load->deliveries < enough; taken++) {
		struct supply *supply = supply_for(provider, &news[taken]);

		if (!supply || !is_steady(supply, &news[taken]))
			break;
		receive_steadily(supply, &news[taken].update);
	}
	return taken;
}

void news_take_error_sample(const struct supply *supply, const struct error_sample *sample)
{
	struct item *item = &supply->copy->item;
	/* The copies of a link that is so far behind are NaN, and are counted as that. */
	bool is_stale = item->node->now - supply->provider->vouched_at > item->node->stale_after;

	if (supply == supply->copy->current && !is_stale && !supply->provider->is_catching_up)
		item_spread_error_sample(item, sample);
}
