#include "core/forwarding/sampler.h"

#include "core/clients/meter.h"

#include <math.h>

/* The counts are for one round, from one heartbeat to the next. */
enum {
	/* More are picked than sent, as it shows only later which of them matter. */
	MOST_PICKS = 64,
	MOST_SAMPLES = 16,
	FEWEST_SAMPLES = 3,
	/* A sample takes about 6 bytes, so samples add about 3% to a busy link. */
	BYTES_PER_SAMPLE = 240,
	WEIGHT_BITS = 5,
};

#define SHORT_TRIP MILLISECOND

/* What the publisher and the client add to a path, as `nearcast run` shows on loopback. */
static const double hops_at_the_ends = 1.5;
static const double heaviest_weight = 1e9;

struct pick {
	struct error_sample sample;
	double seconds; /* of the period that it was picked from */
	double rank;
	/* For an update on its way: the sampled instant, and the values before and after. */
	nanos instant;
	fixed replaced;
	fixed sent;
	unsigned part; /* of a tuple, those values are of the part that the update moves most */
};

static struct pick *pick_at(const struct sampler *sampler, guint index)
{
	return &g_array_index(sampler->picks, struct pick, index);
}

static double draw(const struct dependent *dependent)
{
	return g_rand_double(dependent->link->node->meter->random);
}

void sampler_init(struct dependent *dependent)
{
	dependent->sampler = (struct sampler){
		.picks = g_array_new(FALSE, FALSE, sizeof(struct pick)),
		.threshold = INFINITY,
		.skip = dependent->link->node->options.without_heartbeats ? INFINITY : 0,
	};
}

void sampler_clear(struct dependent *dependent)
{
	g_array_unref(dependent->sampler.picks);
}

/*
 * The hops from the publisher and to the client cannot be timed. Beside a very short link they are
 * most of the journey, as each takes about as long as a process needs to wake. So the source allows
 * for them, once for the whole path.
 */
static nanos time_at_ends(const struct link *link, nanos hop)
{
	bool is_short = gauge_round_trip(&link->trunk->congestion.gauge) < SHORT_TRIP;

	if (!is_short || link->membership->identity != MEMBER_SOURCE)
		return 0;
	return (nanos)(hops_at_the_ends * (double)MIN(hop, SHORT_TRIP));
}

/* After --stale-after copies are NaN, which the dependent meters itself, so that is the cap. */
void sampler_renew_transit(struct dependent *dependent)
{
	const struct link *link = dependent->link;
	const struct gauge *gauge = &link->trunk->congestion.gauge;
	/* A mark that follows an update has already waited for its send cost. */
	nanos hop = gauge_transit(gauge) +
	            MAX(link->node->options.send_cost - gauge->answered.queueing, 0);
	nanos transit = hop + time_at_ends(link, hop) + dependent->sampler.spooling;

	dependent->sampler.transit = MIN(transit, link->stale_after);
	dependent->sampler.transit_seconds = nanos_to_seconds(dependent->sampler.transit);
}

void sampler_note_spooling(struct dependent *dependent, nanos waited)
{
	dependent->sampler.spooling = waited;
	sampler_renew_transit(dependent);
}

/* The chance that a period of so many seconds draws a rank below the threshold. */
static double chance_of(double seconds, double threshold)
{
	return -expm1(-seconds * threshold);
}

/* Returns the rank of the pick that was dropped. */
static double drop_highest_rank(struct sampler *sampler)
{
	guint highest = 0;

	for (guint i = 1; i < sampler->picks->len; i++)
		if (pick_at(sampler, i)->rank > pick_at(sampler, highest)->rank)
			highest = i;
	double rank = pick_at(sampler, highest)->rank;

	g_array_remove_index_fast(sampler->picks, highest);
	return rank;
}

/* Ranks are exponential, so the time until the next one below the threshold is drawn at once. */
static void draw_skip(struct dependent *dependent)
{
	dependent->sampler.skip = -log1p(-draw(dependent)) / dependent->sampler.threshold;
}

static void keep(struct dependent *dependent, struct pick *pick)
{
	struct sampler *sampler = &dependent->sampler;

	pick->rank = -log1p(-draw(dependent) * chance_of(pick->seconds, sampler->threshold)) /
	             pick->seconds;
	g_array_append_val(sampler->picks, *pick);
	if (sampler->picks->len > MOST_PICKS)
		sampler->threshold = drop_highest_rank(sampler);
	draw_skip(dependent);
}

static void offer(struct dependent *dependent, struct pick *pick)
{
	dependent->sampler.skip -= pick->seconds;
	if (dependent->sampler.skip < 0)
		keep(dependent, pick);
}

static void offer_error(const struct feed *feed, fixed error, fixed baseline, double seconds)
{
	offer(feed->dependent, &(struct pick){.sample = {feed->slot, error, .baseline = baseline},
	                                      .seconds = seconds});
}

static fixed error_of(const struct feed *feed)
{
	return difference_of(&feed->item->reading.value, &feed->told.value);
}

/* An error within the radius that the dependent asked for puts no copy outside its tolerance. */
static bool matters(const struct feed *feed, fixed error, fixed baseline)
{
	return error != baseline && (difference_exceeds(error, feed->asked.radius) ||
	                             difference_exceeds(baseline, feed->asked.radius));
}

/*
 * An update on its way costs the loss with the value that it replaces, less the loss with its own.
 * These differences add up correctly when several updates of one item are on their way at once.
 */
void sampler_pick_update(struct feed *feed)
{
	struct dependent *dependent = feed->dependent;
	double transit = dependent->sampler.transit_seconds;
	const struct value *value = &feed->item->reading.value;
	unsigned part = tuple_furthest_part(value, &feed->told.value);
	struct pick pick = {
		.sample = {feed->slot, .error = error_of(feed)},
		.seconds = transit,
		.instant = feed->item->node->now + nanos_from_seconds(transit * draw(dependent)),
		.replaced = difference_term(value_part(&feed->told.value, part)),
		.sent = difference_term(value_part(value, part)),
		.part = part,
	};

	feed->sampled.until = MAX(feed->sampled.until, pick.instant);
	keep(dependent, &pick);
}

void sampler_revise(const struct feed *feed)
{
	const struct sampler *sampler = &feed->dependent->sampler;

	for (guint i = 0; i < sampler->picks->len; i++) {
		struct pick *pick = pick_at(sampler, i);

		if (pick->sample.slot != feed->slot || pick->instant <= feed->item->node->now)
			continue;
		fixed truth = difference_term(value_part(&feed->item->reading.value, pick->part));

		pick->sample.error = difference_between(truth, pick->replaced);
		pick->sample.baseline = difference_between(truth, pick->sent);
	}
}

/* When the feed's wait will turn the dependent's copies to NaN. */
static nanos stale_at(const struct feed *feed)
{
	return feed->wait.since - feed->wait.lag + feed->dependent->link->stale_after;
}

void sampler_end_wait(struct feed *feed)
{
	nanos end = MIN(feed->item->node->now, stale_at(feed));

	if (matters(feed, feed->sampled.error, 0) && end > feed->sampled.since)
		offer_error(feed, feed->sampled.error, 0,
		            nanos_to_seconds(end - feed->sampled.since));
	feed->sampled.error = 0;
}

void sampler_note_wait(struct feed *feed)
{
	if (!feed_has_copy(feed))
		return;
	sampler_end_wait(feed);
	feed->sampled.error = error_of(feed);
	feed->sampled.since = feed->item->node->now;
}

/* If several updates are on their way, the oldest value stands in for those between. */
static fixed error_at_dependent(const struct feed *feed)
{
	if (feed->item->node->now >= feed->wait.sent_at + feed->dependent->sampler.transit ||
	    !feed->sampled.former_until || feed->told.value.kind == VALUE_TUPLE)
		return error_of(feed);
	return difference_between(difference_term(&feed->item->reading.value),
	                          feed->sampled.former);
}

void sampler_pass_on(struct feed *feed, const struct error_sample *sample)
{
	bool is_stale = feed->wait.heap == &feed->dependent->queue &&
	                feed->item->node->now > stale_at(feed);
	fixed own = error_at_dependent(feed);
	fixed error = difference_add(sample->error, own);
	fixed baseline = difference_add(sample->baseline, own);

	if (feed_has_copy(feed) && !is_stale && matters(feed, error, baseline))
		offer_error(feed, error, baseline, sample->seconds);
}

/* The time that a pick stands for, when all with ranks below the threshold are kept. */
static double weight_of(const struct pick *pick, double threshold)
{
	return MIN(pick->seconds / chance_of(pick->seconds, threshold), heaviest_weight);
}

/* Rounded weights often repeat, and the codec sends no bytes for a field that repeats. */
static float round_weight(double weight)
{
	int exponent;
	double fraction = frexp(weight, &exponent);

	return (float)ldexp(round(ldexp(fraction, WEIGHT_BITS)), exponent - WEIGHT_BITS);
}

/*
 * Keeps only the picks that are worth sending. Those whose instants have not yet come go to
 * `later`, and their count is returned.
 */
static guint sort_out(struct dependent *dependent, struct pick later[static MOST_PICKS])
{
	struct sampler *sampler = &dependent->sampler;
	guint kept = 0, postponed = 0;

	for (guint i = 0; i < sampler->picks->len; i++) {
		const struct pick *pick = pick_at(sampler, i);
		const struct feed *feed = dependent->slots->pdata[pick->sample.slot];

		if (pick->instant > dependent->link->node->now) {
			later[postponed] = *pick;
			later[postponed++].seconds = weight_of(pick, sampler->threshold);
		} else if (feed && matters(feed, pick->sample.error, pick->sample.baseline)) {
			*pick_at(sampler, kept++) = *pick;
		}
	}
	g_array_set_size(sampler->picks, kept);
	return postponed;
}

static void send_lowest_ranks(struct dependent *dependent)
{
	struct sampler *sampler = &dependent->sampler;
	struct link *link = dependent->link;
	uint64_t affordable = (link->sent - sampler->link_bytes) / BYTES_PER_SAMPLE;
	double threshold = sampler->threshold;

	while (sampler->picks->len > CLAMP(affordable, FEWEST_SAMPLES, MOST_SAMPLES))
		threshold = drop_highest_rank(sampler);
	for (guint i = 0; i < sampler->picks->len && !link->trunk->is_full; i++) {
		struct message message = {MESSAGE_ERROR_SAMPLE,
		                          .error_sample = pick_at(sampler, i)->sample};

		message.error_sample.seconds =
			round_weight(weight_of(pick_at(sampler, i), threshold));
		link_send_now(link, &message);
	}
	g_array_set_size(sampler->picks, 0);
	sampler->link_bytes = link->sent;
}

void sampler_send(struct dependent *dependent)
{
	struct sampler *sampler = &dependent->sampler;
	struct pick later[MOST_PICKS];
	guint picked = sampler->picks->len, postponed = sort_out(dependent, later);

	send_lowest_ranks(dependent);
	/* Picking costs time, so the next round aims at filling only three quarters of the room. */
	sampler->threshold = picked ? sampler->threshold * MOST_PICKS * 3 / 4 / picked : INFINITY;
	draw_skip(dependent);
	for (guint i = 0; i < postponed; i++)
		offer(dependent, &later[i]);
}
