#include "net/io/throttle.h"

#include "net/io/connections.h"
#include "net/server.h"

/* A sender may be a provider, whose heartbeats wait too, so these are parts of --stale-after. */
enum {
	PATIENCES_PER_STALE_AFTER = 40, /* the wait for a reader that takes nothing */
	LINK_PATIENCES = 5,             /* as a link keeps less in the kernel than a client does */
	BUDGETS_PER_STALE_AFTER = 4,    /* the most that one burst may wait */
};

/* The budget grows back so many times more slowly than waiting uses it up. */
enum { REPAYMENT = 20 };
enum { CHECKS_PER_PATIENCE = 4 };

struct throttle {
	struct server *server;
	GHashTable *senders; /* wait until no reader is left */
	GHashTable *readers;
	struct event *check;
	struct connection stand_in;
	nanos charged_until; /* of the wait that is going on */
	nanos repaid_at;     /* when the budget will be whole again */
};

static nanos patience(const struct throttle *throttle)
{
	return node_stale_after(throttle->server->node) / PATIENCES_PER_STALE_AFTER;
}

static bool stands_still(const struct throttle *throttle, const struct connection *reader)
{
	return throttle->server->now - reader->last_progress >=
	       patience(throttle) * (reader->is_link ? LINK_PATIENCES : 1);
}

static bool has_used_budget(const struct throttle *throttle)
{
	nanos budget = node_stale_after(throttle->server->node) / BUDGETS_PER_STALE_AFTER;

	return throttle->repaid_at - throttle->server->now >= budget * REPAYMENT;
}

static void charge(struct throttle *throttle)
{
	nanos start = throttle->charged_until;

	throttle->charged_until = throttle->server->now;
	throttle->repaid_at =
		MAX(throttle->repaid_at, start) + (throttle->charged_until - start) * REPAYMENT;
}

static gboolean release(gpointer key, G_GNUC_UNUSED gpointer value, G_GNUC_UNUSED gpointer data)
{
	struct connection *sender = key;

	sender->is_throttled = false;
	sender->has_unoffered_input = true;
	connection_touch(sender);
	return TRUE;
}

static void end_wait_if_over(struct throttle *throttle)
{
	if (g_hash_table_size(throttle->readers) > 0)
		return;
	charge(throttle);
	event_del(throttle->check);
	g_hash_table_foreach_remove(throttle->senders, release, NULL);
}

/* A reader that is touched may have made room, which the end of the turn will show. */
static gboolean is_given_up(gpointer key, G_GNUC_UNUSED gpointer value, gpointer throttle)
{
	const struct connection *reader = key;

	return has_used_budget(throttle) || (!reader->is_touched && stands_still(throttle, reader));
}

static void on_check(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct throttle *throttle = data;

	server_update_time(throttle->server);
	charge(throttle);
	g_hash_table_foreach_remove(throttle->readers, is_given_up, throttle);
	end_wait_if_over(throttle);
}

struct throttle *throttle_new(struct server *server)
{
	struct throttle *throttle = g_new(struct throttle, 1);

	*throttle = (struct throttle){
		.server = server,
		.senders = g_hash_table_new(NULL, NULL),
		.readers = g_hash_table_new(NULL, NULL),
		.stand_in.is_touched = true, /* so that it never joins those that are attended to */
		.check = event_new(server->events, -1, EV_PERSIST, on_check, throttle),
	};
	return throttle;
}

void throttle_free(struct throttle *throttle)
{
	event_free(throttle->check);
	g_hash_table_unref(throttle->senders);
	g_hash_table_unref(throttle->readers);
	g_free(throttle);
}

static void await(struct throttle *throttle, struct connection *sender, struct connection *reader)
{
	if (has_used_budget(throttle) || stands_still(throttle, reader))
		return;
	if (g_hash_table_size(throttle->readers) == 0) {
		struct timeval interval =
			timeval_from_nanos(patience(throttle) / CHECKS_PER_PATIENCE + 1);

		throttle->charged_until = throttle->server->now;
		event_add(throttle->check, &interval);
	}
	g_hash_table_add(throttle->readers, reader);
	g_hash_table_add(throttle->senders, sender);
	sender->is_throttled = true;
	connection_touch(sender);
}

static void stop_awaiting(struct throttle *throttle, struct connection *reader)
{
	if (g_hash_table_remove(throttle->readers, reader))
		end_wait_if_over(throttle);
}

void connection_throttle_sender(struct connection *reader, bool throttles)
{
	const struct connections *connections = reader->server->connections;

	if (!throttles)
		stop_awaiting(connections->throttle, reader);
	else if (connections->sender && connections->sender != reader)
		await(connections->throttle, connections->sender, reader);
}

void throttle_forget(struct throttle *throttle, struct connection *connection)
{
	g_hash_table_remove(throttle->senders, connection);
	stop_awaiting(throttle, connection);
}

struct connection *throttle_stand_in(struct throttle *throttle)
{
	return &throttle->stand_in;
}
