#include "ingest/publisher.h"

#include "ingest/connect.h"

#include <inttypes.h>

/*
 * The most values in flight. With many more, a node outruns even a quick subscriber, and skips
 * changes that the subscriber could have taken.
 */
enum { WINDOW = 4096 };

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
	if (event->result == NEARCAST_FORBIDDEN)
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

/* Returns once the source is there and has room, or its absence has outlasted the patience. */
static bool await_turn(struct publisher *publisher, nanos patience, GError **error)
{
	for (;;) {
		/* Only one with endless patience lets an absent owner hold up the others' values.
		 */
		bool is_away = !nearcast_server(publisher->client) ||
		               (patience == NEVER && nearcast_awaits_owner(publisher->client));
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

	if (!await_turn(publisher, publisher->patience, error))
		return false;
	if ((count == 1 && !time
	             ? nearcast_publish(client, pairs->item, pairs->value)
	             : nearcast_publish_together(client, pairs, count, time)) != NEARCAST_OK)
		return error_set(error, "%s", nearcast_error(client));
	publisher->published += count;
	publisher->lines[publisher->published % WINDOW] = line;
	return true;
}

bool publisher_finish(struct publisher *publisher, enum nearcast_hold kept, GError **error)
{
	enum nearcast_result result;

	if (publisher->is_holding)
		check_memory(nearcast_hold(publisher->client, kept));
	while ((result = nearcast_flush(publisher->client)) != NEARCAST_OK &&
	       publisher->is_holding &&
	       (!nearcast_server(publisher->client) || nearcast_awaits_owner(publisher->client)))
		if (!await_turn(publisher, NEVER, error))
			return false;
	return is_allowed(publisher, error) && ((result == NEARCAST_OK && !publisher->has_failed) ||
	                                        error_set(error, "not every value was published"));
}
