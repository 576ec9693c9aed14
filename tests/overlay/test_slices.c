/* Whatever concerns many items or subscriptions at once takes many turns, each with little work. */
#include "core/clients/allowance.h"
#include "core/clients/audience.h"
#include "core/clients/rescope.h"
#include "core/clients/subscription.h"
#include "source/holder.h"
#include "source/publish.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { ITEMS = 20000, BUDGET = 4096 };

/* A turn has two budgets, and a step may overrun each by one shard of a table. */
enum { MOST_WORK = 2 * BUDGET + 2 * 512 * 3 * WORK_STEP };

/* A client that only counts, and so can have more subscriptions than one that checks. */
struct counter {
	struct subscriber subscriber;
	unsigned numbers;
	unsigned nans;
};

static bool count_delivery(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct counter *counter = (struct counter *)subscriber;

	counter->numbers += value_is_number(&delivery->reading->value);
	counter->nans += !value_is_number(&delivery->reading->value);
	return true;
}

static void open_counter(struct counter *counter, struct site *site)
{
	static const struct subscriber_kind kind = {.deliver = count_delivery};

	*counter = (struct counter){0};
	subscriber_init(&counter->subscriber, site_enter(site), &kind);
}

static struct overlay *start(void **state, unsigned degree)
{
	struct node_options node = {.degree = degree, .work_budget = BUDGET};

	return overlay_begin(state, (struct source_options){node, .layout.kind = LAYOUT_LEVELS});
}

/* `holder` may be NULL. */
static void publish(struct overlay *overlay, struct holder *holder, int count, const char *text)
{
	struct value value;

	assert_true(value_parse(&value, text, strlen(text), NULL));
	site_enter(overlay->source);
	for (int i = 0; i < count; i++) {
		g_autofree char *name = g_strdup_printf("s/%d", i);

		assert_true((holder ? holder_publish(holder, span_of(name), &value, NULL)
		                    : source_publish(overlay->source->source, span_of(name), &value,
		                                     NULL)) >= 0);
	}
}

static void follow_all(struct overlay *overlay, struct counter *counter, struct site *site,
                       unsigned count)
{
	open_counter(counter, site);
	subscribe_to(&counter->subscriber, "s/*");
	overlay_run_for(overlay, 5 * SECOND);
	assert_int_equal(counter->numbers, count);
}

static void forget_work(struct site *site)
{
	node_end_turn(site->node);
	site->node->work.most_spent = 0;
}

/* Work that nobody charged for would pass for little, so there must be some. */
static void assert_turns_took(const struct site *site, int64_t most)
{
	assert_in_range(site->node->work.most_spent, BUDGET, most);
}

static struct holder *hold_items(struct overlay *overlay)
{
	static const struct holder_kind kind = {0};
	struct holder *holder = holder_open(overlay->source->source, &kind, NULL);

	publish(overlay, holder, ITEMS, "1");
	overlay_run_for(overlay, SECOND);
	forget_work(overlay->source);
	site_enter(overlay->source);
	assert_false(holder_set_mode(holder, HOLD_ALL, NULL));
	assert_true(holders_are_settling(overlay->source->source));
	overlay_run_for(overlay, SECOND);
	assert_true(holder_set_mode(holder, HOLD_ALL, NULL));
	assert_true(holder_holds_any(holder));
	assert_turns_took(overlay->source, MOST_WORK);
	return holder;
}

static void items_of_a_dead_publisher_lapse_a_batch_at_a_time(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct holder *holder = hold_items(overlay);
	struct counter counter;

	follow_all(overlay, &counter, overlay->source, ITEMS);
	site_enter(overlay->source);
	holder_close(holder);
	while (counter.nans == 0)
		assert_true(network_step(overlay->network, 60 * SECOND));
	assert_int_equal(counter.nans, MAX_BATCH_ITEMS);
	overlay_run_for(overlay, SECOND);
	assert_int_equal(counter.nans, ITEMS);
	subscriber_clear(&counter.subscriber);
}

static void release_counts_even_if_the_publisher_goes_before_it_is_applied(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct holder *holder = hold_items(overlay);
	struct counter counter;

	follow_all(overlay, &counter, overlay->source, ITEMS);
	site_enter(overlay->source);
	assert_true(holder_set_mode(holder, HOLD_NOTHING, NULL));
	assert_true(holders_are_settling(overlay->source->source));
	holder_close(holder);
	overlay_run_for(overlay, 10 * SECOND);
	assert_int_equal(counter.nans, 0);
	assert_false(holders_are_settling(overlay->source->source));
	subscriber_clear(&counter.subscriber);
}

static void items_expire_and_are_forgotten_in_slices(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct counter counter;

	source_expire_after(overlay->source->source, span_of("*"), 10 * SECOND, NULL);
	source_forget_after(overlay->source->source, span_of("*"), 10 * SECOND, NULL);
	publish(overlay, NULL, ITEMS, "1");
	follow_all(overlay, &counter, overlay->source, ITEMS);
	forget_work(overlay->source);
	overlay_run_for(overlay, 20 * SECOND);
	assert_int_equal(counter.nans, ITEMS);
	assert_int_equal(node_stats(overlay->source->node).items, 0);
	assert_turns_took(overlay->source, MOST_WORK);
	subscriber_clear(&counter.subscriber);
}

static void large_audience_gets_the_latest_value_while_others_leave(void **state)
{
	enum { COUNT = LARGE_AUDIENCE + 20000, LEAVING = 1000 };
	struct overlay *overlay = start(state, 0);
	struct counter *counters = g_new(struct counter, COUNT);
	const struct node_stats *stats = &overlay->source->node->stats;

	publish(overlay, NULL, 1, "1");
	for (int i = 0; i < COUNT; i++) {
		open_counter(&counters[i], overlay->source);
		subscribe_to(&counters[i].subscriber, "s/0");
	}
	forget_work(overlay->source);
	publish(overlay, NULL, 1, "2");
	while (stats->load.deliveries < COUNT + COUNT / 4)
		assert_true(network_step(overlay->network, 60 * SECOND));
	assert_in_range(stats->load.deliveries, COUNT, COUNT + COUNT / 2);
	publish(overlay, NULL, 1, "3");
	for (int i = 0; i < LEAVING; i++)
		subscriber_clear(&counters[i].subscriber);
	overlay_run_for(overlay, SECOND);
	assert_turns_took(overlay->source, MOST_WORK);

	const struct item *item = site_item(overlay->source, span_of("s/0"));

	for (uint32_t slot = 0; slot < item->audience.count; slot++)
		assert_int_equal(item->audience.subscriptions[slot]->copy_version, item->version);
	publish(overlay, NULL, 1, "4");
	for (int i = LEAVING; i < COUNT; i++)
		subscriber_clear(&counters[i].subscriber);
	overlay_run_for(overlay, SECOND);
	g_free(counters);
}

static void renew(struct allowance *allowance, const char *pattern)
{
	g_autoptr(GHashTable) accounts = accounts_new();
	struct account *account = account_obtain(accounts, "customer");
	struct scope *scope = scope_new((struct span[]){span_of(pattern)}, 1, NULL);

	assert_true(allowance_renew(allowance, scope, &default_quota, account));
	scope_unref(scope);
	account_unref(account);
}

static void token_is_narrowed_in_slices_even_if_it_keeps_changing(void **state)
{
	enum { SINGLES = 2000, KEPT = 11111 + 1111 };
	struct overlay *overlay = start(state, 0);
	struct allowance *allowance = allowance_new();
	struct counter counter;
	struct subscriber *subscriber = &counter.subscriber;

	publish(overlay, NULL, ITEMS, "1");
	open_counter(&counter, overlay->source);
	renew(allowance, "s/*");
	subscriber_set_allowance(subscriber, allowance);
	for (int i = 0; i <= SINGLES; i++) {
		g_autofree char *text = i < SINGLES ? g_strdup_printf("s/%d", i) : g_strdup("s/*");
		struct channel *channel = subscriber_open(
			subscriber, channel_kind_of(span_of(text)), span_of(text), NULL);

		subscriber_add(subscriber, channel);
		subscriber_close(subscriber, channel);
	}
	overlay_run_for(overlay, SECOND);
	forget_work(overlay->source);
	for (int turn = 0; turn < 200; turn++) {
		site_enter(overlay->source);
		renew(allowance, turn % 2 ? "s/1*" : "s/1**");
		rescope_start(subscriber);
		overlay_run_for(overlay, MILLISECOND);
	}
	assert_int_equal(counter.nans, ITEMS + SINGLES - KEPT);
	assert_int_equal(counter.numbers, ITEMS + SINGLES);
	assert_turns_took(overlay->source, MOST_WORK);
	subscriber_clear(subscriber);
	subscriber_set_allowance(subscriber, NULL);
	allowance_unref(allowance);
}

static void loss_of_a_relay_and_then_of_the_source_is_dealt_with_in_slices(void **state)
{
	struct overlay *overlay = start(state, 1);
	struct site *relay = overlay_join(overlay, NULL), *last = overlay_join(overlay, NULL);
	struct counter counter;

	publish(overlay, NULL, ITEMS, "1");
	follow_all(overlay, &counter, last, ITEMS);
	forget_work(overlay->source);
	forget_work(last);
	overlay_kill(overlay, relay);
	overlay_run_for(overlay, 10 * SECOND);
	assert_int_equal(node_stats(last->node).repairs, ITEMS);
	assert_int_equal(counter.nans, 0);
	assert_turns_took(overlay->source, MOST_WORK);
	overlay_kill(overlay, overlay->source);
	overlay_run_for(overlay, 5 * SECOND);
	assert_int_equal(counter.nans, ITEMS);
	assert_turns_took(last, MOST_WORK);
	forget_work(last);
	overlay_run_for(overlay, 10 * SECOND);
	assert_in_range(last->node->work.most_spent, 0, BUDGET / 4);
	subscriber_clear(&counter.subscriber);
}

static void pause_of_the_source_costs_only_what_has_changed(void **state)
{
	enum { REPOSITORIES = 6, QUIET = 2000, CHANGED = 5 };
	static const nanos pauses[] = {1600 * MILLISECOND, 10 * SECOND};
	struct overlay *overlay = start(state, 2);
	struct counter counters[REPOSITORIES];

	publish(overlay, NULL, QUIET, "1");
	for (int i = 0; i < REPOSITORIES; i++)
		follow_all(overlay, &counters[i], overlay_join(overlay, NULL), QUIET);
	for (size_t i = 0; i < G_N_ELEMENTS(pauses); i++) {
		unsigned sent = 0;

		memset(overlay->sent_counts, 0, sizeof(overlay->sent_counts));
		site_set_frozen(overlay->source, true);
		overlay_run_for(overlay, pauses[i]);
		site_set_frozen(overlay->source, false);
		publish(overlay, NULL, CHANGED, i ? "3" : "2");
		overlay_run_for(overlay, 3 * SECOND);
		for (int kind = 0; kind < MESSAGE_KINDS; kind++)
			sent += overlay->sent_counts[kind];
		assert_int_equal(overlay->sent_counts[MESSAGE_WELCOME], 0);
		assert_in_range(sent, CHANGED * REPOSITORIES, QUIET / 2);
		for (int j = 0; j < REPOSITORIES; j++)
			assert_int_equal(
				node_stats_unvouched(node_stats(counters[j].subscriber.node)), 0);
	}
	for (int i = 0; i < REPOSITORIES; i++)
		subscriber_clear(&counters[i].subscriber);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(items_of_a_dead_publisher_lapse_a_batch_at_a_time),
		overlay_test(release_counts_even_if_the_publisher_goes_before_it_is_applied),
		overlay_test(items_expire_and_are_forgotten_in_slices),
		overlay_test(large_audience_gets_the_latest_value_while_others_leave),
		overlay_test(token_is_narrowed_in_slices_even_if_it_keeps_changing),
		overlay_test(loss_of_a_relay_and_then_of_the_source_is_dealt_with_in_slices),
		overlay_test(pause_of_the_source_costs_only_what_has_changed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
