#include "combiner/combination.h"

#include "combiner/bound.h"
#include "combiner/result.h"
#include "combiner/slack.h"
#include "core/clients/audience.h"
#include "core/clients/subscription.h"
#include "core/value/sample_stream.h"

#include <math.h>

/* The parts get this share of the need. The rest is for the rounding of the result. */
#define PARTS_SHARE 0.975

/*
 * Once a node has this much news queued, it skips more, as a reader that falls behind skips values.
 * A skipped sample makes its window NaN, so samples have extra room.
 */
enum { MOST_QUEUED_VALUES = 150000, MOST_QUEUED_SAMPLES = 250000 };

/* A part's subscription. */
struct input {
	struct channel channel;
	struct combination *combination;
	struct subscription *subscription;
	struct part *part;
	uint64_t epoch;
	uint64_t sequence;
	bool has_skipped_news;
	bool is_uncomputed; /* it has a value that no result has reflected yet */
};

/* A part's item, as it was after a change. */
struct news {
	struct input *input;
	uint64_t epoch;
	struct reading reading;
	fixed bound;
	nanos unbounded_since;
};

struct combination {
	struct combinations *all;
	struct item *result; /* NULL if the results go to `sink` */
	struct combination_sink *sink;
	struct split *split;
	struct shares shares;
	struct combination_need need;
	double slack_scale;
	bool is_candidate;
	nanos time; /* of the latest reading of any part */

	/* News waits for a job, as it comes while the part's item is being spread. */
	GQueue news;
	bool has_skipped_news;
	struct job job;
	struct heap_entry timer;

	unsigned input_count;
	struct input inputs[];
};

static struct node *node_of(const struct combination *combination)
{
	return combination->all->membership->node;
}

double combination_radius(const struct combination *combination)
{
	struct combination_need need = combination->need;
	double size = combination->split->root->size;

	if (need.percent == UNBOUNDED)
		return fixed_to_double(need.radius);
	return fmin(fixed_to_double(need.radius),
	            isnan(size) ? 0 : size * fixed_to_double(need.percent) / 100);
}

/* The amount of the tolerance that has this radius. */
static fixed amount_for(fixed radius)
{
	return radius > 0 ? radius + 1 : 0;
}

static void ask_for_radius(struct input *input)
{
	struct item *item = input->channel.item;
	fixed radius = input->part->radii[RADIUS_ASKED];
	fixed before = tolerance_radius(&input->channel.tolerance, NULL);

	input->channel.tolerance.amount = amount_for(radius);
	if (radius > before)
		item_tidy_later(item);
	else if (radius < before && item->membership->kind->subscription_added)
		item->membership->kind->subscription_added(item, &input->channel);
}

static void set_timer(struct combination *combination)
{
	const struct node *node = node_of(combination);
	nanos deadline = formula_deadline(combination->split->root);

	if (deadline != NEVER)
		deadline += node->now - node->since_1970;
	if (combination->sink)
		deadline = nanos_earlier(deadline, combination->sink->deadline);
	for (unsigned i = 0; i < combination->input_count; i++) {
		const struct part *part = combination->inputs[i].part;

		if (!part->is_given_up)
			deadline = nanos_earlier(deadline, give_up_time(node, part->doubted_since));
	}
	if (deadline == NEVER)
		heap_remove(&combination->all->timers, &combination->timer);
	else
		heap_set(&combination->all->timers, &combination->timer,
		         (struct heap_key){.rank = deadline});
}

static void evaluate(struct combination *combination)
{
	struct node *node = node_of(combination);
	struct input *end = combination->inputs + combination->input_count;

	for (struct input *input = combination->inputs; input < end; input++)
		input->part->is_given_up =
			give_up_time(node, input->part->doubted_since) <= node->now;
	formula_compute(combination->split->root, node->since_1970);
	for (struct input *input = combination->inputs; input < end; input++)
		input->is_uncomputed = input->part->has_sample = input->part->has_lost_samples =
			false;
	work_charge(&node->work, WORK_STEP + 2 * WORK_LOOK * combination->split->size);
}

static void report(struct combination *combination)
{
	if (combination->sink)
		combination->sink->take(combination->sink, combination->split->root);
	else if (!combination->is_candidate)
		result_spread(combination->result, combination->split->root,
		              combination_radius(combination), combination->time);
}

static void compute(struct combination *combination)
{
	evaluate(combination);
	report(combination);
}

static void take_reading(const struct news *news)
{
	const struct reading *reading = &news->reading;
	struct input *input = news->input;
	struct combination *combination = input->combination;
	struct part *part = input->part;
	struct decimal value = {0};

	/*
	 * With two parts at one source, a result between their updates could show half of an
	 * instant.
	 */
	if (input->is_uncomputed && !combination->split->has_siblings)
		compute(combination);
	decimal_read(&value, &reading->value);
	shares_note_update(&combination->shares, part, &value);
	decimal_clear(&part->value);
	part->value = value;
	part->is_measurable = value_is_measurable(&reading->value);
	/* The reading that the item had when it was first followed is no sample. */
	if (part->is_sampled && input->sequence != SEQUENCE_NONE) {
		part->has_lost_samples = news->epoch != input->epoch ||
		                         !stream_is_next(input->sequence, reading->sequence);
		part->has_sample = stream_is_sample(reading->sequence);
	}
	part->is_awaited = false;
	input->epoch = news->epoch;
	input->sequence = reading->sequence;
	input->is_uncomputed = true;
	combination->time = MAX(combination->time, reading->time);
}

/* Changes of different parts that arrive together give one result, but each sample its own. */
static void take_news(const struct news *news)
{
	struct input *input = news->input;
	/* A source gives an expression no value until it has gathered the items. */
	bool is_known = news->reading.sequence != SEQUENCE_NONE &&
	                (news->reading.value.kind != VALUE_ABSENT ||
	                 !name_is_expression(input->channel.item->name));
	bool is_vouched = is_known && news->bound != UNBOUNDED;

	/* A copy that has lain unused may be old, so the first reading must be vouched for. */
	if ((input->sequence == SEQUENCE_NONE ? is_vouched : is_known) &&
	    (news->reading.sequence != input->sequence || news->epoch != input->epoch))
		take_reading(news);
	input->part->radii[RADIUS_VOUCHED] = is_vouched ? news->bound : UNBOUNDED;
	input->part->doubted_since =
		is_vouched ? NEVER : MIN(input->part->doubted_since, news->unbounded_since);
	if (input->part->has_sample)
		compute(input->combination);
}

static struct news news_of(struct input *input)
{
	const struct item *item = input->channel.item;
	struct news news = {input, item->membership->epoch, item->reading, item->bound,
	                    item->bound == UNBOUNDED ? item->unbounded_since : item->node->now};

	/* A name may be defined as a tuple, from which nothing can be calculated. */
	if (news.reading.value.kind == VALUE_TUPLE)
		news.reading.value = value_nan;
	return news;
}

static void catch_up(struct combination *combination)
{
	combination->has_skipped_news = false;
	for (unsigned i = 0; i < combination->input_count; i++) {
		struct news news = news_of(&combination->inputs[i]);

		combination->inputs[i].has_skipped_news = false;
		take_news(&news);
	}
}

/* A candidate keeps its first radii until it has values to judge them by. */
static bool awaits_parts(const struct combination *combination)
{
	return combination->is_candidate &&
	       isinf(formula_bound(combination->split->root, RADIUS_VOUCHED));
}

static bool can_take_news(struct combination *combination)
{
	return combination->news.length > 0 && work_remains(&node_of(combination)->work) &&
	       !(combination->sink && combination->sink->is_busy(combination->sink));
}

/*
 * Each sample gives a result. With two parts at one source that may show half of an instant, so the
 * sink is told to show only the last.
 */
static void take_queued_news(struct combination *combination)
{
	struct combination_sink *sink = combination->split->has_siblings ? combination->sink : NULL;

	if (sink)
		sink->set_instant(sink, true);
	while (can_take_news(combination)) {
		g_autofree struct news *news = g_queue_pop_head(&combination->news);

		combination->all->queued_news--;
		take_news(news);
	}
	if (sink)
		sink->set_instant(sink, false);
}

static void ignore_within(struct input *input, struct interval calm)
{
	input->subscription->tolerated = calm;
	audience_note(&input->channel.item->audience, input->subscription);
}

static void end_slack(struct input *input)
{
	input->part->has_slack = false;
	ignore_within(input, INTERVAL_EMPTY);
}

/* No news may be waiting, so that each part has its item's value. */
static void use_slack(struct combination *combination)
{
	slack_use(combination->split, combination_radius(combination) * PARTS_SHARE,
	          &combination->slack_scale);
	for (unsigned i = 0; i < combination->input_count; i++) {
		struct input *input = &combination->inputs[i];

		if (input->part->has_slack)
			ignore_within(input,
			              interval_tolerated(&input->channel.item->reading.value,
			                                 input->part->radii[RADIUS_VOUCHED]));
	}
}

static void take_ignored_moves(struct combination *combination)
{
	for (unsigned i = 0; i < combination->input_count; i++) {
		struct input *input = &combination->inputs[i];

		if (!input->part->has_slack)
			continue;
		struct news news = news_of(input);

		end_slack(input);
		take_news(&news);
	}
}

static void adjust_shares(struct combination *combination)
{
	if (!awaits_parts(combination) &&
	    shares_adjust(&combination->shares, combination->split,
	                  combination_radius(combination) * PARTS_SHARE))
		for (unsigned i = 0; i < combination->input_count; i++)
			ask_for_radius(&combination->inputs[i]);
}

static bool has_news(const struct combination *combination)
{
	return combination->news.length > 0 || combination->has_skipped_news;
}

static bool run(struct job *job)
{
	struct combination *combination = OWNER_OF(job, struct combination, job);

	take_ignored_moves(combination);
	take_queued_news(combination);
	if (combination->news.length == 0 && combination->has_skipped_news)
		catch_up(combination);
	if (has_news(combination) && combination->split->has_siblings)
		return false;
	evaluate(combination);
	adjust_shares(combination);
	if (!has_news(combination) && !combination->sink && !combination->is_candidate)
		use_slack(combination);
	report(combination);
	set_timer(combination);
	if (combination->result)
		combination->all->computed(combination->result);
	return !has_news(combination);
}

static void run_later(struct combination *combination)
{
	job_defer(&node_of(combination)->work, &combination->job, run);
}

static void notice(struct channel *channel)
{
	struct input *input = OWNER_OF(channel, struct input, channel);
	struct combination *combination = input->combination;
	struct news news = news_of(input);
	size_t room = input->part->is_sampled ? MOST_QUEUED_SAMPLES : MOST_QUEUED_VALUES;

	if (input->part->has_slack)
		end_slack(input);
	input->has_skipped_news |= combination->all->queued_news >= room;
	combination->has_skipped_news |= input->has_skipped_news;
	if (!input->has_skipped_news) {
		g_queue_push_tail(&combination->news, g_memdup2(&news, sizeof(news)));
		combination->all->queued_news++;
	}
	run_later(combination);
}

void combinations_init(struct combinations *all, struct membership *membership,
                       const struct owners *owners)
{
	static const struct subscriber_kind follower = {.notice = notice};

	*all = (struct combinations){.membership = membership,
	                             .owners = *owners,
	                             .samples = {0, memory_can_grow, membership->node}};
	subscriber_init(&all->subscriber, membership->node, &follower);
}

void combinations_clear(struct combinations *all)
{
	heap_clear(&all->timers);
}

nanos combinations_deadline(const struct combinations *all)
{
	return heap_lowest_rank(&all->timers);
}

void combinations_run_timers(struct combinations *all)
{
	while (combinations_deadline(all) <= all->membership->node->now) {
		struct combination *due =
			OWNER_OF(heap_at(&all->timers, 0), struct combination, timer);

		heap_remove(&all->timers, &due->timer);
		due->time = node_of(due)->since_1970;
		run_later(due);
	}
}

static bool follow_part(struct combination *combination, struct part *part, GError **error)
{
	struct membership *membership = part->owner ? part->owner : combination->all->membership;
	struct item *item = item_obtain(membership, span_of(part->name), error);

	if (!item || !subscription_has_room(item->node, MEMORY_FOR_OLD_WORK, 1, error))
		return false;
	struct input *input = &combination->inputs[combination->input_count++];

	*input = (struct input){
		.channel = {.text = item->name, .item = item, .references = 1, .is_part = true},
		.combination = combination,
		.part = part};
	part->is_awaited = true;
	part->doubted_since = NEVER;
	/* What the node has at first hand costs no messages, so it needs no share. */
	if (!part->owner || membership->identity == MEMBER_SOURCE)
		part->price = 0;
	input->channel.tolerance.amount = amount_for(part->radii[RADIUS_ASKED]);
	subscriber_add(&combination->all->subscriber, &input->channel);
	input->subscription = subscriber_entry(&combination->all->subscriber, &input->channel);
	return true;
}

struct combination *combination_new(struct combinations *all, struct item *result,
                                    struct split *split, GError **error)
{
	struct combination *combination =
		g_malloc0(sizeof(*combination) + split->parts->len * sizeof(struct input));

	*combination = (struct combination){.all = all,
	                                    .result = result,
	                                    .split = split,
	                                    .need.percent = UNBOUNDED,
	                                    .slack_scale = 1};
	bool is_started = formula_start(split->root, &all->samples, error);

	for (unsigned i = 0; is_started && i < split->parts->len; i++)
		is_started = follow_part(combination, split_part(split, i), error);
	if (!is_started) {
		combination_free(combination);
		return NULL;
	}
	run_later(combination);
	return combination;
}

struct combination *combination_new_for_sink(struct combinations *all,
                                             struct combination_sink *sink, struct split *split,
                                             GError **error)
{
	struct combination *combination = combination_new(all, NULL, split, error);

	if (combination)
		combination->sink = sink;
	return combination;
}

void combination_free(struct combination *combination)
{
	struct combinations *all = combination->all;

	for (unsigned i = 0; i < combination->input_count; i++)
		subscriber_remove(&all->subscriber, &combination->inputs[i].channel);
	all->queued_news -= combination->news.length;
	g_queue_clear_full(&combination->news, g_free);
	job_cancel(&node_of(combination)->work, &combination->job);
	heap_remove(&all->timers, &combination->timer);
	split_free(combination->split);
	g_free(combination);
}

void combination_set_need(struct combination *combination, struct combination_need need)
{
	if (need.radius != combination->need.radius || need.percent != combination->need.percent)
		run_later(combination);
	combination->need = need;
}

void combination_doubt_if_behind(struct combination *combination)
{
	if (combination->result->bound == UNBOUNDED)
		return;
	for (unsigned i = 0; i < combination->input_count; i++)
		item_refresh(combination->inputs[i].channel.item);
	work_charge(&node_of(combination)->work, combination->input_count * WORK_LOOK);
	if (has_news(combination))
		item_set_unbounded(combination->result, node_of(combination)->now);
}

const struct split *combination_split(const struct combination *combination)
{
	return combination->split;
}

void combination_preview(struct combination *combination, double radius, fixed *radii)
{
	shares_preview(combination->split, radius * PARTS_SHARE, radii);
}

void combination_make_candidate(struct combination *combination)
{
	combination->is_candidate = true;
}

bool combination_is_ready(const struct combination *combination)
{
	return formula_bound(combination->split->root, RADIUS_VOUCHED) <=
	       combination_radius(combination) * PARTS_SHARE;
}

void combination_promote(struct combination *combination)
{
	combination->is_candidate = false;
	compute(combination);
}
