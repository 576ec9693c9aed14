#include "core/forwarding/dependent.h"

#include "core/forwarding/sampler.h"
#include "core/protocol/delegated.h"
#include "core/protocol/limits.h"

/* The lag of a long queue is judged by so many of its feeds. */
enum { MOST_INSPECTED = 1024 };

/*
 * Admits waiting dependents while the degree allows. The layout keeps to the degree, but a newcomer
 * can arrive before the dependent that it replaces has left.
 */
static void admit_parked(struct node *node)
{
	static const struct pass_kind start = {sender_check, WORK_STEP, NULL};
	struct node_stats *stats = &node->stats;

	for (struct dependent *next, *dependent = TAILQ_FIRST(&node->sender->parked); dependent;
	     dependent = next) {
		struct membership *membership = dependent->link->membership;

		next = TAILQ_NEXT(dependent, parked);
		if (membership->dependents >= node->options.degree)
			continue;
		TAILQ_REMOVE(&node->sender->parked, dependent, parked);
		dependent->is_admitted = true;
		stats->dependents++;
		membership->dependents++;
		stats->most_dependents = MAX(stats->most_dependents, membership->dependents);
		pass_start(&dependent->start_or_end, &start, dependent);
	}
	sender_run(node);
}

static void give_up_place(struct dependent *dependent)
{
	struct node *node = dependent->link->node;

	node->stats.dependents -= dependent->is_admitted;
	dependent->link->membership->dependents -= dependent->is_admitted;
	if (!dependent->is_admitted)
		TAILQ_REMOVE(&node->sender->parked, dependent, parked);
	dependent->is_admitted = false;
	admit_parked(node);
}

static void drop_feed(struct feed *feed)
{
	feed->dependent->slots->pdata[feed->slot] = NULL;
	sender_cancel(feed);
	feed_free(feed);
}

static void end_feed(struct dependent *dependent, uint64_t slot)
{
	if (!dependent->slots->pdata[slot])
		return;
	drop_feed(dependent->slots->pdata[slot]);
	if (--dependent->feed_count == 0)
		give_up_place(dependent);
}

static void dependent_free(struct dependent *dependent)
{
	struct link *link = dependent->link;
	const struct policy *policy = &link->membership->policy;

	if (dependent->tagging_state)
		policy->tagger->forget_dependent(dependent);
	g_ptr_array_unref(dependent->slots);
	heap_remove(&dependent->link->node->sender->heartbeats, &dependent->heartbeat);
	heap_clear(&dependent->queue);
	heap_clear(&dependent->first_values);
	sampler_clear(dependent);
	g_free(dependent);
	link_free(link);
}

/* The dependent's place is free at once. Its closed link is freed after the last of its feeds. */
static void dependent_close(struct dependent *dependent)
{
	static const struct pass_kind end = {drop_feed, WORK_STEP, dependent_free};
	struct work *work = &dependent->link->node->work;

	job_cancel(work, &dependent->scan.job);
	job_cancel(work, &dependent->catch_up.job);
	if (dependent->feed_count > 0)
		give_up_place(dependent);
	pass_start(&dependent->start_or_end, &end, dependent);
}

void dependent_attach(struct link *link, nanos stale_after)
{
	link->dependent = g_new(struct dependent, 1);
	*link->dependent = (struct dependent){
		.link = link, .slots = g_ptr_array_new(), .waits = {NEVER, NEVER}};
	link->close_dependent = dependent_close;
	link->liveness = LINK_ANSWERS;
	link->stale_after = CLAMP(stale_after, MILLISECOND, LONGEST_STALE_AFTER);
	sampler_init(link->dependent);
	sender_hasten_heartbeat(link->dependent);
}

static void start_feed(struct dependent *dependent, const struct want *want)
{
	struct node *node = dependent->link->node;
	g_autoptr(GError) error = NULL;
	struct span name = want->item;
	bool is_combined = name_take_delegate(&name) && node->combiner;
	struct item *item = item_obtain(is_combined ? node->combiner : dependent->link->membership,
	                                name, &error);

	/* With no answer, the dependent's clients will be told NaN. */
	if (!item) {
		node_log(node, "cannot feed %s: %s", quote_span(want->item).text, error->message);
		return;
	}
	if (dependent->feed_count++ == 0)
		TAILQ_INSERT_TAIL(&node->sender->parked, dependent, parked);
	dependent->slots->pdata[want->slot] = feed_new(dependent, item, want);
}

static bool take_want(struct dependent *dependent, const struct want *want)
{
	GPtrArray *slots = dependent->slots;

	if (want->radius == UNBOUNDED || want->slot > slots->len || want->slot >= MAX_ITEMS)
		return false;
	if (want->slot == slots->len)
		g_ptr_array_add(slots, NULL);
	if (!slots->pdata[want->slot])
		start_feed(dependent, want);
	struct feed *feed = slots->pdata[want->slot];
	struct span name = want->item;

	name_take_delegate(&name);
	if (feed && !span_equals(feed->item->name, name))
		return false;
	if (feed) {
		feed_ask(feed, want);
		sender_check(feed);
	}
	admit_parked(dependent->link->node);
	return true;
}

void dependents_complete_stats(const struct node *node, struct node_stats *stats)
{
	const struct link *link;
	nanos oldest = node->now;

	TAILQ_FOREACH(link, &node->links, entry) {
		const struct dependent *dependent = link->dependent;

		if (dependent && link_is_broken(link)) {
			stats->dependents -= dependent->is_admitted;
			stats->load.backlog -=
				dependent->queue.count + dependent->first_values.count;
		} else if (dependent) {
			for (size_t i = 0; i < dependent->queue.count;
			     i += dependent->queue.count / MOST_INSPECTED + 1)
				oldest = MIN(oldest, feed_in(&dependent->queue, i)->wait.since);
		}
	}
	stats->load.lag = node->now - oldest;
}

bool dependent_receive(struct dependent *dependent, const struct message *message)
{
	if (message->kind == MESSAGE_WANT)
		return take_want(dependent, &message->want);
	if (message->kind == MESSAGE_DROP && message->drop.slot < dependent->slots->len)
		end_feed(dependent, message->drop.slot);
	else if (message->kind == MESSAGE_PING)
		link_send_now(dependent->link,
		              &(struct message){MESSAGE_PONG, .pong.clock = message->ping.clock});
	else
		return false;
	return true;
}
