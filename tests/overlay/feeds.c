#include "tests/overlay/feeds.h"

#include "core/clients/psubscription.h"
#include "core/protocol/limits.h"
#include "publishing/session.h"
#include "tests/support/testing.h"

/* Two publishers act like our own commands, one like the C library, and one like a stock client. */
enum { COMMANDS = 2, RESTORERS = 3, PUBLISHERS = 4 };

#define SAMPLES "=count(t0,1h)"
/* The source keeps the demand of a killed repository for as long as a break may last. */
#define TIME_TO_LET_GO (MAX_BREAK_IN_STALE_AFTERS * STALE_AFTER + 20 * SECOND)

/* A connection as the source has it, which may outlive its publisher's use of it. */
struct connection {
	struct tenure tenure;
	struct feeds *feeds;
	struct session *session;
	enum write_status status;      /* of its latest request */
	struct publisher *publisher;   /* NULL once it is cut off */
	unsigned deletions[FED_ITEMS]; /* of each item, when it last published that */
};

/* The latest value of an item, as its publisher remembers it. */
struct memory {
	bool is_kept;
	int value;
	struct restoration restoration;
};

struct publisher {
	uint64_t identity; /* 0 if it restores nothing */
	bool is_command;   /* it holds all, and pings */
	struct connection *connection;
	struct memory memories[FED_ITEMS];
};

/* Follows an expression at the source, and so gets every result. */
struct reader {
	struct subscriber subscriber;
	GString *results;
	struct value latest;
};

struct feeds {
	struct overlay *overlay;
	struct coverage *coverage;
	struct oracle oracle;
	struct publisher publishers[PUBLISHERS];
	GPtrArray *connections; /* to the present source, ended ones too */
	struct reader total;
	struct reader samples;
	uint64_t identities;
	nanos pinged_at;
};

static int below(const struct feeds *feeds, int limit)
{
	return overlay_random(feeds->overlay, limit);
}

static nanos now(const struct feeds *feeds)
{
	return network_now(feeds->overlay->network);
}

static struct source *enter_source(const struct feeds *feeds)
{
	site_enter(feeds->overlay->source);
	return feeds->overlay->source->source;
}

static bool reader_deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct reader *reader = (struct reader *)subscriber;

	reader->latest = delivery->reading->value;
	g_string_append_printf(reader->results, " %s", reader->latest.text);
	return true;
}

static void reader_start(struct reader *reader, struct node *node, const char *expression)
{
	static const struct subscriber_kind kind = {.deliver = reader_deliver};

	reader->results = g_string_new(NULL);
	subscriber_init(&reader->subscriber, node, &kind);
	subscribe_to(&reader->subscriber, expression);
}

static void reader_stop(struct reader *reader)
{
	subscriber_clear(&reader->subscriber);
	g_string_free(reader->results, TRUE);
}

static void check_source(struct feeds *feeds)
{
	struct overlay *overlay = feeds->overlay;
	const struct fed_item *sampled = &feeds->oracle.items[0];
	struct value samples;

	if (!g_string_equal(feeds->total.results, feeds->oracle.totals))
		overlay_violate(overlay, "the totals were%s, and should have been%s",
		                feeds->total.results->str, feeds->oracle.totals->str);
	g_string_truncate(feeds->total.results, 0);
	g_string_truncate(feeds->oracle.totals, 0);
	for (int i = 0; i < FED_ITEMS; i++) {
		const struct value *truth = overlay_truth(overlay, fed_names[i]);
		struct reading reading;

		site_reading(overlay->source, span_of(fed_names[i]), &reading);
		if (!value_same(&reading.value, truth))
			overlay_violate(overlay, "%s is \"%s\", and should be \"%s\"", fed_names[i],
			                reading.value.text, truth->text);
	}
	oracle_parse(&samples, sampled->samples);
	if (sampled->exists && sampled->value != NOT_A_NUMBER &&
	    !value_same(&feeds->samples.latest, &samples))
		overlay_violate(overlay, "a window has %s samples, and should have %s",
		                feeds->samples.latest.text, samples.text);
}

static void on_replied(void *connection, void *tag, const struct write_reply *reply)
{
	((struct connection *)connection)->status = reply->status;
}

/* These publishers are connected to the source itself, which replies at once. */
static enum write_status submit(struct connection *connection, struct write_request request)
{
	assert_true(session_submit(connection->session, &request, NULL, 0));
	assert_true(session_is_idle(connection->session));
	return connection->status;
}

static void set_mode(struct connection *connection, enum hold_mode mode)
{
	session_set_mode(connection->session, mode);
	assert_int_equal(submit(connection, (struct write_request){.kind = REQUEST_SETTLE}),
	                 WRITE_DONE);
}

static void on_unheld(void *owner, struct span item)
{
	const struct connection *connection = owner;

	if (connection->publisher)
		connection->publisher->memories[item.bytes[1] - '0'].is_kept = false;
}

static void leave(struct connection *connection)
{
	if (connection->publisher)
		connection->publisher->connection = NULL;
	connection->publisher = NULL;
}

static void on_silent(void *owner)
{
	struct connection *connection = owner;

	connection->feeds->coverage->fell_silent++;
	g_clear_pointer(&connection->session, session_close);
	leave(connection);
}

/* Silence ends a connection after --stale-after, and its items go NaN half as long later. */
static void ping(struct connection *connection)
{
	session_hear(connection->session);
	connection->tenure.lapses_at = now(connection->feeds) + STALE_AFTER * 3 / 2;
}

static void hang_up(struct connection *connection)
{
	connection->tenure.lapses_at = now(connection->feeds) + STALE_AFTER;
	g_clear_pointer(&connection->session, session_close);
	leave(connection);
}

/* A stream starts anew with an item that has been deleted. */
static void set_by(struct feeds *feeds, struct connection *connection, int index, int value,
                   nanos time)
{
	unsigned deletions = feeds->oracle.items[index].deletions;

	if (connection && connection->deletions[index] != deletions) {
		connection->deletions[index] = deletions;
		connection->tenure.first_at[index] = 0;
	}
	oracle_set(&feeds->oracle, index, value, connection ? &connection->tenure : NULL, time);
}

static bool should_restore(const struct feeds *feeds, const struct publisher *publisher, int index)
{
	const struct restoration *restoration = &publisher->memories[index].restoration;
	const struct fed_item *item = &feeds->oracle.items[index];
	bool is_held = publisher->is_command ||
	               restoration->published_at - restoration->first_at > STALE_AFTER;
	bool was_forgotten = !item->exists && restoration->history == feeds->overlay->options.epoch;
	bool is_late = restoration->own_time && restoration->own_time < item->own_time;

	if (!is_held || was_forgotten || is_late)
		return false;
	return item->exists ? item->changed_at <= restoration->published_at
	                    : item->changed_at < restoration->published_at;
}

static void expect_restored(struct feeds *feeds, struct publisher *publisher, int index)
{
	struct memory *memory = &publisher->memories[index];
	struct fed_item *item = &feeds->oracle.items[index];

	publisher->connection->deletions[index] = item->deletions;
	publisher->connection->tenure.first_at[index] = memory->restoration.first_at;
	set_by(feeds, publisher->connection, index, memory->value,
	       memory->restoration.published_at);
	item->own_time = MAX(item->own_time, memory->restoration.own_time);
	memory->restoration.history = source_history(feeds->overlay->source->source);
	feeds->coverage->restored++;
}

static void restore(struct feeds *feeds, struct publisher *publisher)
{
	struct restoration restorations[FED_ITEMS];
	nanos times[FED_ITEMS] = {0}; /* that readers are to get */
	size_t count = 0;

	for (int i = 0; i < FED_ITEMS; i++) {
		const struct memory *memory = &publisher->memories[i];
		const struct fed_item *item = &feeds->oracle.items[i];

		if (!memory->is_kept)
			continue;
		restorations[count++] = memory->restoration;
		if (!should_restore(feeds, publisher, i)) {
			feeds->coverage->restore_refused++;
			continue;
		}
		if (!item->exists || item->value != memory->value)
			times[i] = memory->restoration.time;
		expect_restored(feeds, publisher, i);
	}
	oracle_end_instant(&feeds->oracle);
	submit(publisher->connection,
	       (struct write_request){REQUEST_RESTORE, count, .restorations = restorations});
	for (int i = 0; i < FED_ITEMS; i++) {
		struct reading reading;

		if (times[i] &&
		    site_reading(feeds->overlay->source, span_of(fed_names[i]), &reading) &&
		    reading.time != times[i])
			overlay_violate(feeds->overlay, "%s is back with another time",
			                fed_names[i]);
	}
}

static void connect(struct feeds *feeds, struct publisher *publisher)
{
	static const struct session_kind kind = {on_replied, .unheld = on_unheld,
	                                         .silent = on_silent};
	struct connection *connection = publisher->connection = g_new(struct connection, 1);

	*connection = (struct connection){
		.tenure = {.holds_all = publisher->is_command, .lapses_at = NEVER},
		.feeds = feeds,
		.session = session_open(feeds->overlay->source->publishing, &kind, connection),
		.publisher = publisher,
	};
	g_ptr_array_add(feeds->connections, connection);
	if (publisher->is_command) {
		set_mode(connection, HOLD_ALL);
		session_expect_pings(connection->session);
		ping(connection);
	}
	if (publisher->identity) {
		session_identify(connection->session, publisher->identity, feeds->connections->len);
		restore(feeds, publisher);
	}
}

static void remember(struct feeds *feeds, struct publisher *publisher, const struct write *write,
                     int value)
{
	struct memory *memory = &publisher->memories[write->name.bytes[1] - '0'];

	*memory = (struct memory){
		.is_kept = write->kind == WRITE_PUBLISH,
		.value = value,
		.restoration = {.name = write->name,
	                        .value = write->value,
	                        .time = write->own_time ? write->own_time : now(feeds),
	                        .published_at = now(feeds),
	                        .first_at =
	                                memory->is_kept ? memory->restoration.first_at : now(feeds),
	                        .own_time = write->own_time,
	                        .history =
	                                publisher->connection ? feeds->overlay->options.epoch : 0},
	};
}

/* Writes to different items, one after another from `first`. */
struct batch {
	struct write writes[FED_ITEMS];
	int values[FED_ITEMS];
	int first;
	int count;
};

static struct batch any_batch(const struct feeds *feeds, bool may_delete)
{
	struct batch batch = {.first = below(feeds, FED_ITEMS)};
	nanos age = below(feeds, 4000) * MILLISECOND;
	nanos own_time = below(feeds, 4) ? 0 : MAX(now(feeds) - age, 1);

	batch.count = below(feeds, 2) ? 1 : 1 + below(feeds, FED_ITEMS);
	for (int i = 0; i < batch.count; i++) {
		struct write *write = &batch.writes[i];
		bool deletes = may_delete && !below(feeds, 10);

		*write = (struct write){.kind = deletes ? WRITE_DELETE : WRITE_PUBLISH,
		                        .name = span_of(fed_names[(batch.first + i) % FED_ITEMS]),
		                        .own_time = deletes ? 0 : own_time};
		batch.values[i] = below(feeds, 1000);
		oracle_parse(&write->value, batch.values[i]);
	}
	return batch;
}

static bool is_late(const struct feeds *feeds, const struct batch *batch)
{
	for (int i = 0; i < batch->count; i++)
		if (batch->writes[i].own_time &&
		    batch->writes[i].own_time <
		            feeds->oracle.items[(batch->first + i) % FED_ITEMS].own_time)
			return true;
	return false;
}

static void expect_written(struct feeds *feeds, struct connection *connection,
                           const struct batch *batch)
{
	for (int i = 0; i < batch->count; i++) {
		int index = (batch->first + i) % FED_ITEMS;
		struct fed_item *item = &feeds->oracle.items[index];

		if (batch->writes[i].kind == WRITE_DELETE) {
			oracle_delete(&feeds->oracle, index, now(feeds));
			feeds->coverage->deleted++;
			continue;
		}
		set_by(feeds, connection, index, batch->values[i], now(feeds));
		item->own_time = MAX(item->own_time, batch->writes[i].own_time);
		item->samples++;
	}
	oracle_end_instant(&feeds->oracle);
}

static bool is_written_as_expected(struct feeds *feeds, struct connection *connection,
                                   struct batch *batch, bool is_ignored)
{
	struct write_request request = {REQUEST_WRITE, batch->count, .writes = batch->writes};

	if (connection)
		return submit(connection, request) == (is_ignored ? WRITE_LATE : WRITE_DONE);
	return source_write(enter_source(feeds), NULL, batch->writes, batch->count, NULL) ==
	       (is_ignored ? WRITES_LATE : WRITES_MADE);
}

/* With no publisher, the writes have no holder. One with no connection only remembers them. */
static void write_some(struct feeds *feeds, struct publisher *publisher)
{
	struct connection *connection = publisher ? publisher->connection : NULL;
	bool is_sent = !publisher || connection;
	struct batch batch = any_batch(feeds, is_sent);
	bool is_ignored = is_sent && is_late(feeds, &batch);

	if (is_sent && !is_ignored)
		expect_written(feeds, connection, &batch);
	if (is_sent && !is_written_as_expected(feeds, connection, &batch, is_ignored))
		overlay_violate(feeds->overlay, "a batch was wrongly taken or ignored");
	feeds->coverage->late += is_ignored;
	for (int i = 0; publisher && !is_ignored && i < batch.count; i++)
		remember(feeds, publisher, &batch.writes[i], batch.values[i]);
}

static void start_afresh(struct feeds *feeds, struct publisher *publisher)
{
	memset(publisher->memories, 0, sizeof(publisher->memories));
	if (publisher < feeds->publishers + RESTORERS)
		publisher->identity = ++feeds->identities;
}

static void end_connection(struct feeds *feeds, struct publisher *publisher)
{
	struct connection *connection = publisher->connection;
	enum { QUITS, CRASHES, LOSES_LINK, IS_CUT_OFF } how = below(feeds, 4);

	if (how == QUITS) {
		connection->tenure.is_released = true;
		set_mode(connection, HOLD_NOTHING);
	}
	if (how == IS_CUT_OFF && publisher->is_command)
		leave(connection);
	else
		hang_up(connection);
	if (how == QUITS || how == CRASHES)
		start_afresh(feeds, publisher);
}

void feeds_make_move(struct feeds *feeds)
{
	struct publisher *publisher = &feeds->publishers[below(feeds, PUBLISHERS)];
	int choice = below(feeds, 12);

	if (!publisher->connection && publisher->is_command && choice < 2)
		write_some(feeds, publisher);
	if (feeds->overlay->source->is_dead)
		return;
	enter_source(feeds);
	if (choice == 2)
		write_some(feeds, NULL);
	else if (!publisher->connection && choice > 7)
		connect(feeds, publisher);
	else if (publisher->connection && choice < 2)
		end_connection(feeds, publisher);
	else if (publisher->connection)
		write_some(feeds, publisher);
	check_source(feeds);
}

void feeds_foresee(struct feeds *feeds, nanos time)
{
	if (!feeds->overlay->source->is_dead)
		oracle_advance(&feeds->oracle, time);
}

void feeds_catch_up(struct feeds *feeds)
{
	feeds->pinged_at = now(feeds);
	if (feeds->overlay->source->is_dead)
		return;
	oracle_advance(&feeds->oracle, now(feeds));
	check_source(feeds);
	enter_source(feeds);
	for (int i = 0; i < COMMANDS; i++)
		if (feeds->publishers[i].connection)
			ping(feeds->publishers[i].connection);
}

nanos feeds_deadline(const struct feeds *feeds)
{
	nanos deadline = feeds->pinged_at + STALE_AFTER / 4;

	return feeds->overlay->source->is_dead ? deadline
	                                       : MIN(deadline, oracle_deadline(&feeds->oracle));
}

void feeds_meet_source(struct feeds *feeds)
{
	struct node *node = site_enter(feeds->overlay->source);

	assert_true(source_forget_after(enter_source(feeds), span_of(fed_names[FORGETTABLE]),
	                                FORGET_AFTER, NULL));
	oracle_start(&feeds->oracle);
	reader_start(&feeds->total, node, TOTAL);
	reader_start(&feeds->samples, node, SAMPLES);
}

void feeds_lose_source(struct feeds *feeds)
{
	enter_source(feeds);
	for (guint i = 0; i < feeds->connections->len; i++)
		hang_up(feeds->connections->pdata[i]);
	g_ptr_array_set_size(feeds->connections, 0);
	reader_stop(&feeds->total);
	reader_stop(&feeds->samples);
}

static void check_patterns_of(struct overlay *overlay, struct client *client, const char *name)
{
	g_autoptr(GPtrArray) channels = client_patterns(client);
	struct item *item = site_item(client->site, span_of(name));

	for (guint i = 0; item && i < channels->len; i++)
		if (psubscription_find(subscriber_entry(&client->subscriber, channels->pdata[i]),
		                       item))
			overlay_violate(overlay, "a pattern at %s still matches %s",
			                client->site->address, name);
}

void feeds_check_patterns(struct feeds *feeds, nanos time)
{
	struct overlay *overlay = feeds->overlay;

	for (int i = 0; i < FED_ITEMS; i++) {
		const struct fed_item *item = &feeds->oracle.items[i];

		for (guint j = 0; j < overlay->clients->len; j++)
			if (!item->exists && item->absent_since <= time)
				check_patterns_of(overlay, overlay->clients->pdata[j],
				                  fed_names[i]);
	}
}

struct feeds *feeds_new(struct overlay *overlay, struct coverage *coverage)
{
	struct feeds *feeds = g_new(struct feeds, 1);

	*feeds = (struct feeds){.overlay = overlay,
	                        .coverage = coverage,
	                        .oracle = {.overlay = overlay, .totals = g_string_new(NULL)},
	                        .connections = g_ptr_array_new_with_free_func(g_free),
	                        .pinged_at = network_now(overlay->network)};
	for (int i = 0; i < PUBLISHERS; i++) {
		feeds->publishers[i].is_command = i < COMMANDS;
		start_afresh(feeds, &feeds->publishers[i]);
	}
	feeds_meet_source(feeds);
	return feeds;
}

static void check_freed(struct overlay *overlay, const struct site *site)
{
	for (int i = 0; i < FED_ITEMS && !site->is_dead; i++)
		if (site_reading(site, span_of(fed_names[i]), &(struct reading){0}))
			overlay_violate(overlay, "%s never freed %s", site->address, fed_names[i]);
}

void feeds_free(struct feeds *feeds)
{
	struct overlay *overlay = feeds->overlay;
	struct write writes[FED_ITEMS];

	feeds_lose_source(feeds);
	while (overlay->clients->len > 0)
		client_free(overlay->clients->pdata[0]);
	for (int i = 0; i < FED_ITEMS; i++)
		writes[i] = (struct write){.kind = WRITE_DELETE, .name = span_of(fed_names[i])};
	source_write(enter_source(feeds), NULL, writes, FED_ITEMS, NULL);
	overlay_run_for(overlay, TIME_TO_LET_GO);
	check_freed(overlay, overlay->source);
	for (guint i = 0; i < overlay->repositories->len; i++)
		check_freed(overlay, overlay->repositories->pdata[i]);
	feeds->coverage->lapsed += feeds->oracle.lapses;
	feeds->coverage->forgotten += feeds->oracle.forgotten;
	g_string_free(feeds->oracle.totals, TRUE);
	g_ptr_array_unref(feeds->connections);
	g_free(feeds);
}
