#include "ingest/publisher.h"

#include "ingest/connect.h"

#include <inttypes.h>

#define RECONNECT_TIMEOUT (10 * SECOND)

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
	uint64_t line = publisher->lines[event->ordinal % WINDOW];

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
	else if (publisher->connections > 0)
		publisher->note("%s", event->text);
	publisher->connections += event->kind == NEARCAST_EVENT_CONNECTED;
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
	nearcast_free(publisher->client);
	g_clear_error(&publisher->refusal);
	g_free(publisher->lines);
	g_free(publisher);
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

bool publisher_send(struct publisher *publisher, const char *item, const char *value, uint64_t line,
                    GError **error)
{
	struct nearcast *client = publisher->client;
	nanos deadline = NEVER;

	while (nearcast_unconfirmed(client) >= WINDOW)
		if (!publisher_wait(publisher, NULL, NEVER, error))
			return false;
	while (nearcast_publish(client, item, value) != NEARCAST_OK) {
		deadline = MIN(deadline, publisher_clock() + RECONNECT_TIMEOUT);
		if (publisher_clock() > deadline)
			return error_set(error, "%s", nearcast_error(client));
		if (!publisher_wait(publisher, NULL, deadline, error))
			return false;
	}
	publisher->lines[++publisher->published % WINDOW] = line;
	return true;
}

bool publisher_finish(struct publisher *publisher, GError **error)
{
	return nearcast_flush(publisher->client) == NEARCAST_OK ||
	       (is_allowed(publisher, error) && error_set(error, "not every value was published"));
}
