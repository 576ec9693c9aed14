#include "core/clients/meter.h"

#include "core/clients/subscription.h"
#include "core/value/difference.h"

#define BUCKET (60 * SECOND / METER_BUCKETS)
/* The interval is not round, so that the meter does not fall into step with a publisher. */
#define SCAN_INTERVAL INT64_C(48611113)

enum {
	ITEMS_PER_SCAN = 32,
	MOST_SCANS_AT_ONCE = 32,
	COPIES_PER_SCAN = 4, /* of each of those items */
	COPIES_PER_SAMPLE = 32,
};

struct meter *meter_new(const struct node_options *options)
{
	struct meter *meter = g_new(struct meter, 1);

	/* Samples travel with heartbeats, so a simulation without those has nothing to meter. */
	*meter = (struct meter){.random = g_rand_new_with_seed(1),
	                        .items = g_ptr_array_new(),
	                        .scans_at = options->without_heartbeats ? NEVER : 0};
	return meter;
}

void meter_free(struct meter *meter)
{
	g_rand_free(meter->random);
	g_ptr_array_unref(meter->items);
	g_free(meter);
}

void meter_add_copy(const struct subscription *subscription)
{
	struct item *item = subscription->item;
	struct meter *meter = item->node->meter;

	meter->copies += subscription_counts(subscription);
	if (item->audience.count > 1)
		return;
	item->meter_index = meter->items->len;
	g_ptr_array_add(meter->items, item);
}

void meter_remove_copy(const struct subscription *subscription)
{
	struct item *item = subscription->item;
	struct meter *meter = item->node->meter;

	meter->copies -= subscription_counts(subscription);
	if (item->audience.count > 0)
		return;
	((struct item *)meter->items->pdata[meter->items->len - 1])->meter_index =
		item->meter_index;
	g_ptr_array_remove_index_fast(meter->items, item->meter_index);
}

static struct meter_tally *tally_at(struct meter *meter, nanos time)
{
	struct meter_bucket *bucket = &meter->buckets[time / BUCKET % METER_BUCKETS];

	if (bucket->number != time / BUCKET)
		*bucket = (struct meter_bucket){.number = time / BUCKET};
	return &bucket->tally;
}

static void add_to(struct meter_tally *tally, double followed, double lost)
{
	tally->followed += followed;
	tally->lost += lost;
}

/* Whether the copy is outside its tolerance, if the source's value is `error` from the node's. */
static bool is_outside(const struct subscription *subscription, fixed error)
{
	const struct subscriber_kind *kind = subscription->subscriber->kind;
	const struct value *value = &subscription->item->reading.value;

	if (subscription->copy < COPY_NAN)
		return false;
	if (kind->mirrors_node || kind->is_only_demand || subscription->copy == COPY_NAN ||
	    subscription->has_tuple || !value_is_measurable(value))
		return difference_exceeds(
			error, tolerance_radius(&subscription->channel->tolerance, value));
	fixed truth = difference_add(value->amount, error);

	return !interval_contains(subscription->tolerated, (struct interval){truth, truth});
}

/* Whether the copy is wrong by the node's own value. A NaN copy of a NaN value is right. */
static int is_wrong(const struct subscription *subscription,
                    G_GNUC_UNUSED const struct error_sample *sample)
{
	const struct item *item = subscription->item;
	const struct value *value = &item->reading.value;

	if (subscription->copy == COPY_NAN)
		return value_has_numbers(value) ||
		       (subscription->state == SUBSCRIPTION_STALE &&
		        item->reading.sequence == SEQUENCE_NONE && value->kind == VALUE_ABSENT);
	if (subscription->state != SUBSCRIPTION_DUE || subscription->copy != COPY_NUMBER ||
	    subscription->copy_version == item->version)
		return false;
	return !subscription_tolerates_value(subscription);
}

static int is_put_outside(const struct subscription *subscription,
                          const struct error_sample *sample)
{
	return is_outside(subscription, sample->error) - is_outside(subscription, sample->baseline);
}

/* Sums `judge` over the item's copies, or estimates that from `most` of them, evenly spread. */
static double count_copies(const struct item *item, unsigned most,
                           int (*judge)(const struct subscription *, const struct error_sample *),
                           const struct error_sample *sample)
{
	const struct audience *audience = &item->audience;
	unsigned judged = MIN(audience->count, most);
	double stride = audience->count > most ? (double)audience->count / most : 1;
	double start = audience->count > most ? g_rand_double(item->node->meter->random) : 0;
	int sum = 0;

	for (unsigned i = 0; i < judged; i++) {
		unsigned index = MIN((unsigned)((start + i) * stride), audience->count - 1);

		if (subscription_counts(audience->subscriptions[index]))
			sum += judge(audience->subscriptions[index], sample);
	}
	return sum * stride;
}

/* Takes the items in turn, and scales what it finds up to all of them. */
static double count_wrong_copies(const struct node *node, int64_t scans)
{
	struct meter *meter = node->meter;
	guint visits =
		MIN(meter->items->len, (guint)MIN(scans, MOST_SCANS_AT_ONCE) * ITEMS_PER_SCAN);
	double wrong = 0;

	if (visits == 0 || node->stats.load.backlog + node->stats.load.nan_subscriptions == 0)
		return 0;
	for (guint i = 0; i < visits; i++) {
		meter->next_item = (meter->next_item + 1) % meter->items->len;
		wrong += count_copies(meter->items->pdata[meter->next_item], COPIES_PER_SCAN,
		                      is_wrong, NULL);
	}
	return wrong * meter->items->len / visits;
}

/* The node's state has not changed since the first scan fell due, so one scan serves for all. */
void meter_scan(struct node *node)
{
	struct meter *meter = node->meter;

	if (meter->scans_at == 0)
		meter->scans_at = node->now;
	int64_t scans = (node->now - meter->scans_at) / SCAN_INTERVAL + 1;
	double copies = (double)meter->copies, wrong = count_wrong_copies(node, scans);
	nanos duration = scans * SCAN_INTERVAL;

	meter->scans_at += duration;
	add_to(&meter->total, copies * nanos_to_seconds(duration),
	       wrong * nanos_to_seconds(duration));
	meter->most_lost = MAX(meter->most_lost, meter->total.lost);
	for (nanos from = MAX(node->now - MIN(duration, METER_BUCKETS * BUCKET), 0), to;
	     from < node->now; from = to) {
		to = MIN((from / BUCKET + 1) * BUCKET, node->now);
		add_to(tally_at(meter, from), copies * nanos_to_seconds(to - from),
		       wrong * nanos_to_seconds(to - from));
	}
}

void meter_take_error_sample(const struct item *item, const struct error_sample *sample)
{
	struct meter *meter = item->node->meter;
	double lost =
		sample->seconds * count_copies(item, COPIES_PER_SAMPLE, is_put_outside, sample);

	meter->total.lost += lost;
	tally_at(meter, item->node->now)->lost += lost;
}

void meter_read(const struct node *node, struct node_stats *stats)
{
	const struct meter *meter = node->meter;
	struct meter_tally minute = {0};

	for (const struct meter_bucket *bucket = meter->buckets;
	     bucket < meter->buckets + METER_BUCKETS; bucket++)
		if (bucket->number > node->now / BUCKET - METER_BUCKETS)
			add_to(&minute, bucket->tally.followed, bucket->tally.lost);
	stats->load.fidelity_loss =
		minute.followed > 0 ? (float)CLAMP(minute.lost / minute.followed, 0, 1) : 0;
	stats->followed_seconds = meter->total.followed;
	stats->lost_seconds = meter->most_lost;
}
