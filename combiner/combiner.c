#include "combiner/combiner.h"

#include "combiner/planned_split.h"
#include "core/clients/subscription.h"
#include "core/node_setup.h"

#define LINGER (2 * SECOND)

static const struct combination_need no_need = {UNBOUNDED, UNBOUNDED};

static struct combiner *combiner_of(const struct membership *membership)
{
	return (struct combiner *)membership;
}

struct combination *combiner_combination(const struct item *item)
{
	return ((const struct combined_item *)item)->combination;
}

static bool split_item(struct combined_item *item, GError **error)
{
	struct combinations *all = &combiner_of(item->item.membership)->combinations;
	struct combination *old = item->combination;
	struct split *split = split_new(item->item.name, &all->owners, error);

	work_charge(&item->item.node->work, WORK_STEP * item->item.name.length);
	if (split && old && split_equals(split, combination_split(old))) {
		split_free(split);
		return true;
	}
	delegation_end(item, true);
	item->can_be_planned = split && split_can_be_planned(split);
	return combined_item_restart(item, all, split, error);
}

static bool init_item(struct item *base, GError **error)
{
	struct combined_item *item = (struct combined_item *)base;

	item->need = no_need;
	item->among_items.data = item;
	g_queue_push_tail_link(&combiner_of(base->membership)->items, &item->among_items);
	return split_item(item, error);
}

static void clear_item(struct item *base)
{
	struct combined_item *item = (struct combined_item *)base;
	struct combiner *combiner = combiner_of(base->membership);

	if (combiner->next_to_split == &item->among_items)
		combiner->next_to_split = item->among_items.next;
	g_queue_unlink(&combiner->items, &item->among_items);
	delegation_end(item, true);
	g_clear_pointer(&item->combination, combination_free);
}

static void count_in(struct combination_need *need, const struct tolerance *tolerance)
{
	if (tolerance->is_percent)
		need->percent = MIN(need->percent, tolerance->amount);
	else
		need->radius = MIN(need->radius, tolerance_radius(tolerance, NULL));
}

static void add_subscription(struct item *base, const struct channel *channel)
{
	struct combined_item *item = (struct combined_item *)base;

	count_in(&item->need, &channel->tolerance);
	if (!item->combination)
		return;
	combination_set_need(item->combination, item->need);
	combination_doubt_if_behind(item->combination);
}

static void count_feeds(struct combined_item *item)
{
	for (const struct feed *feed = item->item.feeds; feed; feed = feed->next)
		item->need.radius = MIN(item->need.radius, delegation_radius_for_parts(item, feed));
	if (item->combination)
		combination_set_need(item->combination, item->need);
}

/* The need is counted again later, when the feed's link has been measured. */
static void add_feed(struct item *base, G_GNUC_UNUSED fixed radius, G_GNUC_UNUSED uint64_t floor)
{
	delegation_expect_feed((struct combined_item *)base);
	count_feeds((struct combined_item *)base);
	item_tidy_later(base);
}

static void tidy_item(struct item *base)
{
	struct combined_item *item = (struct combined_item *)base;

	if (!item_is_in_demand(base)) {
		item_destroy(base);
		return;
	}
	item->need = no_need;
	for (uint32_t i = 0; i < base->audience.count; i++)
		count_in(&item->need, &base->audience.subscriptions[i]->channel->tolerance);
	count_feeds(item);
}

static bool split_some(struct job *job)
{
	struct combiner *combiner = OWNER_OF(job, struct combiner, splitting);
	struct node *node = combiner->membership.node;

	while (combiner->next_import < combiner->imports->len) {
		if (!work_remains(&node->work))
			return false;
		import_follow_owners(combiner->imports->pdata[combiner->next_import++]);
	}
	while (combiner->next_to_split && work_remains(&node->work)) {
		struct combined_item *item = combiner->next_to_split->data;
		g_autoptr(GError) error = NULL;

		combiner->next_to_split = combiner->next_to_split->next;
		if (!split_item(item, &error))
			node_log(node, "cannot combine %s: %s", quote_span(item->item.name).text,
			         error->message);
	}
	return !combiner->next_to_split;
}

void combiner_define(struct node *node, const struct definition *definition)
{
	struct combiner *combiner = combiner_of(node->combiner);

	imports_add(combiner->imports, &combiner->combinations, definition);
}

void combiner_follow_owners(struct combiner *combiner)
{
	combiner->next_import = 0;
	combiner->next_to_split = combiner->items.head;
	job_start(&combiner->membership.node->work, &combiner->splitting, split_some);
}

struct membership *combiner_route(struct combiner *combiner, struct span expression)
{
	g_autoptr(expression_tree) tree = expression_parse(expression, NULL);
	struct ownership ownership = expression_ownership(tree, &combiner->combinations.owners);

	return ownership.is_mixed ? &combiner->membership : ownership.owner;
}

static void notice_computing(struct item *result)
{
	delegation_notice(&combiner_of(result->membership)->delegations,
	                  (struct combined_item *)result);
}

/* The combiner has no links of its own, so `link` leads to the source of an overlay. */
static bool receive(struct link *link, const struct message *message)
{
	delegations_take_input(&combiner_of(link->node->combiner)->delegations, link->membership,
	                       &message->plan_input);
	return true;
}

/* A source that has been frozen must not serve its imports before it has heard from the others. */
static void time_passed(struct membership *membership, bool stalled)
{
	struct combiner *combiner = combiner_of(membership);
	struct node *node = membership->node;

	if (stalled && give_up_time(node, combiner->ran_at) <= node->now)
		for (guint i = 0; i < combiner->imports->len; i++)
			import_give_up(combiner->imports->pdata[i]);
	combiner->ran_at = node->now;
}

static nanos deadline(const struct membership *membership)
{
	return combinations_deadline(&combiner_of(membership)->combinations);
}

static void run_timers(struct membership *membership)
{
	combinations_run_timers(&combiner_of(membership)->combinations);
}

static void clear(struct membership *membership)
{
	struct combiner *combiner = combiner_of(membership);

	job_cancel(&membership->node->work, &combiner->splitting);
	g_ptr_array_unref(combiner->imports);
	for (GList *entry = combiner->items.head; entry; entry = entry->next) {
		struct combined_item *item = entry->data;

		delegation_end(item, false);
		g_clear_pointer(&item->combination, combination_free);
	}
	delegations_clear(&combiner->delegations);
	combinations_clear(&combiner->combinations);
}

static const struct membership_kind combiner_kind = {
	.item_size = sizeof(struct combined_item),
	.linger = LINGER,
	.init_item = init_item,
	.tidy_item = tidy_item,
	.clear_item = clear_item,
	.subscription_added = add_subscription,
	.feed_asked = add_feed,
	.receive = receive,
	.time_passed = time_passed,
	.deadline = deadline,
	.run_timers = run_timers,
	.clear = clear,
};

struct combiner *combiner_new(struct node *node, const struct owners *owners)
{
	struct combiner *combiner = g_new0(struct combiner, 1);

	node_add_membership(node, &combiner->membership, &combiner_kind);
	combiner->membership.is_ready = true;
	combiner->imports = g_ptr_array_new_with_free_func((GDestroyNotify)import_free);
	combinations_init(&combiner->combinations, &combiner->membership, owners);
	combiner->combinations.computed = notice_computing;
	delegations_init(&combiner->delegations, &combiner->combinations);
	node->combiner = &combiner->membership;
	return combiner;
}
