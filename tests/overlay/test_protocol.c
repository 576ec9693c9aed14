/* One repository whose peers are played by hand, to put messages in the orders that are rare. */
#include "core/state/node_state.h"
#include "repository/repository.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { ITSELF = 5, OLD = 6, NEW = 7, EPOCH = 9 };

struct peer {
	struct trunk *trunk; /* NULL once it is closed */
	bool has_greeted;
	unsigned counts[MESSAGE_KINDS];
	struct message latest[MESSAGE_KINDS]; /* without their names */
};

struct fixture {
	struct subscriber client;
	struct node *node;
	nanos now;
	struct peer source, old, new, dependent;
	GString *received;
};

static void *connect_to(void *context, struct trunk *trunk, const char *address)
{
	struct fixture *fixture = context;
	struct peer *peer = address[0] == 's'   ? &fixture->source
	                    : address[0] == 'o' ? &fixture->old
	                                        : &fixture->new;

	peer->trunk = trunk;
	peer->has_greeted = false;
	return peer;
}

static struct send_result record(void *transport, const struct message *message)
{
	struct peer *peer = transport;

	peer->counts[message->kind]++;
	peer->latest[message->kind] = *message;
	return (struct send_result){0};
}

static void hang_up(void *transport)
{
	((struct peer *)transport)->trunk = NULL;
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	g_string_append_printf(((struct fixture *)subscriber)->received, "%s=%s ",
	                       delivery->channel->text.bytes, delivery->reading->value.text);
	return true;
}

static void pass(struct fixture *fixture, nanos duration)
{
	for (nanos end = fixture->now + duration; fixture->now < end;) {
		fixture->now += MIN(10 * MILLISECOND, end - fixture->now);
		node_set_time(fixture->node, fixture->now, fixture->now);
		node_run_timers(fixture->node);
	}
}

static void say(struct peer *peer, struct message message)
{
	if (!peer->has_greeted)
		trunk_receive(peer->trunk, &(struct message){MESSAGE_GREETING,
		                                             .greeting.node = (uintptr_t)peer});
	peer->has_greeted = true;
	trunk_receive(peer->trunk, &message);
}

static void welcome(struct fixture *fixture, enum tagging tagging)
{
	pass(fixture, 600 * MILLISECOND);
	say(&fixture->source,
	    (struct message){MESSAGE_WELCOME,
	                     .welcome = {ITSELF, EPOCH, tagging == TAGGING_SOURCE}});
}

static void assign(struct fixture *fixture, member_id provider)
{
	say(&fixture->source,
	    (struct message){MESSAGE_ASSIGN, .assign = {span_of("X"), provider, provider,
	                                                span_of(provider == OLD ? "old" : "new")}});
}

static void subscribe(struct fixture *fixture, const char *text)
{
	subscribe_to(&fixture->client, text);
}

/* Waits until the need has relaxed. */
static void unsubscribe(struct fixture *fixture, const char *text)
{
	subscriber_remove(&fixture->client,
	                  channel_find(fixture->node, CHANNEL_ITEM, span_of(text)));
	pass(fixture, 5 * SECOND);
}

/* A provider's answer to a request, with the bound that the request asked for. */
static void answer(struct peer *provider, struct want want, uint64_t sequence, const char *value)
{
	struct update update = {.slot = want.slot,
	                        .request = want.request,
	                        .bound = want.radius,
	                        .reading.sequence = sequence};

	assert_true(value_parse(&update.reading.value, value, strlen(value), NULL));
	say(provider, (struct message){MESSAGE_UPDATE, .update = update});
}

static struct want asked_of(const struct peer *provider)
{
	return provider->latest[MESSAGE_WANT].want;
}

/* It has joined, and holds X@1 at 10, sequence 100, from the old provider. */
static struct fixture *begin(void **state, enum tagging tagging)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	struct fixture *fixture = *state = g_new0(struct fixture, 1);
	struct node_host host = {fixture, connect_to, record, hang_up, .reset = hang_up, .id = 1};

	fixture->node =
		node_new(&(struct node_options){.degree = 1, .without_heartbeats = true}, &host);
	node_set_time(fixture->node, fixture->now = SECOND, SECOND);
	repository_follow(
		repository_new(fixture->node,
	                       &(struct repository_options){"source", "itself", "itself", 0}),
		0, "source");
	fixture->received = g_string_new("");
	subscriber_init(&fixture->client, fixture->node, &kind);
	welcome(fixture, tagging);
	subscribe(fixture, "X@1");
	assign(fixture, OLD);
	answer(&fixture->old, asked_of(&fixture->old), 100, "10");
	assert_string_equal(fixture->received->str, "X@1=10 ");
	g_string_truncate(fixture->received, 0);
	return fixture;
}

static int end(void **state)
{
	struct fixture *fixture = *state;

	subscriber_clear(&fixture->client);
	node_free(fixture->node);
	g_string_free(fixture->received, TRUE);
	g_free(fixture);
	return 0;
}

static void greet(struct fixture *fixture, member_id expected, uint64_t epoch)
{
	fixture->dependent.trunk = trunk_accept(fixture->node, &fixture->dependent);
	fixture->dependent.has_greeted = false;
	say(&fixture->dependent, (struct message){MESSAGE_OPEN, .open.overlay = span_of("source")});
	say(&fixture->dependent,
	    (struct message){MESSAGE_HELLO, .hello = {epoch, expected, 2 * SECOND}});
}

static void after_tighten_relax_tighten_the_first_confirmation_is_not_the_last(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	subscribe(fixture, "X@0.1");
	struct want first = asked_of(&fixture->old);

	unsubscribe(fixture, "X@0.1");
	subscribe(fixture, "X@0.1");
	answer(&fixture->old, first, 101, "10.2");
	assert_string_equal(fixture->received->str, "X@1=10.2 ");
	answer(&fixture->old, asked_of(&fixture->old), 102, "10.5");
	assert_string_equal(fixture->received->str, "X@1=10.2 X@0.1=10.5 ");
}

static void bound_is_looser_as_soon_as_that_is_asked(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	subscribe(fixture, "X@5");
	unsubscribe(fixture, "X@1");
	subscribe(fixture, "X@2");
	assert_string_equal(fixture->received->str, "X@5=10 ");
}

static void move_settles_only_when_the_new_provider_has_vouched(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	assign(fixture, NEW);
	assert_int_equal(asked_of(&fixture->new).floor, 100);
	assert_int_equal(
		fixture->source.counts[MESSAGE_SETTLED] + fixture->old.counts[MESSAGE_DROP], 0);
	answer(&fixture->new, asked_of(&fixture->new), 101, "12");
	assert_int_equal(fixture->source.latest[MESSAGE_SETTLED].settled.assignment, NEW);
	assert_int_equal(fixture->old.counts[MESSAGE_DROP], 1);
}

static void older_value_of_a_new_provider_is_neither_taken_nor_vouched_for(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	assign(fixture, NEW);
	answer(&fixture->old, asked_of(&fixture->old), 105, "12");
	answer(&fixture->new, asked_of(&fixture->new), 103, "11.5");
	subscribe(fixture, "X@2");
	assert_string_equal(fixture->received->str, "X@1=12 ");
	assert_int_equal(asked_of(&fixture->new).floor, 105);
	answer(&fixture->new, asked_of(&fixture->new), 106, "12.1");
	assert_string_equal(fixture->received->str, "X@1=12 X@1=12.1 X@2=12.1 ");
}

static void provider_fetches_a_value_as_new_as_its_newcomer_holds(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	greet(fixture, ITSELF, EPOCH);
	say(&fixture->dependent,
	    (struct message){MESSAGE_WANT, .want = {span_of("X"), .request = 1,
	                                            .radius = 3 * FIXED_ONE, .floor = 104}});
	assert_int_equal(fixture->dependent.counts[MESSAGE_UPDATE], 0);
	assert_int_equal(asked_of(&fixture->old).floor, 104);
	answer(&fixture->old, asked_of(&fixture->old), 104, "10.5");
	assert_int_equal(fixture->dependent.latest[MESSAGE_UPDATE].update.reading.sequence, 104);
}

static void update_for_a_supply_that_was_dropped_is_ignored(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);
	struct want dropped = asked_of(&fixture->old);

	assign(fixture, NEW);
	answer(&fixture->new, asked_of(&fixture->new), 105, "12");
	assign(fixture, OLD);
	answer(&fixture->old, dropped, 101, "11");
	say(&fixture->old,
	    (struct message){MESSAGE_VOUCH, .update = {.request = asked_of(&fixture->old).request,
	                                               .bound = asked_of(&fixture->old).radius}});
	subscribe(fixture, "X@2");
	assert_string_equal(fixture->received->str, "X@1=12 X@2=12 ");
}

static void untagged_value_is_reported_to_the_source_that_keeps_the_record(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_SOURCE);

	answer(&fixture->old, asked_of(&fixture->old), 101, "10.5");
	assert_int_equal(fixture->source.latest[MESSAGE_RESYNC].resync.sequence, 101);
}

static void source_hears_of_a_tighter_need_before_it_is_vouched_for(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_SOURCE);

	subscribe(fixture, "X");
	assert_true(fixture->source.latest[MESSAGE_RESYNC].resync.radius == 0);
}

static void dependent_that_expects_another_node_is_turned_away(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	greet(fixture, ITSELF - 1, EPOCH);
	assert_null(fixture->dependent.trunk);
	greet(fixture, ITSELF, EPOCH - 1);
	assert_null(fixture->dependent.trunk);
}

static void losing_the_source_drops_every_link_and_rejoining_restates_all_demand(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	subscribe(fixture, "Y*@1");
	greet(fixture, ITSELF, EPOCH);
	trunk_break(fixture->source.trunk, LINK_RESET, "it was reset");
	assert_true(!fixture->old.trunk && !fixture->dependent.trunk);
	fixture->source = (struct peer){0};
	welcome(fixture, TAGGING_REPOSITORY);
	assert_int_equal(fixture->source.counts[MESSAGE_NEED], 1);
	assert_int_equal(fixture->source.counts[MESSAGE_WATCH], 1);
}

/* The match comes before the walk that follows the welcome, and long before the item's value. */
static void match_after_a_rejoin_outlasts_the_deletion_before_it(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);
	struct want want = asked_of(&fixture->old);

	subscribe(fixture, "*@1");
	say(&fixture->old, (struct message){MESSAGE_UPDATE, .update = {.slot = want.slot,
	                                                               .request = want.request,
	                                                               .bound = want.radius,
	                                                               .reading.sequence = 101}});
	trunk_break(fixture->source.trunk, LINK_RESET, "it was reset");
	work_charge(&fixture->node->work, WORK_BUDGET);
	welcome(fixture, TAGGING_REPOSITORY);
	say(&fixture->source,
	    (struct message){MESSAGE_MATCH,
	                     .match = {span_of("X"), span_of("*@1"), .sequence = 102, true}});
	node_end_turn(fixture->node);
	pass(fixture, 5 * SECOND);
	assign(fixture, NEW);
	answer(&fixture->new, asked_of(&fixture->new), 102, "20");
	assert_contains(fixture->received->str, "*@1=20");
}

static void doubt_by(struct fixture *fixture, nanos age)
{
	say(&fixture->old,
	    (struct message){MESSAGE_VOUCH, .update = {.request = asked_of(&fixture->old).request,
	                                               .bound = UNBOUNDED,
	                                               .lag = age}});
}

static void doubt_in_which_tags_were_missed_does_not_end_with_the_old_value(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_SOURCE);
	struct peer *dependent = &fixture->dependent;

	greet(fixture, ITSELF, EPOCH);
	say(dependent, (struct message){MESSAGE_WANT, .want = asked_of(&fixture->old)});
	doubt_by(fixture, 0);
	assert_int_equal(dependent->counts[MESSAGE_VOUCH], 1);
	answer(&fixture->old, asked_of(&fixture->old), 105, "20");
	assert_int_equal(dependent->counts[MESSAGE_VOUCH], 1);
	assert_int_equal(dependent->latest[MESSAGE_UPDATE].update.reading.sequence, 105);
}

static void each_doubt_is_timed_afresh(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	for (int outage = 0; outage < 3; outage++) {
		doubt_by(fixture, 0);
		pass(fixture, 1500 * MILLISECOND);
		answer(&fixture->old, asked_of(&fixture->old), 100, "10");
	}
	assert_string_equal(fixture->received->str, "");
}

static void earliest_news_of_a_doubt_sets_its_time(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	pass(fixture, 5 * SECOND);
	doubt_by(fixture, 0);
	doubt_by(fixture, 1500 * MILLISECOND);
	pass(fixture, 600 * MILLISECOND);
	assert_string_equal(fixture->received->str, "X@1=NaN ");
}

static void outage_that_a_paused_client_slept_through_is_forgotten(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	subscriber_pause(&fixture->client);
	doubt_by(fixture, 0);
	pass(fixture, 3 * SECOND);
	answer(&fixture->old, asked_of(&fixture->old), 100, "10");
	doubt_by(fixture, 0);
	subscriber_resume(&fixture->client);
	assert_string_equal(fixture->received->str, "");
}

static void wait_for_a_first_value_starts_with_the_subscription(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	unsubscribe(fixture, "X@1");
	pass(fixture, 10 * SECOND);
	subscribe(fixture, "X@1");
	assert_string_equal(fixture->received->str, "");
}

static void relay_that_was_let_go_waits_afresh_for_its_next_client(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	greet(fixture, ITSELF, EPOCH);
	say(&fixture->dependent, (struct message){MESSAGE_WANT, .want = {span_of("X"), .request = 1,
	                                                                 .radius = FIXED_ONE}});
	unsubscribe(fixture, "X@1");
	say(&fixture->dependent, (struct message){.kind = MESSAGE_DROP});
	assign(fixture, MEMBER_NONE);
	pass(fixture, 1900 * MILLISECOND);
	subscribe(fixture, "X@1");
	pass(fixture, 200 * MILLISECOND);
	assert_string_equal(fixture->received->str, "");
}

static void client_that_keeps_coming_back_costs_no_messages(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);

	for (int poll = 0; poll < 50; poll++) {
		subscriber_clear(&fixture->client);
		pass(fixture, 300 * MILLISECOND);
		subscribe(fixture, "X@1");
	}
	assert_int_equal(fixture->source.counts[MESSAGE_NEED], 1);
}

/* Its client gets 20, 30 and 40, unless the third is on other terms. */
static size_t say_three(struct fixture *fixture, uint64_t sequence, fixed last_bound,
                        bool is_throttled)
{
	struct want want = asked_of(&fixture->old);
	struct message news[3];

	for (int i = 0; i < 3; i++) {
		news[i] = (struct message){MESSAGE_UPDATE,
		                           .update = {.slot = want.slot,
		                                      .request = want.request,
		                                      .bound = i == 2 ? last_bound : want.radius,
		                                      .reading.sequence = sequence + i}};
		value_from_plain(&news[i].update.reading.value, 20 + 10 * i, 0);
	}
	return trunk_receive_steady(fixture->old.trunk, news, 3, &is_throttled);
}

static void run_of_updates_is_taken_only_while_it_is_steady_and_not_held(void **state)
{
	struct fixture *fixture = begin(state, TAGGING_REPOSITORY);
	fixed radius = asked_of(&fixture->old).radius;

	assert_int_equal(say_three(fixture, 101, radius, true), 0);
	assert_int_equal(say_three(fixture, 100, radius, false), 0);
	assert_int_equal(say_three(fixture, 101, UNBOUNDED, false), 2);
	assert_int_equal(say_three(fixture, 103, radius, false), 3);
	assert_string_equal(fixture->received->str, "X@1=20 X@1=30 X@1=20 X@1=30 X@1=40 ");
	assert_int_equal(node_stats(fixture->node).load.updates_in, 6);
}

#define scene(name) cmocka_unit_test_teardown(name, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene(after_tighten_relax_tighten_the_first_confirmation_is_not_the_last),
		scene(bound_is_looser_as_soon_as_that_is_asked),
		scene(move_settles_only_when_the_new_provider_has_vouched),
		scene(older_value_of_a_new_provider_is_neither_taken_nor_vouched_for),
		scene(provider_fetches_a_value_as_new_as_its_newcomer_holds),
		scene(update_for_a_supply_that_was_dropped_is_ignored),
		scene(untagged_value_is_reported_to_the_source_that_keeps_the_record),
		scene(source_hears_of_a_tighter_need_before_it_is_vouched_for),
		scene(dependent_that_expects_another_node_is_turned_away),
		scene(losing_the_source_drops_every_link_and_rejoining_restates_all_demand),
		scene(match_after_a_rejoin_outlasts_the_deletion_before_it),
		scene(doubt_in_which_tags_were_missed_does_not_end_with_the_old_value),
		scene(each_doubt_is_timed_afresh),
		scene(earliest_news_of_a_doubt_sets_its_time),
		scene(outage_that_a_paused_client_slept_through_is_forgotten),
		scene(wait_for_a_first_value_starts_with_the_subscription),
		scene(relay_that_was_let_go_waits_afresh_for_its_next_client),
		scene(client_that_keeps_coming_back_costs_no_messages),
		scene(run_of_updates_is_taken_only_while_it_is_steady_and_not_held),
	};

	return cmocka_run_group_tests_name("protocol", tests, NULL, NULL);
}
