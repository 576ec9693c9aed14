/*
 * Publishers at every kind of node write to three sources, while links break and nodes fail. Each
 * write makes an item of its own, so the sources show whether and in what order it was made.
 */
#include "publishing/session.h"
#include "source/item.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { DEFAULT_SEEDS = 60, MOVES = 400, WRITERS = 4, DEGREE = 8 };

/* A silent link is given up within --stale-after, and the owner is then awaited for as long. */
#define LONGEST_WAIT (4500 * MILLISECOND)

static const char *const prefixes[] = {"A", "B", "C"};

struct attempt {
	char name[32];
	nanos sent_at;
	bool is_confirmed;
	bool was_not_made; /* so the reply said */
};

struct writer {
	struct life *life;
	struct site *site;
	struct session *session; /* NULL once its node is dead */
	GPtrArray *attempts;
	guint replies;
};

struct life {
	struct overlay *overlay;
	GPtrArray *sources; /* every run of each */
	GPtrArray *writers;
	unsigned *statuses;
};

static int below(const struct life *life, size_t limit)
{
	return overlay_random(life->overlay, limit);
}

/* 0 if that run of a source does not have the write. */
static uint64_t sequence_at(const struct site *source, const struct attempt *attempt)
{
	const struct source_item *item = source_item_find(source->source, span_of(attempt->name));

	return item && item->is_published ? source_item_reading(item).sequence : 0;
}

static unsigned times_made(const struct life *life, const struct attempt *attempt)
{
	unsigned count = 0;

	for (guint i = 0; i < life->sources->len; i++)
		count += sequence_at(life->sources->pdata[i], attempt) > 0;
	return count;
}

static void on_replied(void *owner, void *tag, const struct write_reply *reply)
{
	struct writer *writer = owner;
	struct overlay *overlay = writer->life->overlay;
	struct attempt *attempt = tag;

	if (attempt != writer->attempts->pdata[writer->replies++])
		overlay_violate(overlay, "the reply for %s is out of order", attempt->name);
	if (!reply)
		return;
	writer->life->statuses[reply->status]++;
	if (reply->status == WRITE_DONE && reply->outcomes[0] != 1)
		overlay_violate(overlay, "%s was made twice", attempt->name);
	if (network_now(overlay->network) - attempt->sent_at > LONGEST_WAIT)
		overlay_violate(overlay, "the reply for %s took too long", attempt->name);
	attempt->is_confirmed = reply->status == WRITE_DONE;
	attempt->was_not_made =
		!attempt->is_confirmed &&
		!g_strstr_len(reply->error.bytes, (gssize)reply->error.length, "may or may not");
}

static void on_ready(void *owner)
{
}

static struct site *any_site(const struct life *life)
{
	const GPtrArray *repositories = life->overlay->repositories;

	return below(life, 2) ? overlay_owner(life->overlay, prefixes[below(life, 3)])
	                      : repositories->pdata[below(life, repositories->len)];
}

static void writer_free(gpointer pointer)
{
	struct writer *writer = pointer;

	g_ptr_array_unref(writer->attempts);
	g_free(writer);
}

static void add_writer(struct life *life, struct site *site)
{
	static const struct session_kind kind = {.replied = on_replied, .ready = on_ready};
	struct writer *writer = g_new(struct writer, 1);

	site_enter(site);
	*writer = (struct writer){life, site, session_open(site->publishing, &kind, writer),
	                          .attempts = g_ptr_array_new_with_free_func(g_free)};
	g_ptr_array_add(life->writers, writer);
}

static void hang_up(struct writer *writer)
{
	site_enter(writer->site);
	g_clear_pointer(&writer->session, session_close);
}

static void write_one(struct life *life, guint number)
{
	struct writer *writer = life->writers->pdata[number];
	struct attempt *attempt = g_new0(struct attempt, 1);

	g_snprintf(attempt->name, sizeof(attempt->name), "%s/%u/%u", prefixes[below(life, 3)],
	           number, writer->attempts->len);
	struct write write = {WRITE_IF_NEW, .name = span_of(attempt->name), .value = value_nan};

	attempt->sent_at = site_enter(writer->site)->now;
	g_ptr_array_add(writer->attempts, attempt);
	if (!session_submit(writer->session,
	                    &(struct write_request){REQUEST_WRITE, 1, .writes = &write}, attempt,
	                    0))
		g_ptr_array_remove(writer->attempts, attempt);
}

static void kill_or_restart(struct life *life, struct site *site)
{
	struct overlay *overlay = life->overlay;

	if (site == overlay->source)
		return;
	if (site->is_dead && site->source)
		g_ptr_array_add(life->sources, overlay_start_other_source(overlay, site->owner));
	if (site->is_dead)
		return;
	for (guint i = 0; i < life->writers->len; i++)
		if (((struct writer *)life->writers->pdata[i])->site == site)
			hang_up(life->writers->pdata[i]);
	overlay_kill(overlay, site);
	if (!site->source)
		overlay_start_repository(overlay, DEGREE);
}

static void make_move(struct life *life)
{
	guint number = life->writers->len - 1 - below(life, WRITERS);
	struct writer *writer = life->writers->pdata[number];
	struct site *site = any_site(life), *other = any_site(life);
	int choice = below(life, 100);

	if (choice < 2)
		kill_or_restart(life, site);
	else if (choice < 8)
		site_reset_links(site, other);
	else if (choice < 14)
		site_set_cut(site, other, below(life, 3) == 0);
	else if (choice < 15)
		hang_up(writer);
	else if (writer->session)
		for (int count = 1 + below(life, 4); count > 0; count--)
			write_one(life, number);
	else if (!site->is_dead)
		add_writer(life, site);
	overlay_run_for(life->overlay, below(life, below(life, 25) ? 6 : 1500) * MILLISECOND);
}

static void check_order(const struct writer *writer, const struct site *source)
{
	uint64_t last = 0;

	for (guint i = 0; i < writer->attempts->len; i++) {
		const struct attempt *attempt = writer->attempts->pdata[i];
		uint64_t sequence = sequence_at(source, attempt);

		if (sequence && sequence < last)
			overlay_violate(writer->life->overlay, "%s was made too early",
			                attempt->name);
		last = MAX(last, sequence);
	}
}

static void check_writer(const struct writer *writer)
{
	const struct life *life = writer->life;

	if (writer->replies < writer->attempts->len)
		overlay_violate(life->overlay, "a write at %s got no reply", writer->site->address);
	for (guint i = 0; i < writer->attempts->len; i++) {
		const struct attempt *attempt = writer->attempts->pdata[i];
		unsigned times = times_made(life, attempt);

		if (times < attempt->is_confirmed || times > !attempt->was_not_made)
			overlay_violate(life->overlay, "%s was made %u times", attempt->name,
			                times);
	}
	for (guint i = 0; i < life->sources->len; i++)
		check_order(writer, life->sources->pdata[i]);
}

static char *live(uint32_t seed, unsigned *statuses)
{
	struct overlay *overlay = overlay_new((struct source_options){0}, seed);
	struct life life = {overlay, g_ptr_array_new(), g_ptr_array_new_with_free_func(writer_free),
	                    statuses};

	overlay->longest_delay = (1 + below(&life, 20)) * MILLISECOND;
	g_ptr_array_add(life.sources, overlay->source);
	g_ptr_array_add(life.sources, overlay_start_other_source(overlay, prefixes[1]));
	g_ptr_array_add(life.sources, overlay_start_other_source(overlay, prefixes[2]));
	overlay_start_repository(overlay, DEGREE);
	overlay_start_repository(overlay, DEGREE);
	overlay_run_for(overlay, SECOND);
	for (int i = 0; i < WRITERS; i++)
		add_writer(&life, any_site(&life));
	for (int i = 0; i < MOVES; i++)
		make_move(&life);
	overlay_run_for(overlay, LONGEST_WAIT);
	for (guint i = 0; i < life.writers->len; i++) {
		check_writer(life.writers->pdata[i]);
		hang_up(life.writers->pdata[i]);
	}
	char *violation = g_steal_pointer(&overlay->violation);

	overlay_free(overlay);
	g_ptr_array_unref(life.writers);
	g_ptr_array_unref(life.sources);
	return violation;
}

static void each_write_is_made_once_at_most_in_order_and_as_its_reply_says(void **state)
{
	uint32_t first = setting("FIRST_SEED", 0);
	unsigned statuses[WRITE_STATUSES] = {0};

	for (uint32_t seed = first; seed < first + setting("SEEDS", DEFAULT_SEEDS); seed++) {
		g_autofree char *violation = live(seed, statuses);

		if (violation)
			fail_msg("seed %u: %s", seed, violation);
	}
	assert_true(statuses[WRITE_DONE] > 2 * statuses[WRITE_UNAVAILABLE]);
	assert_true(statuses[WRITE_UNAVAILABLE] > 0);
}

static void keep_status(void *status, void *tag, const struct write_reply *reply)
{
	*(enum write_status *)status = reply->status;
}

/* Publishes both items in one request, as MQTT does with the fields of a message. */
static enum write_status write_pair(struct overlay *overlay, const char *first, const char *second,
                                    nanos own_time)
{
	static const struct session_kind kind = {.replied = keep_status, .ready = on_ready};
	struct write writes[] = {
		{.name = span_of(first), .value = value_nan, .own_time = own_time},
		{.name = span_of(second), .value = value_nan, .own_time = own_time}};
	struct write_request request = {REQUEST_WRITE_SOME, 2, {writes}, .is_divisible = true};
	enum write_status status = WRITE_STATUSES;

	site_enter(overlay->source);
	struct session *session = session_open(overlay->source->publishing, &kind, &status);

	assert_true(session_submit(session, &request, NULL, 0));
	overlay_run_for(overlay, LONGEST_WAIT);
	site_enter(overlay->source);
	session_close(session);
	return status;
}

static void a_late_or_refused_part_does_not_hide_that_another_was_lost(void **state)
{
	struct overlay *overlay = overlay_begin(state, (struct source_options){0});
	struct site *other = overlay_start_other_source(overlay, "B");

	overlay_run_for(overlay, SECOND);
	assert_int_equal(write_pair(overlay, "A", "B", 2), WRITE_DONE);
	assert_int_equal(write_pair(overlay, "A", "B", 1), WRITE_LATE);
	assert_int_equal(write_pair(overlay, "=A", "B", 3), WRITE_INVALID);
	overlay_kill(overlay, other);
	assert_int_equal(write_pair(overlay, "A", "B", 1), WRITE_UNAVAILABLE);
	assert_int_equal(write_pair(overlay, "B", "A", 1), WRITE_UNAVAILABLE);
	assert_int_equal(write_pair(overlay, "=A", "B", 4), WRITE_UNAVAILABLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(a_late_or_refused_part_does_not_hide_that_another_was_lost),
		cmocka_unit_test(each_write_is_made_once_at_most_in_order_and_as_its_reply_says),
	};

	return cmocka_run_group_tests_name("writers", tests, NULL, NULL);
}
