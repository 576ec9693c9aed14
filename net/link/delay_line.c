#include "net/link/delay_line.h"

#include "net/server.h"

struct parcel {
	nanos departure;
	size_t length;
	char bytes[];
};

struct delay_line {
	GQueue parcels;
	nanos delay;
	struct event *arrival;
	void (*release)(void *context, struct span bytes);
	void *context;
};

/* How long the first parcel has yet to wait, or NEVER. */
static nanos time_left(const struct delay_line *line)
{
	if (delay_line_is_empty(line) || line->delay == NEVER)
		return NEVER;
	const struct parcel *first = line->parcels.head->data;

	return first->departure + line->delay - server_clock();
}

static void await_arrival(struct delay_line *line)
{
	nanos left = time_left(line);

	if (left == NEVER)
		return;
	struct timeval wait = timeval_from_nanos(left);

	evtimer_add(line->arrival, &wait);
}

static void on_arrival(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct delay_line *line = data;

	while (time_left(line) <= 0) {
		g_autofree struct parcel *parcel = g_queue_pop_head(&line->parcels);

		line->release(line->context, (struct span){parcel->bytes, parcel->length});
	}
	await_arrival(line);
}

struct delay_line *delay_line_new(struct event_base *events,
                                  void (*release)(void *context, struct span bytes), void *context)
{
	struct delay_line *line = g_new(struct delay_line, 1);

	*line = (struct delay_line){.delay = NEVER, .release = release, .context = context};
	line->arrival = evtimer_new(events, on_arrival, line);
	return line;
}

void delay_line_free(struct delay_line *line)
{
	g_queue_clear_full(&line->parcels, g_free);
	event_free(line->arrival);
	g_free(line);
}

void delay_line_set_delay(struct delay_line *line, nanos delay)
{
	line->delay = delay;
	await_arrival(line);
}

void delay_line_add(struct delay_line *line, struct span bytes, nanos departure)
{
	struct parcel *parcel = g_malloc(sizeof(*parcel) + bytes.length);

	parcel->departure = departure;
	parcel->length = bytes.length;
	memcpy(parcel->bytes, bytes.bytes, bytes.length);
	g_queue_push_tail(&line->parcels, parcel);
	if (line->parcels.length == 1)
		await_arrival(line);
}

void delay_line_extend(struct delay_line *line, struct span bytes, nanos departure)
{
	if (delay_line_is_empty(line)) {
		delay_line_add(line, bytes, departure);
		return;
	}
	struct parcel *last = line->parcels.tail->data;

	last = line->parcels.tail->data =
		g_realloc(last, sizeof(*last) + last->length + bytes.length);
	memcpy(last->bytes + last->length, bytes.bytes, bytes.length);
	last->length += bytes.length;
	last->departure = MAX(last->departure, departure);
}

bool delay_line_is_empty(const struct delay_line *line)
{
	return line->parcels.length == 0;
}
