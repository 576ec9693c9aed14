/*
 * Kills a real source at random moments under load, and checks what each restart brings back.
 * KILLS, SEED and LONGEST_LIFE_MS set the run; `make test-crashes` makes it a thousand kills.
 */
#include "tests/store/stored_source.h"

#include <signal.h>

/* Of the items, the first few change all the time, and the last few are held. */
enum { ITEMS = 2000, BUSY_ITEMS = 20, HELD_ITEMS = 20, BURST = 200, RARE_EVERY = 100 };
enum { NOT_A_NUMBER = 0, ABSENT = -1 };

#define GRACE (5 * G_TIME_SPAN_SECOND)

/* Values count upward, so a lower one is an older one. */
struct expected {
	long acknowledged;
	long seen;         /* the latest that the subscriber got */
	gint64 changed_at; /* when its last change was acknowledged; 0 if before this life */
	int open_publishes, open_deletes;
};

struct change {
	int item;
	long value;
	bool shares_reply; /* with the next, as both are in one MSET */
};

struct trial {
	GRand *random;
	struct expected items[ITEMS];
	long last_value;
	unsigned long changes, values_back, nans_back;
};

struct kill_order {
	pid_t victim;
	long microseconds;
};

static gpointer kill_later(gpointer data)
{
	const struct kill_order *order = data;

	g_usleep(order->microseconds);
	kill(order->victim, SIGKILL);
	return NULL;
}

static int pick_item(struct trial *trial, bool is_feed)
{
	if (is_feed)
		return g_rand_int_range(trial->random, ITEMS - HELD_ITEMS, ITEMS);
	return g_rand_int_range(trial->random, 0,
	                        g_rand_int(trial->random) % RARE_EVERY ? BUSY_ITEMS
	                                                               : ITEMS - HELD_ITEMS);
}

static void plan_burst(struct trial *trial, bool is_feed, struct change *changes, GString *out)
{
	for (int i = 0; i < BURST; i++) {
		struct change *change = &changes[i];
		bool continues = i > 0 && changes[i - 1].shares_reply;
		unsigned dice = g_rand_int(trial->random) % 8;

		*change = (struct change){pick_item(trial, is_feed), ++trial->last_value, false};
		if (!continues && dice == 0 && !is_feed && change->item >= BUSY_ITEMS) {
			change->value = ABSENT;
			trial->items[change->item].open_deletes++;
			g_string_append_printf(out, "DEL i%d\r\n", change->item);
			continue;
		}
		change->shares_reply = !continues && dice == 1 && i + 1 < BURST;
		trial->items[change->item].open_publishes++;
		if (!continues)
			g_string_append(out, change->shares_reply ? "MSET" : "PUBLISH");
		g_string_append_printf(out, " i%d %ld%s", change->item, change->value,
		                       change->shares_reply ? "" : "\r\n");
	}
}

/* Returns false once the source is dead. */
static bool send_burst(struct trial *trial, struct wire *wire, bool is_feed)
{
	g_autoptr(GString) commands = g_string_new(NULL);
	struct change changes[BURST];

	plan_burst(trial, is_feed, changes, commands);
	wire_write(wire, commands->str, commands->len);
	for (int i = 0; i < BURST; i++) {
		struct expected *item = &trial->items[changes[i].item];
		const char *reply = i > 0 && changes[i - 1].shares_reply ? "OK" : wire_read(wire);

		if (!strcmp(reply, "closed"))
			return false;
		if (reply[0] == '-')
			fail_msg("a change was refused: %s", reply);
		--*(changes[i].value == ABSENT ? &item->open_deletes : &item->open_publishes);
		item->acknowledged = changes[i].value;
		item->changed_at = g_get_monotonic_time();
		trial->changes++;
	}
	return true;
}

/* Takes what the subscriber has been sent, up to the answer to a ping or the source's death. */
static void read_deliveries(struct trial *trial, struct wire *reader)
{
	wire_write(reader, "PING\r\n", strlen("PING\r\n"));
	for (const char *push; g_str_has_prefix(push = wire_read(reader), "[pmessage * i");) {
		char *rest;
		struct expected *item = &trial->items[strtol(strchr(push, 'i') + 1, &rest, 10)];

		item->seen = MAX(item->seen, strtol(rest, NULL, 10));
	}
}

/* Returns a moment before the source died. */
static gint64 load_until_killed(struct trial *trial, struct process *source, long life)
{
	struct wire *setter = wire_open(source), *feed = wire_open(source);
	struct wire *reader = wire_open(source);
	gint64 start = g_get_monotonic_time();

	assert_answers(feed, "CLIENT HOLD ON", "OK");
	assert_contains(wire_ask(reader, "PSUBSCRIBE *"), "psubscribe");
	struct kill_order order = {source->pid, life};
	GThread *killer = g_thread_new("killer", kill_later, &order);

	while (send_burst(trial, setter, false) && send_burst(trial, feed, true)) {
		read_deliveries(trial, reader);
		g_usleep(MIN(life / 200, 20000));
	}
	read_deliveries(trial, reader);
	g_thread_join(killer);
	return start + life;
}

static bool is_allowed(const struct expected *item, long value, bool is_held, gint64 killed_at)
{
	bool has_changed_lately = item->changed_at && item->changed_at > killed_at - GRACE;

	if (value == ABSENT)
		return item->acknowledged == ABSENT || item->open_deletes;
	if (value != NOT_A_NUMBER)
		return value == item->acknowledged && value >= item->seen && !is_held;
	if (item->open_publishes)
		return true;
	return item->acknowledged == NOT_A_NUMBER ||
	       (item->acknowledged != ABSENT && (is_held || has_changed_lately));
}

static void check_items(struct trial *trial, const struct process *source, gint64 killed_at)
{
	struct wire *wire = wire_open(source);

	for (int i = 0; i < ITEMS; i++)
		wire_send(wire, "GET i%d", i);
	for (int i = 0; i < ITEMS; i++) {
		struct expected *item = &trial->items[i];
		const char *reply = wire_read(wire);
		long value = strcmp(reply, "null") ? strtol(reply, NULL, 10) : ABSENT;

		if (!is_allowed(item, value, i >= ITEMS - HELD_ITEMS, killed_at))
			fail_msg("i%d came back as %s; %ld was acknowledged, and %ld delivered", i,
			         reply, item->acknowledged, item->seen);
		trial->values_back += value > 0;
		trial->nans_back += value == NOT_A_NUMBER;
		*item = (struct expected){.acknowledged = value};
	}
}

static struct process *start(void)
{
	return start_stored("--hold", "explicit");
}

/* Stores some values, so that even the first kills have something to lose. */
static void store_first_values(struct trial *trial)
{
	struct process *source = start();
	g_autoptr(GString) command = g_string_new("MSET");

	for (int i = 0; i < ITEMS; i++) {
		trial->items[i].acknowledged = i < ITEMS / 2 ? ++trial->last_value : ABSENT;
		if (i < ITEMS / 2)
			g_string_append_printf(command, " i%d %ld", i, trial->last_value);
	}
	assert_answers(wire_open(source), command->str, "OK");
	stop_cleanly(source);
}

/* Most lives are short. Some are long enough for values to be written, and to have to be. */
static long pick_life(struct trial *trial, unsigned kill)
{
	int longest = (int)setting("LONGEST_LIFE_MS", 3000) * 1000;

	return kill % 5 == 4 ? g_rand_int_range(trial->random, longest / 3, longest)
	                     : g_rand_int_range(trial->random, 1, longest / 30);
}

static void no_kill_brings_back_a_superseded_value(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(setting("SEED", 1));
	struct trial trial = {.random = random};
	unsigned kills = setting("KILLS", 10);

	store_first_values(&trial);
	struct process *source = start();

	for (unsigned kill = 0; kill < kills; kill++) {
		gint64 killed_at = load_until_killed(&trial, source, pick_life(&trial, kill));

		(kill % 2 ? crash : cut_power)(source);
		source = start();
		check_items(&trial, source, killed_at);
	}
	print_message("%u kills and %lu changes; %lu values came back, and %lu NaN\n", kills,
	              trial.changes, trial.values_back, trial.nans_back);
	assert_true(trial.values_back > 0 && trial.nans_back > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {store_test(no_kill_brings_back_a_superseded_value)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
