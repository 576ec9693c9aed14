#include "ingest/poller.h"

#include "common/http_client.h"
#include "ingest/schedule.h"

#include <math.h>

enum { NAMES_TOLD = 5 };

struct poller {
	const struct poller_options *options;
	struct outbox *outbox;
	note_function *note;
	char *label;
	struct endpoint *endpoint;
	struct schedule schedule;
	GHashTable *readings; /* of the last good answer */
	nanos read_at;
	nanos stale_at; /* NEVER unless a good answer is overdue */
	bool is_stale;
};

/* The size of a change, in tolerances. With a tolerance of 0, or to or from NaN, it is 1. */
static double measure_move(const struct tolerance *tolerance, const struct value *from,
                           const struct value *to)
{
	if (value_same(from, to))
		return 0;
	fixed radius = tolerance_radius(tolerance, from);

	if (radius == 0 || !value_is_measurable(from) || !value_is_measurable(to))
		return 1;
	return fabs(value_to_double(to) - value_to_double(from)) / fixed_to_double(radius);
}

/* Steady values are published too, so that --expire-after sees that they are alive. */
static double publish_readings(struct poller *poller, GHashTable *readings)
{
	struct reading *reading;
	GHashTableIter each;
	double move = 0;
	char *name;

	g_hash_table_iter_init(&each, readings);
	while (g_hash_table_iter_next(&each, (gpointer *)&name, (gpointer *)&reading)) {
		const struct reading *before =
			poller->readings ? g_hash_table_lookup(poller->readings, name) : NULL;

		if (before)
			move = fmax(move, measure_move(&poller->options->tolerance, &before->value,
			                               &reading->value));
		outbox_put(poller->outbox, span_of(name), &reading->value);
		if (reading->fault)
			outbox_explain_nan(poller->outbox, span_of(name), reading->fault);
	}
	return move;
}

static void withdraw_missing(struct poller *poller, GHashTable *readings)
{
	GHashTableIter each;
	char *name;

	g_hash_table_iter_init(&each, poller->readings);
	while (g_hash_table_iter_next(&each, (gpointer *)&name, NULL)) {
		if (g_hash_table_contains(readings, name))
			continue;
		outbox_put(poller->outbox, span_of(name), &value_nan);
		outbox_explain_nan(poller->outbox, span_of(name),
		                   "the answer no longer has a number for it");
	}
}

static void tell_names(const struct poller *poller, GHashTable *readings)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(readings), (GCompareFunc)strcmp);
	g_autoptr(GString) text = g_string_new("");
	guint count = g_hash_table_size(readings);
	const GList *each = names;

	for (int i = 0; each && i < NAMES_TOLD; i++, each = each->next)
		g_string_append_printf(text, "%s%s", i ? ", " : "", quote(each->data).text);
	poller->note("%s has %u %s: %s%s", poller->label, count, count == 1 ? "number" : "numbers",
	             text->str, each ? ", ..." : "");
}

/* Takes over the readings, and returns the time until the next request. */
static nanos take_readings(struct poller *poller, GHashTable *readings, nanos asked_at)
{
	double move = publish_readings(poller, readings);
	nanos elapsed = asked_at - poller->read_at;

	if (poller->readings) {
		withdraw_missing(poller, readings);
		g_hash_table_unref(poller->readings);
		if (poller->is_stale || poller->schedule.failures > 0)
			poller->note("%s answers again", poller->label);
	} else {
		tell_names(poller, readings);
	}
	outbox_end_instant(poller->outbox);
	poller->readings = readings;
	poller->read_at = asked_at;
	poller->stale_at = NEVER;
	poller->is_stale = false;
	return schedule_after_answer(&poller->schedule, move, elapsed);
}

/* Makes the items NaN once a good answer is overdue. */
static void refresh_items(struct poller *poller)
{
	bool has_items = poller->readings && !poller->is_stale;

	poller->is_stale |= publisher_clock() >= poller->stale_at;
	if (has_items && poller->is_stale) {
		poller->note("%s is failing, so its items are NaN", poller->label);
		outbox_set_all_nan(poller->outbox);
	}
}

static bool wait_until(struct poller *poller, nanos deadline, GError **error)
{
	do {
		nanos wake_at = poller->is_stale ? deadline : MIN(deadline, poller->stale_at);

		if (!outbox_wait(poller->outbox, NULL, wake_at, error))
			return false;
		refresh_items(poller);
	} while (publisher_clock() < deadline);
	return true;
}

static GHashTable *read_answer(struct poller *poller, struct endpoint_answer *answer)
{
	if (answer->error)
		return NULL;
	long status;
	GHashTable *readings = readings_parse(answer->body, &poller->options->selection,
	                                      poller->readings, &status, &answer->error);

	if (readings && g_hash_table_contains(readings, "") && !outbox_has_prefix(poller->outbox)) {
		error_set(&answer->error, "the answer is a bare number; name it with --prefix");
		g_clear_pointer(&readings, g_hash_table_unref);
	}
	if (readings)
		endpoint_accept(poller->endpoint);
	else
		endpoint_judge(answer, status);
	return readings;
}

static bool poll_once(struct poller *poller, nanos *next, GError **error)
{
	nanos asked_at = publisher_clock();
	struct endpoint_answer answer;

	poller->stale_at = MIN(poller->stale_at, asked_at + poller->options->stale_after);
	for (endpoint_ask(poller->endpoint); !endpoint_await(poller->endpoint, &answer);)
		if (!wait_until(poller, 0, error))
			return false;
	GHashTable *readings = read_answer(poller, &answer);
	g_autoptr(GError) fault = answer.error;

	if (readings) {
		*next = asked_at + take_readings(poller, readings, asked_at);
		return true;
	}
	if (poller->options->is_once || (answer.is_permanent && !poller->readings))
		return error_set(error, "%s: %s", poller->label, fault->message);
	if (poller->schedule.failures == 0)
		poller->note("%s: %s; trying again", poller->label, fault->message);
	*next = publisher_clock() + schedule_after_failure(&poller->schedule,
	                                                   answer.is_rate_limited,
	                                                   answer.retry_after);
	return true;
}

bool poller_run(const struct poller_options *options, struct outbox *outbox, GError **error)
{
	g_autofree char *label = http_display_url(options->endpoint.url);
	struct poller poller = {
		.options = options,
		.outbox = outbox,
		.note = outbox_note(outbox),
		.label = label,
		.endpoint = endpoint_new(&options->endpoint),
		.schedule = {.shortest = options->shortest_interval,
	                     .longest = options->longest_interval},
		.stale_at = NEVER,
	};
	nanos next = 0;

	while (poll_once(&poller, &next, error) && !options->is_once &&
	       wait_until(&poller, next, error))
		continue;
	endpoint_free(poller.endpoint);
	g_clear_pointer(&poller.readings, g_hash_table_unref);
	return !*error;
}
