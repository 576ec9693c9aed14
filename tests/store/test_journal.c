/*
 * Plays seeded lives of a source, its publishers and its disk, on virtual time. After every step it
 * starts a second source from what is on the disk, as a crash would, and compares the two.
 * SEEDS=10000 plays more lives, and FIRST_SEED=N starts at the one that failed.
 */
#include "source/expiry.h"
#include "source/publish.h"
#include "source/restore.h"
#include "source/state.h"
#include "tests/store/memory_store.h"
#include "tests/support/testing.h"

enum { ITEMS = 5, CLIENTS = 3, MOST_WRITES = 3, MOST_QUEUED = 3, STEPS = 600, DEFAULT_SEEDS = 40 };

/* This client has an identity, and puts its values back after a restart. */
enum { FEED = 0, FEED_IDENTITY = 9 };

#define GRACE (5 * SECOND)
#define SLOWEST_COMMIT (400 * MILLISECOND)
#define EPOCH (1700000000 * SECOND)

static const char *const names[ITEMS] = {"a", "b", "c", "d", "expiring"};

struct command {
	struct write writes[MOST_WRITES];
	size_t count; /* 0 to change the client's hold mode */
	enum hold_mode mode;
	bool is_announced; /* the store has been told of it */
};

struct client {
	struct holder *holder;
	struct command queue[MOST_QUEUED];
	size_t queued;
	bool is_waiting;
};

struct item_story {
	nanos touched_at;        /* by any command, whatever came of it */
	nanos changed_at;        /* by one that was not a mere repeat */
	bool has_lost_deletion;  /* the store was told of one that was then not made */
	bool has_lost_publish;   /* likewise */
	struct value last_value; /* that was acknowledged; absent after a deletion */
	struct restoration fed;  /* the feed's last, if any */
};

struct life {
	uint32_t seed;
	GRand *random;
	nanos now;
	struct memory_store *disk;
	struct source *source;
	struct journal *journal;
	struct batch *out;
	nanos commit_at;
	bool is_full;
	nanos troubled_at; /* when a commit last failed */
	struct client clients[CLIENTS];
	struct item_story stories[ITEMS];
	unsigned last_number;
};

/* How often the lives came to the cases that matter. */
static struct {
	unsigned waits, refusals, values_back, restorations;
} seen;

#define require(life, item, condition)                                                           \
	do {                                                                                     \
		if (!(condition))                                                                \
			fail_msg("seed %u, item %s: %s", (life)->seed, names[item], #condition); \
	} while (0)

static unsigned roll(struct life *life, unsigned sides)
{
	return g_rand_int(life->random) % sides;
}

static const struct source_item *published(const struct source *source, int item)
{
	const struct source_item *found = source_item_find(source, span_of(names[item]));

	return found && found->is_published ? found : NULL;
}

static int index_of(const struct write *write)
{
	return write->name.bytes[0] - 'a';
}

static struct source *start_source(const struct life *life, struct journal **journal)
{
	struct source_options options = {.node.degree = 1, .epoch = 1, .address = "source"};
	struct source *source =
		source_new(node_new(&options.node, &(struct node_host){0}), &options);

	node_set_time(source->node, life->now, EPOCH + life->now);
	source_expire_after(source, span_of("expiring"), 3 * SECOND, NULL);
	*journal = memory_store_load(life->disk, source);
	return source;
}

/*
 * A crash may swallow the news of a lost item, so the feed ignores it and restores the item anyway.
 */
static void ignore_unheld(void *owner, struct span item)
{
}

static struct holder *open_holder(struct source *source, int client)
{
	static const struct holder_kind kind = {.unheld = ignore_unheld};
	struct holder *holder = holder_open(source, &kind, NULL);

	if (client == FEED) {
		holder_identify(holder, FEED_IDENTITY, 0);
		assert_true(holder_set_mode(holder, HOLD_ALL, NULL));
	}
	return holder;
}

static bool is_queued(const struct life *life, int item, bool is_deletion)
{
	for (const struct client *client = life->clients; client < life->clients + CLIENTS;
	     client++)
		for (size_t i = 0; i < client->queued * MOST_WRITES; i++) {
			const struct command *command = &client->queue[i / MOST_WRITES];
			const struct write *write = &command->writes[i % MOST_WRITES];

			if (i % MOST_WRITES < command->count && index_of(write) == item &&
			    (write->kind == WRITE_DELETE) == is_deletion)
				return true;
		}
	return false;
}

static bool is_same_reading(struct reading a, struct reading b)
{
	return !strcmp(a.value.text, b.value.text) && a.time == b.time;
}

static bool is_same_value(const struct source_item *a, const struct source_item *b)
{
	struct reading reading = source_item_reading(b);

	return source_item_has_value(a, &reading.value);
}

/* What a restart brings back must not contradict anything that the source has said. */
static void check_safety(const struct life *life, const struct source *restarted, int item)
{
	const struct source_item *live = published(life->source, item);
	const struct source_item *back = published(restarted, item);
	const struct item_story *story = &life->stories[item];

	if (live && !back)
		require(life, item, is_queued(life, item, true) || story->has_lost_deletion);
	if (!live && back)
		require(life, item, is_queued(life, item, false) || story->has_lost_publish);
	if (!back || source_item_kind(back) <= VALUE_NAN)
		return;
	require(life, item, live && !live->is_held);
	require(life, item,
	        live && is_same_reading(source_item_reading(back), source_item_reading(live)));
	seen.values_back++;
}

/* An item that has been left alone comes back whole. So does every item after a clean stop. */
static void check_whole(const struct life *life, const struct source *restarted, int item)
{
	const struct source_item *live = published(life->source, item);
	const struct source_item *back = published(restarted, item);

	require(life, item, !live == !back);
	if (!live || !back)
		return;
	require(life, item, back->own_time == live->own_time);
	require(life, item,
	        live->is_held ? source_item_kind(back) == VALUE_NAN : is_same_value(back, live));
}

/* Repeats do not keep a value from being stored. */
static void check_steady(const struct life *life, const struct source *restarted, int item)
{
	const struct source_item *live = published(life->source, item);
	const struct source_item *back = published(restarted, item);

	if (live && !live->is_held && !(live->expiry && live->expiry->expiry_rule))
		require(life, item, back && is_same_value(back, live));
}

/* The feed's value may come back only if it is still the latest. */
static void check_restoration(const struct life *life, struct source *restarted,
                              struct journal *journal, int item)
{
	const struct item_story *story = &life->stories[item];

	if (story->fed.value.kind == VALUE_ABSENT)
		return;
	struct holder *feed = open_holder(restarted, FEED);

	while (!holder_may_restore(feed, &story->fed, 1, NULL)) {
		assert_non_null(journal_next_batch(journal));
		journal_committed(journal);
	}
	if (holder_restore(feed, &story->fed, 1) > 0) {
		require(life, item, value_same(&story->fed.value, &story->last_value));
		seen.restorations++;
	}
	holder_close(feed);
}

static void check_crash(struct life *life, bool is_clean)
{
	struct journal *journal;
	struct source *restarted = start_source(life, &journal);

	for (int item = 0; item < ITEMS; item++) {
		struct item_story *story = &life->stories[item];
		bool is_calm = life->now - life->troubled_at > GRACE &&
		               !is_queued(life, item, true) && !is_queued(life, item, false);

		if (is_clean || (is_calm && life->now - story->touched_at > GRACE)) {
			story->has_lost_deletion = story->has_lost_publish = false;
			check_whole(life, restarted, item);
		} else if (is_calm && life->now - story->changed_at > GRACE) {
			check_steady(life, restarted, item);
		}
		check_safety(life, restarted, item);
		check_restoration(life, restarted, journal, item);
	}
	node_free(restarted->node);
}

static bool is_repeat(const struct life *life, const struct write *write)
{
	const struct source_item *live = published(life->source, index_of(write));

	return write->kind == WRITE_PUBLISH && live && !live->is_held &&
	       source_item_has_value(live, &write->value);
}

static void touch(struct life *life, const struct command *command)
{
	for (int item = 0; command->count == 0 && item < ITEMS; item++)
		life->stories[item].touched_at = life->stories[item].changed_at = life->now;
	for (const struct write *write = command->writes; write < command->writes + command->count;
	     write++) {
		life->stories[index_of(write)].touched_at = life->now;
		if (command->count > 1 || !is_repeat(life, write))
			life->stories[index_of(write)].changed_at = life->now;
	}
}

static void abandon(struct life *life, const struct command *command)
{
	for (size_t i = 0; command->is_announced && i < command->count; i++) {
		struct item_story *story = &life->stories[index_of(&command->writes[i])];

		story->has_lost_deletion |= command->writes[i].kind == WRITE_DELETE;
		story->has_lost_publish |= command->writes[i].kind != WRITE_DELETE;
	}
	touch(life, command);
}

static void note_made(struct life *life, int client, const struct write *write)
{
	struct item_story *story = &life->stories[index_of(write)];
	nanos now = EPOCH + life->now;

	if (write->kind == WRITE_IF_NEW && !write->outcome)
		return;
	story->last_value = write->kind == WRITE_DELETE ? (struct value){0} : write->value;
	if (client == FEED && write->kind != WRITE_DELETE)
		story->fed = (struct restoration){write->name,
		                                  write->value,
		                                  now,
		                                  now,
		                                  now,
		                                  write->own_time,
		                                  source_history(life->source)};
}

/* Returns false if the command has to wait. */
static bool run_command(struct life *life, int number, struct command *command)
{
	struct holder *holder = life->clients[number].holder;
	const struct write *first = command->writes;
	g_autoptr(GError) error = NULL;
	bool is_made = false;

	touch(life, command);
	if (command->count == 0)
		holder_set_mode(holder, command->mode, &error);
	else if (command->count == 1 && first->kind == WRITE_PUBLISH && !first->own_time)
		is_made = holder_publish(holder, first->name, &first->value, &error) >= 0;
	else
		is_made = source_write(life->source, holder, command->writes, command->count,
		                       &error) == WRITES_MADE;
	for (size_t i = 0; is_made && i < command->count; i++)
		note_made(life, number, &command->writes[i]);
	seen.refusals += g_error_matches(error, JOURNAL_ERROR, JOURNAL_FAILED);
	if (g_error_matches(error, JOURNAL_ERROR, JOURNAL_WAIT)) {
		command->is_announced = true;
		return false;
	}
	if (!is_made)
		abandon(life, command);
	return true;
}

static bool deletes_among_others(const struct command *command)
{
	for (size_t i = 0; i < command->count; i++)
		if (command->writes[i].kind == WRITE_DELETE && command->count > 1)
			return true;
	return false;
}

/* As a connection does: it runs commands until one waits, and then looks ahead. */
static void serve(struct life *life, int number)
{
	struct client *client = &life->clients[number];

	if (client->is_waiting || client->queued == 0)
		return;
	if (run_command(life, number, &client->queue[0])) {
		memmove(client->queue, client->queue + 1,
		        --client->queued * sizeof(struct command));
		return;
	}
	client->is_waiting = true;
	seen.waits++;
	for (struct command *next = client->queue + 1;
	     next < client->queue + client->queued && next->count && !deletes_among_others(next);
	     next++) {
		touch(life, next);
		next->is_announced = true;
		source_expect_writes(life->source, client->holder, next->writes, next->count);
	}
}

static struct write invent_write(struct life *life)
{
	int item = (int)roll(life, ITEMS);
	struct write write = {.name = span_of(names[item]),
	                      .value = life->stories[item].last_value};
	unsigned kind = roll(life, 10);
	char text[16];

	write.kind = kind == 0 ? WRITE_IF_NEW : kind < 3 ? WRITE_DELETE : WRITE_PUBLISH;
	if (kind == 3)
		write.own_time = EPOCH + life->now - roll(life, 5) * SECOND;
	g_snprintf(text, sizeof(text), "%u", ++life->last_number);
	if (kind < 7 || write.value.kind == VALUE_ABSENT)
		value_parse(&write.value, text, strlen(text), NULL);
	return write;
}

static void send_command(struct life *life, int number)
{
	struct client *client = &life->clients[number];
	struct command command = {.count = roll(life, 3) ? 1 : roll(life, MOST_WRITES + 1),
	                          .mode = roll(life, 2) ? HOLD_ALL : HOLD_NOTHING};

	for (size_t i = 0; i < command.count; i++)
		command.writes[i] = invent_write(life);
	if (client->queued < MOST_QUEUED && (command.count || number != FEED))
		client->queue[client->queued++] = command;
}

static void restore(struct life *life, int item)
{
	struct item_story *story = &life->stories[item];
	struct holder *feed = life->clients[FEED].holder;

	story->touched_at = story->changed_at = life->now;
	if (story->fed.value.kind != VALUE_ABSENT &&
	    holder_may_restore(feed, &story->fed, 1, NULL) &&
	    holder_restore(feed, &story->fed, 1) > 0)
		require(life, item, value_same(&story->fed.value, &story->last_value));
}

static void disconnect(struct life *life, int number)
{
	struct client *client = &life->clients[number];

	for (size_t i = 0; i < client->queued; i++)
		abandon(life, &client->queue[i]);
	/* What it held goes NaN a little later. */
	touch(life, &(struct command){0});
	holder_close(client->holder);
	*client = (struct client){0};
}

static void flush(struct life *life)
{
	if (life->out)
		return;
	life->out = journal_next_batch(life->journal);
	life->commit_at = life->now + roll(life, SLOWEST_COMMIT / MILLISECOND) * MILLISECOND;
}

static void end_commit(struct life *life)
{
	if (life->is_full) {
		life->troubled_at = life->now;
		journal_failed(life->journal, "the disk is full");
	} else {
		memory_store_write(life->disk, life->out);
		check_crash(life, false);
		journal_committed(life->journal);
	}
	life->out = NULL;
	for (int number = 0; number < CLIENTS; number++)
		life->clients[number].is_waiting = false;
}

static void pass_time(struct life *life, nanos duration)
{
	struct node *node = life->source->node;

	for (nanos end = life->now + duration; life->now < end;) {
		flush(life);
		nanos next =
			MIN(MIN(node_deadline(node), end), life->out ? life->commit_at : NEVER);

		life->now = MAX(next, life->now + 1);
		node_set_time(node, life->now, EPOCH + life->now);
		node_run_timers(node);
		if (life->out && life->commit_at <= life->now)
			end_commit(life);
	}
}

static void write_at_once(struct life *life)
{
	memory_store_write(life->disk, journal_next_batch(life->journal));
	journal_committed(life->journal);
}

static void start(struct life *life)
{
	life->source = start_source(life, &life->journal);
	write_at_once(life);
	for (int number = 0; number < CLIENTS; number++)
		life->clients[number].holder = open_holder(life->source, number);
	for (int item = 0; item < ITEMS; item++)
		life->stories[item].has_lost_deletion = life->stories[item].has_lost_publish =
			false;
}

static void stop(struct life *life, bool is_clean)
{
	life->is_full = false;
	if (is_clean && life->out)
		end_commit(life);
	if (is_clean) {
		journal_stop(life->journal);
		write_at_once(life);
		check_crash(life, true);
	}
	for (int number = 0; number < CLIENTS; number++)
		disconnect(life, number);
	node_free(life->source->node);
	life->out = NULL;
}

static void step(struct life *life)
{
	int client = (int)roll(life, CLIENTS);
	unsigned action = roll(life, 200);

	if (action < 45) {
		send_command(life, client);
	} else if (action < 50) {
		restore(life, (int)roll(life, ITEMS));
	} else if (action < 150) {
		serve(life, client);
	} else if (action < 190) {
		pass_time(life, roll(life, action < 180 ? 300 : 7000) * MILLISECOND);
	} else if (action < 193) {
		disconnect(life, client);
		life->clients[client].holder = open_holder(life->source, client);
	} else if (action < 198) {
		life->is_full = action == 193;
	} else {
		stop(life, action == 198);
		start(life);
	}
	pass_time(life, MICROSECOND);
	check_crash(life, false);
}

static void no_moment_is_a_bad_one_for_a_crash(void **state)
{
	uint32_t first = setting("FIRST_SEED", 0);

	for (uint32_t seed = first; seed < first + setting("SEEDS", DEFAULT_SEEDS); seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct life life = {.seed = seed,
		                    .random = random,
		                    .now = 10 * SECOND,
		                    .disk = memory_store_new()};

		start(&life);
		for (int i = 0; i < STEPS; i++)
			step(&life);
		stop(&life, true);
		memory_store_free(life.disk);
	}
	assert_true(seen.waits && seen.refusals && seen.values_back && seen.restorations);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_moment_is_a_bad_one_for_a_crash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
