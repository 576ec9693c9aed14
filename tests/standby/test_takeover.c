/* What users see of each fault, at the replicas and at repositories. */
#include "core/state/node_state.h"
#include "tests/standby/fleet.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#define A (&fleet->boxes[0])
#define B (&fleet->boxes[1])
#define C (&fleet->boxes[2])
#define STEP (20 * MILLISECOND)

static int set_up(void **state)
{
	*state = fleet_new(1);
	return 0;
}

static int tear_down(void **state)
{
	struct fleet *fleet = *state;

	if (g_getenv("VERBOSE"))
		g_print("%s", fleet->log->str);
	assert_null(fleet->history.violation);
	fleet_free(fleet);
	return 0;
}

static void await_ready(struct box *box)
{
	for (int i = 0; i < 500 && !box_is_ready(box); i++)
		fleet_run_for(box->fleet, STEP);
	assert_true(box_is_ready(box));
}

static void start(struct box *box)
{
	box_start(box, false);
	await_ready(box);
}

static void start_pair(struct fleet *fleet)
{
	start(A);
	start(B);
	assert_ptr_equal(fleet_leader(fleet), A);
}

static struct user *reader_at(struct fleet *fleet, struct site *site, const char *channel)
{
	struct user *user = user_new(fleet, site);

	user_subscribe(user, channel);
	fleet_run_for(fleet, 5 * STEP);
	return user;
}

static void publish(struct user *user, const char *item, const char *value)
{
	while (!user_publish(user, item, value))
		fleet_run_for(user->fleet, MILLISECOND);
	fleet_run_for(user->fleet, 2 * STEP);
}

static void assert_reads(struct box *box, const char *item, const char *value)
{
	assert_string_equal(user_value(reader_at(box->fleet, box->site, item), item), value);
}

/* A publisher and a reader of one item, at two repositories. */
struct traffic {
	struct fleet *fleet;
	struct user *publisher, *reader;
};

/* Returns the longest time for which either got nothing new. */
static nanos keep_up(struct traffic *traffic, nanos duration)
{
	struct fleet *fleet = traffic->fleet;
	nanos end = fleet_now(fleet) + duration, moved_at = fleet_now(fleet), longest = 0;
	unsigned acknowledged = fleet->history.acknowledged;
	int64_t read = traffic->reader->last[0];

	while (fleet_now(fleet) < end) {
		user_exchange(traffic->publisher, 0);
		fleet_run_for(fleet, STEP);
		longest = MAX(longest, fleet_now(fleet) - moved_at);
		if (fleet->history.acknowledged > acknowledged && traffic->reader->last[0] > read) {
			moved_at = fleet_now(fleet);
			acknowledged = fleet->history.acknowledged;
			read = traffic->reader->last[0];
		}
	}
	return longest;
}

/* They are given only the first leader's address. */
static struct traffic start_traffic(struct fleet *fleet)
{
	struct site *first = fleet_add_repository(fleet, "a");
	struct site *second = fleet_add_repository(fleet, "a");

	fleet_run_for(fleet, SECOND);
	struct traffic traffic = {fleet, user_new(fleet, first), reader_at(fleet, second, "h0")};

	keep_up(&traffic, 2 * SECOND);
	return traffic;
}

static unsigned refusals(const struct user *user)
{
	unsigned count = 0;

	for (int status = WRITE_DONE + 1; status < WRITE_STATUSES; status++)
		count += user->replies[status];
	return count;
}

static bool has_event(const struct site *site, enum event_kind kind, const char *subject)
{
	for (const GList *each = site->node->events.head; each; each = each->next) {
		const struct node_event *event = each->data;

		if (event->kind == kind && (!subject || !strcmp(event->subject, subject)))
			return true;
	}
	return false;
}

static void a_takeover_is_among_the_events_of_every_node(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct site *repository = fleet_add_repository(fleet, "a");

	fleet_run_for(fleet, SECOND);
	assert_true(has_event(A->site, EVENT_REPLICA_UP, "b"));
	assert_false(has_event(B->site, EVENT_TAKEOVER, NULL));
	box_kill(A);
	fleet_run_for(fleet, 3 * SECOND);
	assert_true(has_event(B->site, EVENT_REPLICA_LOST, "a"));
	assert_true(has_event(B->site, EVENT_TAKEOVER, NULL));
	assert_true(has_event(repository, EVENT_TAKEOVER, NULL));
}

static void a_stopped_leader_hands_over_with_no_nan_and_no_refusal(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);
	struct user *at_standby = reader_at(fleet, B->site, "h0");

	/* New names wait for the store, so these are still queued when the signal comes. */
	for (int i = 0; i < 200; i++) {
		g_autofree char *name = g_strdup_printf("new%d", i);

		assert_true(user_publish(i % 2 ? traffic.publisher : at_standby, name, "1"));
		fleet_run_for(fleet, MILLISECOND / 10);
		if (i == 100)
			box_stop(A);
	}
	assert_in_range(keep_up(&traffic, 5 * SECOND), 0, 200 * MILLISECOND);
	assert_false(box_is_running(A));
	assert_int_equal(refusals(traffic.publisher) + refusals(at_standby), 0);
	assert_int_equal(traffic.reader->nans + at_standby->nans, 0);
	assert_reads(B, "=sum(\"new*\")", "200");
}

/* New names wait for the store, so several publishers' replies are unsent at the handover. */
static void a_handover_makes_no_write_twice_that_came_through_the_standby(void **state)
{
	struct fleet *fleet = *state;

	A->definition = B->definition = "=avg(X,1m)";
	start_pair(fleet);
	struct user *first = user_new(fleet, B->site), *second = user_new(fleet, B->site);

	publish(first, "Y", "1");
	assert_true(user_publish(first, "X", "10") && user_publish(second, "X", "20"));
	fleet_run_for(fleet, 3 * MILLISECOND / 2);
	box_stop(A);
	fleet_run_for(fleet, SECOND);
	assert_int_equal(refusals(first) + refusals(second), 0);
	assert_reads(B, "D", "15");
}

/* The repository could hear of the new leader before it has the old one's last replies. */
static void a_handover_refuses_nothing_at_a_repository_nearer_to_the_standby(void **state)
{
	struct fleet *fleet = *state;

	A->detour = 60 * MILLISECOND;
	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);

	box_stop(A);
	keep_up(&traffic, 3 * SECOND);
	assert_false(box_is_running(A));
	assert_int_equal(refusals(traffic.publisher), 0);
}

/* The link is full for longer than the quarter of --stale-after in which nodes are to answer. */
static void a_handover_waits_for_replies_that_are_queued_on_a_full_link(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);

	site_set_choked(A->site, traffic.publisher->site, true);
	keep_up(&traffic, 5 * STEP);
	box_stop(A);
	keep_up(&traffic, 700 * MILLISECOND);
	site_set_choked(A->site, traffic.publisher->site, false);
	keep_up(&traffic, SECOND);
	assert_ptr_equal(fleet_leader(fleet), B);
	assert_int_equal(refusals(traffic.publisher), 0);
}

static void a_killed_leader_is_replaced_within_a_second_with_no_nan(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);
	struct user *at_standby = reader_at(fleet, B->site, "h0");

	box_kill(A);
	assert_in_range(keep_up(&traffic, 5 * SECOND), 0, 300 * MILLISECOND);
	assert_int_equal(traffic.reader->nans + at_standby->nans, 0);
}

static void a_frozen_leader_is_replaced_and_wakes_as_a_standby(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);
	struct user *left_behind = reader_at(fleet, A->site, "h0");

	site_set_frozen(A->site, true);
	assert_in_range(keep_up(&traffic, 6 * SECOND), 0, 2 * SECOND);
	int64_t latest = fleet->history.known[0];

	site_set_frozen(A->site, false);
	struct user *newcomer = user_new(fleet, A->site);

	user_subscribe(newcomer, "h0");
	newcomer->last[0] = latest;
	keep_up(&traffic, SECOND);
	assert_null(left_behind->session);
	assert_true(box_is_ready(A));
	assert_ptr_equal(fleet_leader(fleet), B);
	assert_int_equal(fleet->etcd.roster.count, 2);
}

static void a_leader_that_is_cut_off_acknowledges_nothing_and_goes_nan(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);
	struct user *publisher = user_new(fleet, A->site);

	site_set_side(A->site, 1);
	A->is_cut_from_etcd = true;
	user_exchange(publisher, 0);
	assert_in_range(keep_up(&traffic, 4 * SECOND), 0, 2 * SECOND);
	assert_int_equal(publisher->replies[WRITE_DONE], 0);
	assert_reads(A, "h0", "NaN");
}

static void a_write_that_waited_at_a_replaced_leader_cannot_undo_a_later_one(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	site_set_side(A->site, 1);
	A->is_cut_from_etcd = true;
	fleet_run_for(fleet, 2 * SECOND);
	struct user *impatient = user_new(fleet, A->site);

	publish(impatient, "X", "1");
	user_disconnect(impatient);
	publish(user_new(fleet, B->site), "X", "2");
	site_set_side(A->site, 0);
	A->is_cut_from_etcd = false;
	await_ready(A);
	fleet_run_for(fleet, 3 * SECOND);
	assert_reads(B, "X", "2");
}

/* The leader dies as soon as the standby's reader has a value, and comes back with its store. */
static void a_frozen_standbys_reader_never_gets_an_older_value_from_a_store(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct user *publisher = user_new(fleet, A->site), *reader = reader_at(fleet, B->site, "X");

	publish(publisher, "X", "1");
	publish(publisher, "still", "1");
	fleet_run_for(fleet, 7 * SECOND);
	while (!user_publish(publisher, "X", "2"))
		fleet_run_for(fleet, MILLISECOND);
	for (int i = 0; i < 100 && strcmp(user_value(reader, "X"), "2") != 0; i++)
		fleet_run_for(fleet, MILLISECOND);
	assert_string_equal(user_value(reader, "X"), "2");
	site_set_frozen(B->site, true);
	box_kill(A);
	start(A);
	site_set_frozen(B->site, false);
	fleet_run_for(fleet, SECOND);
	assert_reads(B, "still", "1");
	assert_reads(B, "X", "NaN");
}

static void the_log_names_the_right_replicas_under_load(void **state)
{
	struct fleet *fleet = *state;

	start(A);
	struct traffic traffic = start_traffic(fleet);
	struct user *busy = user_new(fleet, A->site);

	box_start(B, false);
	/* Long turns have each answer from etcd come together with a write. */
	for (int i = 0; i < 500 && !box_is_ready(B); i++) {
		site_set_frozen(A->site, true);
		fleet_run_for(fleet, STEP);
		site_set_frozen(A->site, false);
		user_exchange(busy, 1);
		fleet_run_for(fleet, MILLISECOND / 2);
	}
	assert_contains(fleet->log->str, "a: the replica at b stands by");
	keep_up(&traffic, SECOND);
	site_set_frozen(A->site, true);
	keep_up(&traffic, 2 * SECOND);
	assert_contains(fleet->log->str, "r1: lost the source at a: another has taken its place");
}

static void a_leader_goes_on_alone_when_its_standby_dies_or_freezes(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	start(C);
	struct traffic traffic = start_traffic(fleet);
	uint64_t joins = fleet->sent[MESSAGE_JOIN];

	box_kill(B);
	assert_in_range(keep_up(&traffic, 3 * SECOND), 0, 100 * MILLISECOND);
	site_set_frozen(C->site, true);
	assert_in_range(keep_up(&traffic, 3 * SECOND), 0, 900 * MILLISECOND);
	assert_int_equal(traffic.reader->nans + refusals(traffic.publisher), 0);
	assert_int_equal(fleet->sent[MESSAGE_JOIN], joins);
}

static void a_new_standby_catches_up_in_slices_under_load(void **state)
{
	struct fleet *fleet = *state;

	g_clear_pointer(&A->store, memory_store_free);
	g_clear_pointer(&B->store, memory_store_free);
	start(A);
	struct traffic traffic = start_traffic(fleet);
	struct user *publisher = user_new(fleet, A->site);

	for (int i = 0; i < 50000; i++) {
		g_autofree char *name = g_strdup_printf("n%d", i);

		assert_true(user_publish(publisher, name, "1"));
	}
	box_start(B, false);
	assert_in_range(keep_up(&traffic, SECOND), 0, 2 * STEP);
	assert_true(box_is_ready(B));
	box_kill(A);
	keep_up(&traffic, SECOND);
	assert_reads(B, "=sum(\"n*\")", "50000");
}

static void nothing_stops_while_etcd_is_down(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);

	fleet->is_etcd_down = true;
	assert_in_range(keep_up(&traffic, 10 * SECOND), 0, 2 * STEP);
	fleet->is_etcd_down = false;
	assert_in_range(keep_up(&traffic, 5 * SECOND), 0, 2 * STEP);
	etcd_model_forget(&fleet->etcd);
	assert_in_range(keep_up(&traffic, 5 * SECOND), 0, 2 * STEP);
	assert_int_equal(fleet->etcd.roster.count, 2);
	assert_int_equal(traffic.reader->nans, 0);
}

static void a_far_standby_costs_one_round_trip(void **state)
{
	struct fleet *fleet = *state;

	fleet->delay = 80 * MILLISECOND;
	start_pair(fleet);
	fleet_run_for(fleet, SECOND);
	struct traffic traffic = start_traffic(fleet);

	keep_up(&traffic, 3 * SECOND);
	traffic.reader->nans = 0;
	assert_in_range(keep_up(&traffic, 10 * SECOND), 0, 100 * MILLISECOND);
	assert_int_equal(traffic.reader->nans, 0);
}

static void a_standby_that_is_too_far_says_why_it_is_not_listed(void **state)
{
	struct fleet *fleet = *state;

	fleet->delay = 200 * MILLISECOND;
	start(A);
	box_start(B, false);
	fleet_run_for(fleet, 10 * SECOND);
	assert_false(box_is_ready(B));
	assert_contains(fleet->log->str, "take over 375 ms");
}

static void after_a_restart_of_all_only_one_that_was_current_leads(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	start(C);
	struct user *publisher = user_new(fleet, A->site);

	publish(publisher, "X", "1");
	box_kill(C);
	publish(publisher, "X", "2");
	fleet_run_for(fleet, 6 * SECOND);
	box_kill(A);
	box_kill(B);
	box_start(C, false);
	fleet_run_for(fleet, 10 * SECOND);
	assert_false(box_is_ready(C));
	assert_contains(fleet->log->str, "--force-leader");
	start(B);
	await_ready(C);
	assert_reads(C, "X", "2");
}

static void an_operator_must_force_a_leader_if_etcd_has_forgotten_all(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	publish(user_new(fleet, A->site), "X", "1");
	fleet_run_for(fleet, 6 * SECOND);
	box_kill(A);
	box_kill(B);
	etcd_model_forget(&fleet->etcd);
	box_start(A, false);
	fleet_run_for(fleet, 10 * SECOND);
	assert_false(box_is_ready(A));
	box_start(B, true);
	await_ready(A);
	assert_reads(A, "X", "1");
}

static void a_leader_that_restarts_defers_to_a_standby_that_lacks_etcd(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	publish(user_new(fleet, A->site), "X", "1");
	B->is_cut_from_etcd = true;
	box_kill(A);
	fleet_run_for(fleet, 5 * SECOND);
	box_start(A, false);
	fleet_run_for(fleet, 10 * SECOND);
	B->is_cut_from_etcd = false;
	await_ready(A);
	assert_reads(A, "X", "1");
}

static void a_replica_with_no_store_leads_only_if_all_are_empty(void **state)
{
	struct fleet *fleet = *state;

	g_clear_pointer(&A->store, memory_store_free);
	g_clear_pointer(&B->store, memory_store_free);
	start_pair(fleet);
	publish(user_new(fleet, A->site), "X", "1");
	site_set_frozen(B->site, true);
	box_kill(A);
	box_start(A, false);
	fleet_run_for(fleet, 10 * SECOND);
	site_set_frozen(B->site, false);
	await_ready(A);
	assert_reads(A, "X", "1");
	fleet_run_for(fleet, SECOND);
	box_kill(A);
	box_kill(B);
	box_start(A, false);
	start(B);
}

static void holds_carry_over(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct user *gone = user_new(fleet, A->site), *staying = user_new(fleet, B->site);
	struct user *reader = reader_at(fleet, B->site, "*");

	session_set_mode(gone->session, HOLD_ALL);
	session_set_mode(staying->session, HOLD_ALL);
	publish(gone, "gone", "1");
	publish(staying, "staying", "2");
	publish(user_new(fleet, A->site), "free", "3");
	box_kill(A);
	fleet_run_for(fleet, 5 * SECOND);
	assert_string_equal(user_value(reader, "gone"), "NaN");
	assert_string_equal(user_value(reader, "staying"), "2");
	user_disconnect(staying);
	fleet_run_for(fleet, 5 * SECOND);
	assert_string_equal(user_value(reader, "staying"), "NaN");
	assert_string_equal(user_value(reader, "free"), "3");
}

static void expiry_counts_from_the_publish(void **state)
{
	struct fleet *fleet = *state;

	A->expire_after = B->expire_after = 10 * SECOND;
	start(A);
	publish(user_new(fleet, A->site), "E", "1");
	nanos expires_at = fleet_now(fleet) + 10 * SECOND;

	fleet_run_for(fleet, 3 * SECOND);
	start(B);
	box_kill(A);
	fleet_run_for(fleet, expires_at - fleet_now(fleet) - 300 * MILLISECOND);
	assert_reads(B, "E", "1");
	fleet_run_for(fleet, 300 * MILLISECOND);
	assert_reads(B, "E", "NaN");
}

static void deletes_carry_over_even_to_a_replica_that_was_away(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct user *publisher = user_new(fleet, A->site);

	publish(publisher, "n1", "1");
	publish(publisher, "n2", "2");
	publish(publisher, "n4", "4");
	publish(publisher, "n1", NULL);
	box_kill(B);
	publish(publisher, "n2", NULL);
	start(B);
	box_kill(A);
	fleet_run_for(fleet, SECOND);
	assert_reads(B, "=sum(\"n*\")", "4");
}

static void a_defined_window_has_the_samples_of_every_leader(void **state)
{
	struct fleet *fleet = *state;

	A->definition = B->definition = "=avg(X,1m)";
	start(A);
	struct user *publisher = user_new(fleet, A->site);

	publish(publisher, "X", "10");
	start(B);
	publish(publisher, "X", "20");
	publish(publisher, "X", "20");
	box_kill(A);
	fleet_run_for(fleet, SECOND);
	publish(user_new(fleet, B->site), "X", "30");
	assert_reads(B, "D", "20");
}

static void the_functions_for_sensors_carry_over(void **state)
{
	struct fleet *fleet = *state;

	A->definition = B->definition = "=100*hysteresis(X,15,25)+twmin(X,1m)+(twavg(X,1m)<20)";
	start(A);
	struct user *publisher = user_new(fleet, A->site);

	publish(publisher, "X", "10");
	fleet_run_for(fleet, 10 * SECOND);
	publish(publisher, "X", "30");
	publish(publisher, "X", "20");
	nanos published_at = fleet_now(fleet);

	start(B);
	box_kill(A);
	fleet_run_for(fleet, published_at + 5300 * MILLISECOND - fleet_now(fleet));
	assert_reads(B, "=age(X)", "5");
	assert_reads(B, "D", "111");
}

static void an_age_that_a_crash_has_lost_is_unknown_to_the_next_leader_too(void **state)
{
	struct fleet *fleet = *state;

	start(A);
	publish(user_new(fleet, A->site), "X", "1");
	box_kill(A);
	start(A);
	start(B);
	box_kill(A);
	fleet_run_for(fleet, SECOND);
	assert_reads(B, "=age(X)", "NaN");
	publish(user_new(fleet, B->site), "X", "2");
	assert_reads(B, "=age(X)", "0");
}

static void a_takeover_moves_no_repository(void **state)
{
	enum { REPOSITORIES = 12, ITEMS = 20 };
	struct fleet *fleet = *state;
	struct user *readers[REPOSITORIES];

	fleet->degree = 2;
	start_pair(fleet);
	struct user *publisher = user_new(fleet, B->site);

	for (int i = 0; i < ITEMS; i++)
		publish(publisher, (char[]){'n', (char)('a' + i), '\0'}, "1");
	for (int i = 0; i < REPOSITORIES; i++)
		readers[i] = reader_at(fleet, fleet_add_repository(fleet, "a"), "n*@0.5");
	fleet_run_for(fleet, 20 * SECOND);
	memset(fleet->sent, 0, sizeof(fleet->sent));
	box_kill(A);
	fleet_run_for(fleet, 5 * SECOND);
	assert_int_equal(fleet->sent[MESSAGE_ASSIGN], 0);
	assert_in_range(fleet->sent[MESSAGE_WANT], 0, fleet->degree * ITEMS);
	assert_in_range(fleet->sent[MESSAGE_UPDATE], 0, fleet->degree * ITEMS);
	publish(publisher, "na", "5");
	for (int i = 0; i < REPOSITORIES; i++) {
		assert_int_equal(readers[i]->nans, 0);
		assert_string_equal(user_value(readers[i], "na"), "5");
	}
}

static void assert_refused(struct box *box, const char *reason)
{
	box_start(box, false);
	fleet_run_for(box->fleet, SECOND);
	assert_contains(replica_refusal(box->replica), reason);
	assert_int_equal(box->fleet->etcd.roster.count, 1);
	box_kill(box);
}

static void a_standby_that_differs_is_refused_with_the_difference(void **state)
{
	struct fleet *fleet = *state;

	A->owns = WORDS("us/", "ca/");
	start(A);
	B->owns = WORDS("us/");
	assert_refused(B, "the leader has \"--owns ca/\", which this replica lacks");
	B->owns = WORDS("ca/", "us/");
	B->definition = "=X+1";
	assert_refused(B, "this replica has \"--define D=");
	B->definition = NULL;
	memory_store_set_identity(B->store, 101);
	assert_refused(B, "its store is a copy");
	memory_store_set_identity(B->store, 102);
	start(B);
}

static void another_source_follows_a_takeover(void **state)
{
	struct fleet *fleet = *state;

	A->owns = B->owns = WORDS("us/");
	start_pair(fleet);
	struct site *london = network_add(
		fleet->network,
		&(struct site_options){{.degree = 4},
	                               .address = "london",
	                               .join = WORDS("b"),
	                               .owns = WORDS("uk/"),
	                               .source = &(struct source_options){.name = "london",
	                                                                  .epoch = 1,
	                                                                  .address = "london"}},
		NULL);

	fleet_run_for(fleet, 2 * SECOND);
	struct user *there = reader_at(fleet, london, "=\"us/X\"+\"uk/X\"");
	struct user *here = reader_at(fleet, B->site, "uk/X");

	publish(here, "uk/X", "1");
	publish(there, "us/X", "2");
	fleet_run_for(fleet, SECOND);
	there->nans = here->nans = 0;
	box_kill(A);
	fleet_run_for(fleet, 300 * MILLISECOND);
	publish(there, "us/X", "4");
	fleet_run_for(fleet, 5 * SECOND);
	assert_string_equal(user_value(there, "=\"us/X\"+\"uk/X\""), "5");
	assert_string_equal(user_value(here, "uk/X"), "1");
	assert_int_equal(there->nans + here->nans, 0);
}

static void a_tuple_goes_on_across_a_takeover(void **state)
{
	struct fleet *fleet = *state;

	start_pair(fleet);
	struct traffic traffic = start_traffic(fleet);

	publish(traffic.publisher, "bid", "10.00");
	publish(traffic.publisher, "ask", "10.10");
	struct user *far = reader_at(fleet, traffic.reader->site, "=[bid,ask]@0.05");
	struct user *near = reader_at(fleet, B->site, "=[bid,ask]@0.05");

	publish(traffic.publisher, "bid", "10.03");
	box_kill(A);
	keep_up(&traffic, 5 * SECOND);
	publish(traffic.publisher, "ask", "10.20");
	assert_string_equal(user_value(far, "=[bid,ask]"), "[10.03,10.20]");
	assert_string_equal(user_value(near, "=[bid,ask]"), "[10.03,10.20]");
	assert_int_equal(far->nans + near->nans, 0);
}

#define story(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(a_takeover_is_among_the_events_of_every_node),
		story(a_stopped_leader_hands_over_with_no_nan_and_no_refusal),
		story(a_handover_makes_no_write_twice_that_came_through_the_standby),
		story(a_handover_refuses_nothing_at_a_repository_nearer_to_the_standby),
		story(a_handover_waits_for_replies_that_are_queued_on_a_full_link),
		story(a_killed_leader_is_replaced_within_a_second_with_no_nan),
		story(a_frozen_leader_is_replaced_and_wakes_as_a_standby),
		story(a_leader_that_is_cut_off_acknowledges_nothing_and_goes_nan),
		story(a_write_that_waited_at_a_replaced_leader_cannot_undo_a_later_one),
		story(a_frozen_standbys_reader_never_gets_an_older_value_from_a_store),
		story(the_log_names_the_right_replicas_under_load),
		story(a_leader_goes_on_alone_when_its_standby_dies_or_freezes),
		story(a_new_standby_catches_up_in_slices_under_load),
		story(nothing_stops_while_etcd_is_down),
		story(a_far_standby_costs_one_round_trip),
		story(a_standby_that_is_too_far_says_why_it_is_not_listed),
		story(after_a_restart_of_all_only_one_that_was_current_leads),
		story(an_operator_must_force_a_leader_if_etcd_has_forgotten_all),
		story(a_leader_that_restarts_defers_to_a_standby_that_lacks_etcd),
		story(a_replica_with_no_store_leads_only_if_all_are_empty),
		story(holds_carry_over),
		story(expiry_counts_from_the_publish),
		story(deletes_carry_over_even_to_a_replica_that_was_away),
		story(a_defined_window_has_the_samples_of_every_leader),
		story(the_functions_for_sensors_carry_over),
		story(an_age_that_a_crash_has_lost_is_unknown_to_the_next_leader_too),
		story(a_takeover_moves_no_repository),
		story(a_standby_that_differs_is_refused_with_the_difference),
		story(another_source_follows_a_takeover),
		story(a_tuple_goes_on_across_a_takeover),
	};

	if (g_getenv("FILTER"))
		cmocka_set_test_filter(g_getenv("FILTER"));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
