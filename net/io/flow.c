#include "net/io/flow.h"

#include "net/io/connections.h"
#include "net/io/path.h"
#include "net/io/throttle.h"
#include "net/io/wakeups.h"
#include "net/server.h"

/* A look reads a path's state from the kernel. A path that keeps up needs fewer of them. */
#define TRUSTING_INTERVAL (2 * WINDOW_UPDATE_INTERVAL)
/* Changes keep to no window on loopback, so there a look only notices a reader that is slow. */
#define LOOPBACK_INTERVAL (8 * WINDOW_UPDATE_INTERVAL)
/* A near reader empties its window in a fraction of the usual interval. */
#define EAGER_INTERVAL (WINDOW_UPDATE_INTERVAL / 16)
#define LONGEST_INTERVAL SECOND

enum {
	WORTH_WATCHING = 2 * KIB,
	UNWATCHED_UNIT = 16, /* so that the count fits in a byte */
	STEPS_IN_A_PACE = 32,
	STILL_LOOKS = 16, /* after so many that find nothing new, the interval doubles */
};

struct flow {
	struct wakeup wakeup;
	struct connection *connection;

	struct window *window; /* NULL while the path is not watched */
	size_t room;           /* in the window, less what was written since the last look */
	bool awaits_window;    /* deliveries have used the room up, on a path that keeps up */
	struct proof proof;    /* of the last window, while the path is not watched */
	nanos next_look;
	nanos active_at; /* when bytes were last written or acknowledged */

	nanos pace;
	nanos batch_time; /* when the latest batch of deliveries went out */
	bool is_in_batch;
	bool has_delivered; /* since the latest batch */
};

static struct flow *flow_of(const struct connection *connection)
{
	return connection->is_link ? NULL : connection->flow;
}

/*
 * A paced client rests between batches. Rests end on a grid, so that one turn of the loop writes
 * the batches of many clients.
 */
static nanos rest_end(const struct flow *flow)
{
	nanos step = flow->pace / STEPS_IN_A_PACE + 1;

	return ((flow->batch_time + flow->pace) / step + 1) * step;
}

static bool is_resting(const struct flow *flow, nanos now)
{
	return now < flow->batch_time + flow->pace;
}

static bool has_binding_window(const struct flow *flow)
{
	return flow->window && window_is_binding(flow->window);
}

static bool is_watched(const struct connection *connection)
{
	return flow_of(connection) && connection->flow->window;
}

static size_t unwatched_bytes(const struct connection *connection)
{
	return (size_t)connection->unwatched_output * UNWATCHED_UNIT;
}

/* A path that is not watched is taken to have acknowledged nothing since it last was. */
static size_t room_left(const struct connection *connection)
{
	const struct flow *flow = connection->flow;

	if (is_watched(connection))
		return flow->room;
	return (flow ? proof_trust(&flow->proof, connection->server->now) : WINDOW_FIRST_SIZE) -
	       unwatched_bytes(connection);
}

static bool fits_window(const struct connection *connection)
{
	return connection_backlog(connection) < room_left(connection);
}

static void wake_at(struct connection *connection, nanos time)
{
	wakeup_set_by(connection->server->connections->wakeups, &connection->flow->wakeup, time);
}

/* Looks fall on multiples of their interval, so that one turn of the loop does those of many. */
static void look_within(struct connection *connection, nanos interval)
{
	struct flow *flow = connection->flow;

	flow->next_look = MIN(flow->next_look, (connection->server->now / interval + 1) * interval);
	wake_at(connection, flow->next_look);
}

/* The longer nothing has moved, the less likely it is to move soon. */
static nanos look_interval(const struct flow *flow, nanos now)
{
	nanos interval = flow->connection->must_earn_trust ? TRUSTING_INTERVAL : LOOPBACK_INTERVAL;

	if (has_binding_window(flow))
		interval = WINDOW_UPDATE_INTERVAL;
	else if (flow->awaits_window)
		interval = EAGER_INTERVAL;
	while (interval < LONGEST_INTERVAL / 2 && now - flow->active_at > STILL_LOOKS * interval)
		interval *= 2;
	return interval;
}

static void stop_watching(struct connection *connection)
{
	struct flow *flow = connection->flow;

	if (connection->must_earn_trust)
		flow->proof = flow->window->proof;
	g_clear_pointer(&flow->window, g_free);
	flow->next_look = NEVER;
	flow->awaits_window = false;
}

/* Returns false if the kernel cannot tell. The path is then no longer watched. */
static bool look(struct connection *connection)
{
	struct flow *flow = connection->flow;
	struct path_state path = {.time = connection->server->now};

	if (!path_read(connection->socket, &path)) {
		connection->must_earn_trust = false;
		stop_watching(connection);
		return false;
	}
	if (window_update(flow->window, &path, flow->pace))
		flow->active_at = path.time;
	flow->room = window_room(flow->window);
	flow->next_look = NEVER;
	connection->sure_room = flow_sure_room(connection, connection->sure_room);
	if (has_binding_window(flow))
		connection_throttle_sender(connection, false);
	return true;
}

void flow_wake(struct wakeup *wakeup)
{
	struct flow *flow = OWNER_OF(wakeup, struct flow, wakeup);
	struct connection *connection = flow->connection;
	nanos now = connection->server->now;

	if (now >= flow->next_look && look(connection) && window_is_settled(flow->window) &&
	    !flow->awaits_window)
		stop_watching(connection);
	if (flow->window)
		look_within(connection, look_interval(flow, now));
	if (connection->owes_resume)
		connection_touch(connection);
	if (flow->window)
		return;
	connection->sure_room = flow_sure_room(connection, connection->sure_room);
	if (proof_trust(&flow->proof, now) > WINDOW_FIRST_SIZE)
		wake_at(connection, flow->proof.expiry);
	else if (!flow->pace)
		flow_free(connection);
}

static struct flow *obtain_flow(struct connection *connection)
{
	if (!connection->flow) {
		struct flow *flow = connection->flow = g_new(struct flow, 1);

		*flow = (struct flow){
			.connection = connection, .next_look = NEVER, .batch_time = INT64_MIN};
	}
	return connection->flow;
}

void flow_free(struct connection *connection)
{
	struct flow *flow = flow_of(connection);

	if (!flow)
		return;
	wakeup_cancel(&flow->wakeup);
	g_free(flow->window);
	g_clear_pointer(&connection->flow, g_free);
}

static void start_watching(struct connection *connection)
{
	struct flow *flow = obtain_flow(connection);

	flow->room = room_left(connection);
	connection->unwatched_output = 0;
	flow->window = g_new0(struct window, 1);
	flow->window->proof = flow->proof;
	flow->active_at = connection->server->now;
	look_within(connection, look_interval(flow, flow->active_at));
}

void flow_note_write(struct connection *connection, size_t count)
{
	struct flow *flow = connection->flow;

	if (is_watched(connection)) {
		flow->room -= MIN(count, flow->room);
		flow->active_at = connection->server->now;
		look_within(connection, look_interval(flow, flow->active_at));
	} else if (unwatched_bytes(connection) + count >= WORTH_WATCHING) {
		start_watching(connection);
		connection->flow->room -= MIN(count, connection->flow->room);
	} else {
		connection->unwatched_output += (uint8_t)((count - 1) / UNWATCHED_UNIT + 1);
	}
}

bool flow_is_strict(const struct connection *connection)
{
	const struct flow *flow = flow_of(connection);

	return flow && (flow->pace || has_binding_window(flow));
}

uint32_t flow_sure_room(const struct connection *connection, size_t most)
{
	if (flow_is_strict(connection))
		return 0;
	return (uint32_t)(connection->must_earn_trust ? MIN(most, room_left(connection)) : most);
}

bool flow_is_near(const struct connection *connection)
{
	return is_watched(connection) && window_is_near(connection->flow->window);
}

static bool is_thin(const struct connection *connection)
{
	return is_watched(connection) && window_is_thin(connection->flow->window);
}

nanos flow_pace(const struct connection *connection)
{
	const struct flow *flow = flow_of(connection);

	return flow ? flow->pace : 0;
}

void connection_set_pace(struct connection *connection, nanos pace)
{
	if (pace == flow_pace(connection))
		return;
	obtain_flow(connection)->pace = pace;
	connection->sure_room = 0;
	/* The timer resumes a subscriber that need rest no longer, and frees an unused flow. */
	wake_at(connection, connection->server->now);
}

bool flow_has_room(struct connection *connection)
{
	struct flow *flow = flow_of(connection);

	if (!flow)
		return true;
	if (is_resting(flow, connection->server->now)) {
		wake_at(connection, rest_end(flow));
		return false;
	}
	return !(has_binding_window(flow) || flow->awaits_window) || fits_window(connection);
}

/* A near reader acknowledges at once or nearly so, and each acknowledgement widens the window. */
bool flow_look_for_room(struct connection *connection)
{
	struct flow *flow = connection->flow;

	if (!look(connection))
		return true;
	flow->awaits_window = !fits_window(connection);
	look_within(connection, look_interval(flow, connection->server->now));
	return !flow->awaits_window;
}

static enum flow_room room_in_window(struct connection *connection)
{
	if (!is_watched(connection)) {
		if (fits_window(connection))
			return FLOW_OPEN;
		start_watching(connection);
		if (!look(connection))
			return FLOW_OPEN;
	}
	const struct flow *flow = connection->flow;

	if (!has_binding_window(flow) && !flow->awaits_window && !fits_window(connection))
		return FLOW_NEEDS_FLUSH;
	look_within(connection, look_interval(flow, connection->server->now));
	return flow->awaits_window ? FLOW_FULL : FLOW_OPEN;
}

enum flow_room flow_note_delivery(struct connection *connection, bool is_first)
{
	struct flow *flow = connection->flow;

	if (flow && flow->pace) {
		flow->has_delivered = true;
		/* The rest of the batch follows at the end of the turn, with the latest values. */
		if (!flow->is_in_batch)
			return FLOW_FULL;
	}
	/* Nothing is lost when first values wait, so they keep to the window even on loopback. */
	return is_first || connection->must_earn_trust ? room_in_window(connection) : FLOW_OPEN;
}

/* A long queue is served over several turns, however fast its reader is. */
bool flow_catch_up(struct connection *connection, struct subscriber *subscriber, nanos patience)
{
	if (subscriber_catch_up(subscriber, patience))
		return true;
	connection->owes_resume = true;
	obtain_flow(connection);
	wake_at(connection, connection->server->now);
	return false;
}

void flow_resume(struct connection *connection, struct subscriber *subscriber)
{
	const struct server *server = connection->server;
	struct flow *flow = connection->flow;

	if (!flow) {
		flow_catch_up(connection, subscriber, NEVER);
		return;
	}
	nanos patience = is_thin(connection) ? node_stale_after(server->node) + flow->pace : NEVER;

	flow->awaits_window = false;
	flow->is_in_batch = true;
	bool is_whole = flow_catch_up(connection, subscriber, patience);

	flow->is_in_batch = false;
	/* A batch that has filled a growing window goes on when acknowledgements come. */
	if (flow->awaits_window || !is_whole)
		return;
	if (flow->pace && flow->has_delivered) {
		flow->batch_time = server->now;
		subscriber_pause(subscriber);
		connection->owes_resume = true;
		wake_at(connection, rest_end(flow));
	}
	flow->has_delivered = false;
}
