#include "ingest/publisher.h"

#include "core/value/scope.h"
#include "formats/json/json.h"
#include "ingest/connect.h"

#include <inttypes.h>

/*
 * The most values in flight. With many more, a node outruns even a quick subscriber, and skips
 * changes that the subscriber could have taken.
 */
enum { WINDOW = 4096 };

/* Refusals may be many, and each is a reason to ask again who owns what. */
#define PAUSE_BETWEEN_QUESTIONS SECOND

nanos publisher_clock(void)
{
	return g_get_monotonic_time() * MICROSECOND;
}

static void tell_refusal(struct publisher *publisher, const struct nearcast_event *event)
{
	uint64_t line = event->ordinal ? publisher->lines[event->ordinal % WINDOW] : 0;

	if (event->result == NEARCAST_REFUSED && event->ordinal && publisher->retry &&
	    publisher->retry(publisher->retry_context, event->ordinal))
		return;
	publisher->has_failed = true;
	if (publisher->refusal)
		return;
	if (event->result == NEARCAST_FORBIDDEN && !strstr(event->text, SCOPE_REFUSAL))
		error_set(&publisher->refusal, "%s", event->text);
	else if (line)
		publisher->note("line %" PRIu64 ": %s", line, event->text);
	else
		publisher->note("%s", event->text);
}

static void on_event(void *context, const struct nearcast_event *event)
{
	struct publisher *publisher = context;

	if (event->kind == NEARCAST_EVENT_VALUE_REFUSED)
		tell_refusal(publisher, event);
	else if (publisher->has_connected)
		publisher->note("%s", event->text);
	publisher->are_owners_known = false;
	publisher->has_connected |= event->kind == NEARCAST_EVENT_CONNECTED;
	if (event->kind == NEARCAST_EVENT_DISCONNECTED)
		publisher->lost_at = publisher_clock();
}

struct publisher *publisher_new(const struct nearcast_options *options, note_function *note,
                                GError **error)
{
	g_autoptr(publisher_type) publisher = g_new(struct publisher, 1);
	struct nearcast_options own = *options;

	own.on_event = on_event;
	own.context = publisher;
	*publisher = (struct publisher){
		.note = note,
		.lines = g_new0(uint64_t, WINDOW),
	};
	publisher->client = connect_to_node(&own, error);
	return publisher->client ? g_steal_pointer(&publisher) : NULL;
}

void publisher_free(struct publisher *publisher)
{
	nearcast_abandon(publisher->client);
	prefix_map_clear(&publisher->owners);
	g_clear_error(&publisher->refusal);
	g_free(publisher->lines);
	g_free(publisher);
}

static void check_memory(enum nearcast_result result)
{
	if (result == NEARCAST_NO_MEMORY)
		g_error("out of memory");
}

void publisher_hold(struct publisher *publisher, nanos patience)
{
	publisher->is_holding = true;
	publisher->patience = patience;
	check_memory(nearcast_keep_alive(publisher->client));
	check_memory(nearcast_hold(publisher->client, NEARCAST_HOLD_ALL));
}

static bool is_allowed(const struct publisher *publisher, GError **error)
{
	return !publisher->refusal || error_set(error, "%s", publisher->refusal->message);
}

bool publisher_wait(struct publisher *publisher, struct pollfd *other, nanos deadline,
                    GError **error)
{
	struct nearcast_interest interest = nearcast_interest(publisher->client);
	struct pollfd watched[] = {{interest.descriptor, interest.events, 0},
	                           other ? *other : (struct pollfd){.fd = -1}};
	nanos remaining = deadline - publisher_clock();
	nanos wait = CLAMP(remaining, 0, interest.timeout_ms * MILLISECOND);

	ppoll(watched, 2, &(struct timespec){wait / SECOND, wait % SECOND}, NULL);
	if (other)
		*other = watched[1];
	if (watched[0].revents || interest.timeout_ms == 0)
		nearcast_process(publisher->client);
	return is_allowed(publisher, error);
}

static void read_owners(struct publisher *publisher, json_object *status)
{
	size_t sources = json_count(status, "sources");

	prefix_map_clear(&publisher->owners);
	for (size_t i = 0; i < sources && sources > 1; i++) {
		json_object *source = json_element(status, "sources", i);

		for (size_t j = 0; j < json_count(source, "owns"); j++)
			prefix_map_add(&publisher->owners, json_element_text(source, "owns", j),
			               (unsigned)i + 1);
	}
	publisher->first_owner = 0;
	publisher->are_owners_known = sources > 0;
}

void publisher_learn_owners(struct publisher *publisher)
{
	g_autoptr(json_object) status = NULL;
	const char *text;

	if (publisher->are_owners_known || !nearcast_server(publisher->client) ||
	    publisher_clock() < publisher->owners_asked_at + PAUSE_BETWEEN_QUESTIONS)
		return;
	publisher->owners_asked_at = publisher_clock();
	if (nearcast_owners(publisher->client, &text) == NEARCAST_OK &&
	    json_read(span_of(text), &status, NULL))
		read_owners(publisher, status);
}

unsigned publisher_owner(const struct publisher *publisher, const char *item)
{
	unsigned owner = 0;

	prefix_map_find(&publisher->owners, span_of(item), &owner);
	return owner;
}

static void note_owner(struct publisher *publisher, const char *item)
{
	publisher_learn_owners(publisher);
	unsigned owner = publisher_owner(publisher, item);

	if (!publisher->first_owner)
		publisher->first_owner = owner;
	publisher->has_several_owners = owner && owner != publisher->first_owner;
}

/* Returns once the source is there and has room, or its absence has outlasted the patience. */
static bool await_turn(struct publisher *publisher, nanos patience, bool awaits_owner,
                       GError **error)
{
	for (;;) {
		bool is_away = !nearcast_server(publisher->client) ||
		               (awaits_owner && nearcast_awaits_owner(publisher->client));
		nanos deadline =
			is_away && patience != NEVER ? publisher->lost_at + patience : NEVER;

		if (is_away ? publisher_clock() >= deadline
		            : nearcast_unconfirmed(publisher->client) < WINDOW)
			return true;
		if (is_away && publisher->stop && *publisher->stop)
			return error_set(error, "the source is out of reach");
		if (!publisher_wait(publisher, NULL, deadline, error))
			return false;
	}
}

bool publisher_send(struct publisher *publisher, const struct nearcast_pair *pairs, size_t count,
                    nanos time, uint64_t line, GError **error)
{
	struct nearcast *client = publisher->client;
	bool keeps_every_sample = publisher->patience == NEVER;

	if (keeps_every_sample && !publisher->has_several_owners)
		note_owner(publisher, pairs->item);
	/* An absent owner is waited for only if that holds up no other owner's values. */
	if (!await_turn(publisher, publisher->patience,
	                keeps_every_sample && !publisher->has_several_owners, error))
		return false;
	if ((count == 1 && !time
	             ? nearcast_publish(client, pairs->item, pairs->value)
	             : nearcast_publish_together(client, pairs, count, time)) != NEARCAST_OK)
		return error_set(error, "%s", nearcast_error(client));
	publisher->published += count;
	publisher->lines[publisher->published % WINDOW] = line;
	return true;
}

static int compare_owners(const void *a, const void *b, void *publisher)
{
	return (int)publisher_owner(publisher, ((const struct nearcast_pair *)a)->item) -
	       (int)publisher_owner(publisher, ((const struct nearcast_pair *)b)->item);
}

bool publisher_send_by_owner(struct publisher *publisher, const struct nearcast_pair *pairs,
                             size_t count, GError **error)
{
	publisher_learn_owners(publisher);
	if (!publisher->owners.numbers)
		return publisher_send(publisher, pairs, count, 0, 0, error);
	g_autofree struct nearcast_pair *sorted = g_memdup2(pairs, count * sizeof(*pairs));
	bool is_sent = true;

	/* The sort is stable, so an item that comes twice keeps its order. */
	g_qsort_with_data(sorted, (int)count, sizeof(*sorted), compare_owners, publisher);
	for (size_t first = 0, end = 0; is_sent && first < count; first = end) {
		while (end < count && !compare_owners(&sorted[first], &sorted[end], publisher))
			end++;
		is_sent = publisher_send(publisher, &sorted[first], end - first, 0, 0, error);
	}
	return is_sent;
}

bool publisher_finish(struct publisher *publisher, enum nearcast_hold kept, GError **error)
{
	enum nearcast_result result;

	if (publisher->is_holding)
		check_memory(nearcast_hold(publisher->client, kept));
	while ((result = nearcast_flush(publisher->client)) != NEARCAST_OK &&
	       publisher->is_holding &&
	       (!nearcast_server(publisher->client) || nearcast_awaits_owner(publisher->client)))
		if (!await_turn(publisher, NEVER, true, error))
			return false;
	return is_allowed(publisher, error) && ((result == NEARCAST_OK && !publisher->has_failed) ||
	                                        error_set(error, "not every value was published"));
}
