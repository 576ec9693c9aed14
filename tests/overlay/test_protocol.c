/* One repository whose peers are played by hand, to put messages in the orders that are rare. */
#include "core/clients/subscriber.h"
#include "repository/repository.h"
#include "tests/support/testing.h"

enum { ITSELF = 5, OLD = 6, NEW = 7, EPOCH = 9 };

struct peer {
	struct link *link; /* NULL once it is closed */
	unsigned counts[MESSAGE_KINDS];
	struct message latest[MESSAGE_KINDS]; /* without their names */
};

struct stage {
	struct subscriber client;
	struct node *node;
	nanos now;
	struct peer source, old, new, dependent;
	GString *received;
};

static void *connect_to(void *context, struct link *link, const char *address)
{
	struct stage *stage = context;
	struct peer *peer = address[0] == 's'   ? &stage->source
	                    : address[0] == 'o' ? &stage->old
	                                        : &stage->new;

	peer->link = link;
	return peer;
}

static bool record(void *transport, const struct message *message)
{
	struct peer *peer = transport;

	peer->counts[message->kind]++;
	peer->latest[message->kind] = *message;
	return true;
}

static void hang_up(void *transport)
{
	((struct peer *)transport)->link = NULL;
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	g_string_append_printf(((struct stage *)subscriber)->received, "%s=%s ",
	                       delivery->channel->text.bytes, delivery->reading->value.text);
	return true;
}

static void pass(struct stage *stage, nanos duration)
{
	for (nanos end = stage->now + duration; stage->now < end;) {
		stage->now += MIN(10 * MILLISECOND, end - stage->now);
		node_set_time(stage->node, stage->now, stage->now);
		node_run_timers(stage->node);
	}
}

static void say(struct peer *peer, struct message message)
{
	if (!message.name.bytes)
		message.name = span_of("X");
	link_receive(peer->link, &message);
}

static void welcome(struct stage *stage, enum tagging tagging)
{
	pass(stage, 600 * MILLISECOND);
	say(&stage->source, (struct message){.kind = MESSAGE_WELCOME,
	                                     .member = ITSELF,
	                                     .epoch = EPOCH,
	                                     .number = tagging,
	                                     .duration = 2 * SECOND});
}

static void assign(struct stage *stage, member_id provider)
{
	say(&stage->source, (struct message){.kind = MESSAGE_ASSIGN,
	                                     .number = provider,
	                                     .member = provider,
	                                     .address = span_of(provider == OLD ? "old" : "new")});
}

static void follow(struct stage *stage, enum channel_kind kind, const char *text)
{
	struct channel *channel = channel_open(stage->node, kind, span_of(text), NULL);

	subscriber_add(&stage->client, channel);
	channel_release(stage->node, channel);
}

static void subscribe(struct stage *stage, const char *text)
{
	follow(stage, CHANNEL_ITEM, text);
}

/* Waits until the need has relaxed. */
static void unsubscribe(struct stage *stage, const char *text)
{
	subscriber_remove(&stage->client, channel_find(stage->node, CHANNEL_ITEM, span_of(text)));
	pass(stage, 5 * SECOND);
}

/* A provider's answer to a request, with the bound that the request asked for. */
static void answer(struct peer *provider, struct message want, uint64_t sequence, const char *value)
{
	struct message update = {.kind = MESSAGE_UPDATE,
	                         .number = want.number,
	                         .radius = want.radius,
	                         .reading.sequence = sequence};

	assert_true(value_parse(&update.reading.value, value, strlen(value), NULL));
	say(provider, update);
}

static struct message asked_of(const struct peer *provider)
{
	return provider->latest[MESSAGE_WANT];
}

/* It has joined, and holds X@1 at 10, sequence 100, from the old provider. */
static struct stage *begin(void **state, enum tagging tagging)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	struct stage *stage = *state = g_new0(struct stage, 1);
	struct repository_options options = {.node = {.degree = 1, .without_heartbeats = true},
	                                     .address = "itself",
	                                     .source_address = "source"};

	stage->node = repository_node(repository_new(
		&options, &(struct node_host){stage, connect_to, record, hang_up, NULL}));
	stage->received = g_string_new("");
	subscriber_init(&stage->client, stage->node, &kind);
	welcome(stage, tagging);
	subscribe(stage, "X@1");
	assign(stage, OLD);
	answer(&stage->old, asked_of(&stage->old), 100, "10");
	assert_string_equal(stage->received->str, "X@1=10 ");
	g_string_truncate(stage->received, 0);
	return stage;
}

static int end(void **state)
{
	struct stage *stage = *state;

	subscriber_clear(&stage->client);
	node_free(stage->node);
	g_string_free(stage->received, TRUE);
	g_free(stage);
	return 0;
}

static void greet(struct stage *stage, member_id expected, uint64_t epoch)
{
	stage->dependent.link = link_accept(stage->node, &stage->dependent);
	say(&stage->dependent,
	    (struct message){.kind = MESSAGE_HELLO, .member = expected, .epoch = epoch});
}

static void after_tighten_relax_tighten_the_first_confirmation_is_not_the_last(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	subscribe(stage, "X@0.1");
	struct message first = asked_of(&stage->old);

	unsubscribe(stage, "X@0.1");
	subscribe(stage, "X@0.1");
	answer(&stage->old, first, 101, "10.2");
	assert_string_equal(stage->received->str, "X@1=10.2 ");
	answer(&stage->old, asked_of(&stage->old), 102, "10.5");
	assert_string_equal(stage->received->str, "X@1=10.2 X@0.1=10.5 ");
}

static void bound_is_looser_as_soon_as_that_is_asked(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	subscribe(stage, "X@5");
	unsubscribe(stage, "X@1");
	subscribe(stage, "X@2");
	assert_string_equal(stage->received->str, "X@5=10 ");
}

static void move_settles_only_when_the_new_provider_has_vouched(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	assign(stage, NEW);
	assert_int_equal(asked_of(&stage->new).floor, 100);
	assert_int_equal(stage->source.counts[MESSAGE_SETTLED] + stage->old.counts[MESSAGE_DROP],
	                 0);
	answer(&stage->new, asked_of(&stage->new), 101, "12");
	assert_int_equal(stage->source.latest[MESSAGE_SETTLED].number, NEW);
	assert_int_equal(stage->old.counts[MESSAGE_DROP], 1);
}

static void older_value_of_a_new_provider_is_neither_taken_nor_vouched_for(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	assign(stage, NEW);
	answer(&stage->old, asked_of(&stage->old), 105, "12");
	answer(&stage->new, asked_of(&stage->new), 103, "11.5");
	subscribe(stage, "X@2");
	assert_string_equal(stage->received->str, "X@1=12 ");
	assert_int_equal(asked_of(&stage->new).floor, 105);
	answer(&stage->new, asked_of(&stage->new), 106, "12.1");
	assert_string_equal(stage->received->str, "X@1=12 X@1=12.1 X@2=12.1 ");
}

static void provider_fetches_a_value_as_new_as_its_newcomer_holds(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	greet(stage, ITSELF, EPOCH);
	say(&stage->dependent,
	    (struct message){
		    .kind = MESSAGE_WANT, .number = 1, .radius = 3 * FIXED_ONE, .floor = 104});
	assert_int_equal(stage->dependent.counts[MESSAGE_UPDATE], 0);
	assert_int_equal(asked_of(&stage->old).floor, 104);
	answer(&stage->old, asked_of(&stage->old), 104, "10.5");
	assert_int_equal(stage->dependent.latest[MESSAGE_UPDATE].reading.sequence, 104);
}

static void update_for_a_supply_that_was_dropped_is_ignored(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);
	struct message dropped = asked_of(&stage->old);

	assign(stage, NEW);
	answer(&stage->new, asked_of(&stage->new), 105, "12");
	assign(stage, OLD);
	answer(&stage->old, dropped, 101, "11");
	say(&stage->old, (struct message){.kind = MESSAGE_VOUCH,
	                                  .number = asked_of(&stage->old).number,
	                                  .radius = asked_of(&stage->old).radius});
	subscribe(stage, "X@2");
	assert_string_equal(stage->received->str, "X@1=12 X@2=12 ");
}

static void untagged_value_is_reported_to_the_source_that_keeps_the_record(void **state)
{
	struct stage *stage = begin(state, TAGGING_SOURCE);

	answer(&stage->old, asked_of(&stage->old), 101, "10.5");
	assert_int_equal(stage->source.latest[MESSAGE_RESYNC].reading.sequence, 101);
}

static void source_hears_of_a_tighter_need_before_it_is_vouched_for(void **state)
{
	struct stage *stage = begin(state, TAGGING_SOURCE);

	subscribe(stage, "X");
	assert_true(stage->source.latest[MESSAGE_RESYNC].radius == 0);
}

static void dependent_that_expects_another_node_is_turned_away(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	greet(stage, ITSELF - 1, EPOCH);
	assert_null(stage->dependent.link);
	greet(stage, ITSELF, EPOCH - 1);
	assert_null(stage->dependent.link);
}

static void losing_the_source_drops_every_link_and_rejoining_restates_all_demand(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	follow(stage, CHANNEL_PATTERN, "Y*@1");
	greet(stage, ITSELF, EPOCH);
	link_closed(stage->source.link, "it was reset");
	assert_true(!stage->old.link && !stage->dependent.link);
	stage->source = (struct peer){0};
	welcome(stage, TAGGING_REPOSITORY);
	assert_int_equal(stage->source.counts[MESSAGE_NEED], 1);
	assert_int_equal(stage->source.counts[MESSAGE_WATCH], 1);
}

static void doubt_by(struct stage *stage, nanos age)
{
	say(&stage->old, (struct message){.kind = MESSAGE_VOUCH,
	                                  .number = asked_of(&stage->old).number,
	                                  .radius = UNBOUNDED,
	                                  .duration = age});
}

static void each_doubt_is_timed_afresh(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	for (int outage = 0; outage < 3; outage++) {
		doubt_by(stage, 0);
		pass(stage, 1500 * MILLISECOND);
		answer(&stage->old, asked_of(&stage->old), 100, "10");
	}
	assert_string_equal(stage->received->str, "");
}

static void earliest_news_of_a_doubt_sets_its_time(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	pass(stage, 5 * SECOND);
	doubt_by(stage, 0);
	doubt_by(stage, 1500 * MILLISECOND);
	pass(stage, 600 * MILLISECOND);
	assert_string_equal(stage->received->str, "X@1=NaN ");
}

static void outage_that_a_paused_client_slept_through_is_forgotten(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	subscriber_pause(&stage->client);
	doubt_by(stage, 0);
	pass(stage, 3 * SECOND);
	answer(&stage->old, asked_of(&stage->old), 100, "10");
	doubt_by(stage, 0);
	subscriber_resume(&stage->client);
	assert_string_equal(stage->received->str, "");
}

static void wait_for_a_first_value_starts_with_the_subscription(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	unsubscribe(stage, "X@1");
	pass(stage, 10 * SECOND);
	subscribe(stage, "X@1");
	assert_string_equal(stage->received->str, "");
}

static void relay_that_was_let_go_waits_afresh_for_its_next_client(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	greet(stage, ITSELF, EPOCH);
	say(&stage->dependent,
	    (struct message){.kind = MESSAGE_WANT, .number = 1, .radius = FIXED_ONE});
	unsubscribe(stage, "X@1");
	say(&stage->dependent, (struct message){.kind = MESSAGE_DROP});
	assign(stage, MEMBER_NONE);
	pass(stage, 1900 * MILLISECOND);
	subscribe(stage, "X@1");
	pass(stage, 200 * MILLISECOND);
	assert_string_equal(stage->received->str, "");
}

static void client_that_keeps_coming_back_costs_no_messages(void **state)
{
	struct stage *stage = begin(state, TAGGING_REPOSITORY);

	for (int poll = 0; poll < 50; poll++) {
		subscriber_clear(&stage->client);
		pass(stage, 300 * MILLISECOND);
		subscribe(stage, "X@1");
	}
	assert_int_equal(stage->source.counts[MESSAGE_NEED], 1);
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
		scene(each_doubt_is_timed_afresh),
		scene(earliest_news_of_a_doubt_sets_its_time),
		scene(outage_that_a_paused_client_slept_through_is_forgotten),
		scene(wait_for_a_first_value_starts_with_the_subscription),
		scene(relay_that_was_let_go_waits_afresh_for_its_next_client),
		scene(client_that_keeps_coming_back_costs_no_messages),
	};

	return cmocka_run_group_tests_name("protocol", tests, NULL, NULL);
}
