/* When the journal writes, and which times outlast a restart. All of it is on virtual time. */
#include "source/publish.h"
#include "source/restore.h"
#include "source/state.h"
#include "tests/store/memory_store.h"
#include "tests/support/testing.h"

#define MINUTE (60 * SECOND)

/* A source whose disk takes no time. */
struct site {
	nanos now;
	struct memory_store *disk;
	struct source *source;
	struct journal *journal;
	struct holder *feed;
	unsigned records, waits, largest_batch;
};

static void commit(struct site *site)
{
	const struct batch *batch = journal_next_batch(site->journal);

	if (!batch)
		return;
	site->records += batch->records->len;
	site->largest_batch = MAX(site->largest_batch, batch->records->len);
	if (site->disk)
		memory_store_write(site->disk, batch);
	journal_committed(site->journal);
}

static void pass_time(struct site *site, nanos duration)
{
	struct node *node = site->source->node;

	for (nanos end = site->now + duration; site->now < end; commit(site)) {
		site->now = CLAMP(node_deadline(node), site->now + 1, end);
		node_set_time(node, site->now, site->now);
		node_run_timers(node);
	}
}

static void ignore_unheld(void *owner, struct span item)
{
}

static void start(struct site *site)
{
	static const struct holder_kind kind = {.unheld = ignore_unheld};
	struct source_options options = {.node.degree = 1, .epoch = 1, .address = "source"};

	site->source = source_new(node_new(&options.node, &(struct node_host){0}), &options);
	node_set_time(site->source->node, site->now, site->now);
	source_expire_after(site->source, span_of("expiring"), 10 * MINUTE, NULL);
	source_forget_after(site->source, span_of("passing"), 10 * MINUTE, NULL);
	site->journal = memory_store_load(site->disk, site->source);
	commit(site);
	site->feed = holder_open(site->source, &kind, NULL);
	holder_identify(site->feed, 1, 0);
	holder_set_mode(site->feed, HOLD_ALL, NULL);
}

static void crash(struct site *site)
{
	holder_close(site->feed);
	node_free(site->source->node);
}

static void crash_and_restart(struct site *site, nanos outage)
{
	crash(site);
	site->now += outage;
	start(site);
}

static int set_up(void **state)
{
	struct site *site = *state = g_new0(struct site, 1);

	site->now = 1700000000 * SECOND;
	site->disk = memory_store_new();
	start(site);
	return 0;
}

static int tear_down(void **state)
{
	struct site *site = *state;

	crash(site);
	g_clear_pointer(&site->disk, memory_store_free);
	g_free(site);
	return 0;
}

static void make(struct site *site, struct holder *holder, struct write write)
{
	for (; source_write(site->source, holder, &write, 1, NULL) != WRITES_MADE; commit(site))
		assert_in_range(++site->waits, 1, 10);
}

static struct write publishing(const char *item, int number)
{
	struct write write = {.kind = WRITE_PUBLISH, .name = span_of(item)};
	g_autofree char *text = g_strdup_printf("%d", number);

	value_parse(&write.value, text, strlen(text), NULL);
	return write;
}

static const char *value_of(const struct site *site, const char *name)
{
	const struct source_item *item = source_item_find(site->source, span_of(name));

	if (!item || !item->is_published)
		return "absent";
	struct reading reading = source_item_reading(item);

	return g_intern_string(reading.value.text);
}

static void a_busy_item_is_written_once_and_again_when_it_is_quiet(void **state)
{
	struct site *site = *state;

	for (int i = 1; i <= 100; i++) {
		make(site, NULL, publishing("busy", i));
		pass_time(site, SECOND);
	}
	assert_int_equal(site->records, 1);
	pass_time(site, MINUTE);
	assert_int_equal(site->records, 2);
	assert_int_equal(site->waits, 1);
}

static void a_first_value_is_stored_as_late_as_may_be(void **state)
{
	struct site *site = *state;

	make(site, NULL, publishing("once", 1));
	pass_time(site, 3500 * MILLISECOND);
	assert_int_equal(site->records, 1);
	pass_time(site, 100 * MILLISECOND);
	assert_int_equal(site->records, 2);
}

static void a_held_item_is_written_once_however_slow_it_is(void **state)
{
	struct site *site = *state;

	for (int i = 1; i <= 100; i++) {
		make(site, site->feed, publishing("slow", i));
		pass_time(site, MINUTE);
	}
	assert_int_equal(site->records, 1);
	assert_int_equal(site->waits, 1);
}

static void the_own_time_of_a_busy_item_is_never_far_behind(void **state)
{
	struct site *site = *state;
	struct write set, fed;

	for (int i = 1; i <= 100; i++) {
		set = publishing("set", i);
		fed = publishing("fed", i);
		set.own_time = fed.own_time = site->now;
		make(site, NULL, set);
		make(site, site->feed, fed);
		pass_time(site, SECOND);
	}
	assert_int_equal(site->waits, 2);
	crash_and_restart(site, SECOND);
	set.own_time = fed.own_time -= 3 * SECOND;
	assert_int_equal(source_write(site->source, NULL, &set, 1, NULL), WRITES_LATE);
	assert_int_equal(source_write(site->source, NULL, &fed, 1, NULL), WRITES_LATE);
}

static void expiry_counts_from_the_last_repeat_before_a_crash(void **state)
{
	struct site *site = *state;

	for (int i = 0; i < 5; i++) {
		make(site, NULL, publishing("expiring", 1));
		pass_time(site, 4 * MINUTE);
	}
	crash_and_restart(site, MINUTE);
	pass_time(site, 5 * MINUTE - 1);
	assert_string_equal(value_of(site, "expiring"), "1");
	pass_time(site, 1);
	assert_string_equal(value_of(site, "expiring"), "NaN");
}

static void restarts_do_not_put_off_forgetting(void **state)
{
	struct site *site = *state;

	make(site, site->feed, publishing("passing", 1));
	crash_and_restart(site, MINUTE);
	for (int i = 0; i < 3; i++) {
		pass_time(site, 2 * MINUTE);
		crash_and_restart(site, MINUTE);
	}
	pass_time(site, MINUTE - 1);
	assert_string_equal(value_of(site, "passing"), "NaN");
	pass_time(site, 1);
	crash_and_restart(site, 0);
	assert_string_equal(value_of(site, "passing"), "absent");
}

static void a_value_that_was_never_confirmed_does_not_undo_a_deletion(void **state)
{
	struct site *site = *state;
	struct write write = publishing("gone", 1);
	struct restoration unconfirmed = {
		.name = write.name, .value = write.value, .published_at = site->now};

	make(site, site->feed, write);
	pass_time(site, SECOND);
	make(site, NULL, (struct write){.kind = WRITE_DELETE, .name = write.name});
	crash_and_restart(site, SECOND);
	assert_true(holder_may_restore(site->feed, &unconfirmed, 1, NULL));
	assert_int_equal(holder_restore(site->feed, &unconfirmed, 1), 0);
}

static void many_items_that_go_quiet_at_once_are_written_in_slices(void **state)
{
	enum { MANY = 50000 };
	struct site *site = *state;

	g_clear_pointer(&site->disk, memory_store_free);
	for (int i = 0; i < 2 * MANY; i++) {
		g_autofree char *name = g_strdup_printf("item%d", i % MANY);
		struct write write = publishing(name, i);

		if (i == MANY)
			commit(site);
		assert_int_equal(source_write(site->source, NULL, &write, 1, NULL),
		                 i < MANY ? WRITES_REFUSED : WRITES_MADE);
	}
	site->records = site->largest_batch = 0;
	pass_time(site, 4 * SECOND);
	assert_int_equal(site->records, MANY);
	assert_in_range(site->largest_batch, 1, MANY / 5);
}

#define site_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		site_test(a_busy_item_is_written_once_and_again_when_it_is_quiet),
		site_test(a_first_value_is_stored_as_late_as_may_be),
		site_test(a_held_item_is_written_once_however_slow_it_is),
		site_test(the_own_time_of_a_busy_item_is_never_far_behind),
		site_test(expiry_counts_from_the_last_repeat_before_a_crash),
		site_test(restarts_do_not_put_off_forgetting),
		site_test(a_value_that_was_never_confirmed_does_not_undo_a_deletion),
		site_test(many_items_that_go_quiet_at_once_are_written_in_slices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
