#include "net/server.h"

#include "base/tls.h"
#include "federation/federation.h"
#include "net/io/connections.h"
#include "net/io/gate.h"
#include "net/io/listener.h"
#include "net/io/loop.h"
#include "net/io/throttle.h"
#include "publishing/publishing.h"
#include "source/standby/replica.h"

/* The longest that a turn goes on reading input before it writes any output. */
#define LONGEST_TURN (2 * MILLISECOND)

/* The same for input that was left over from a long read, and for writing to clients. */
#define LONGEST_RESUMPTION (4 * MILLISECOND)
#define LONGEST_OUTPUT (10 * MILLISECOND)

enum { WORTH_A_WRITE = 64 * KIB, NAP_MICROSECONDS = 100 };

/* This clock runs during a suspend, so a machine that wakes up knows that its copies are old. */
nanos server_clock(void)
{
	return clock_nanos(CLOCK_BOOTTIME);
}

/* A value's time is in whole microseconds, as finer digits would only take room on links. */
void server_update_time(struct server *server)
{
	server->now = server_clock();
	node_set_time(server->node, server->now,
	              clock_nanos(CLOCK_REALTIME) / MICROSECOND * MICROSECOND);
}

/* The alarm only wakes the loop. server_turn() then runs the node's timers. */
static void on_alarm(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct server *server = data;

	server->alarm_time = NEVER;
}

struct server *server_new(struct access access, struct tls *tls)
{
	struct server *server = g_new(struct server, 1);

	*server = (struct server){
		.events = precise_events_new(),
		.access = access,
		.tls = tls,
		.alarm_time = NEVER,
	};
	server->now = server->started = server_clock();
	server->connections = connections_new(server);
	server->alarm = evtimer_new(server->events, on_alarm, server);
	return server;
}

static struct token_claims *check_signature(const struct access *access, struct span token,
                                            GError **error)
{
	struct token_claims *claims = verifier_recall(access->verifier, token);

	return claims ? claims : verifier_check(access->verifier, token, error);
}

static bool permit_signed(const struct access *access, struct span token, struct permit *permit,
                          GError **error)
{
	struct token_claims *claims = check_signature(access, token, error);

	if (!claims)
		return false;
	*permit =
		(struct permit){scope_ref(claims->publishable), claims->not_before, claims->expiry};
	token_claims_unref(claims);
	return true;
}

static bool may_publish(void *context, struct span token, struct permit *permit, GError **error)
{
	const struct server *server = context;
	const struct access *access = &server->access;
	rights held = access_grant(access, token) | access_anonymous(access);

	if (!(held & RIGHT(ROLE_PUBLISH)) && access->verifier && token_looks_signed(token)
	            ? permit_signed(access, token, permit, error)
	            : access_check(access, held, ROLE_PUBLISH, error))
		return true;
	g_prefix_error(error, "the owner, at %s, says: ", server->address);
	return false;
}

/* A renewal must not start the count again, so tokens with no "sub" go by their patterns. */
static char *account_of(void *context, struct span token, uint32_t *most_items)
{
	const struct access *access = &((const struct server *)context)->access;
	struct token_claims *claims = access->verifier && token_looks_signed(token)
	                                      ? check_signature(access, token, NULL)
	                                      : NULL;

	if (!claims)
		return NULL;
	char *account = g_strdup(claims->holder);

	*most_items = claims->limits.of[RESOURCE_ITEMS];
	token_claims_unref(claims);
	return account;
}

static void begin_input(void *server)
{
	struct connections *connections = ((struct server *)server)->connections;

	connections->sender = throttle_stand_in(connections->throttle);
}

static void end_input(void *server)
{
	((struct server *)server)->connections->sender = NULL;
}

static bool awaits_readers(void *server)
{
	return throttle_stand_in(((struct server *)server)->connections->throttle)->is_throttled;
}

void server_start(struct server *server)
{
	struct publishing_host host = {server,      may_publish, account_of,
	                               begin_input, end_input,   awaits_readers};

	server->publishing = publishing_new(server->node, server->source, &host);
}

void server_reload(struct server *server, struct access access, struct tls *tls)
{
	access_clear(&server->access);
	server->access = access;
	if (tls)
		tls_renew(server->tls, tls);
	connections_review_tokens(server->connections);
	publishing_review_tokens(server->publishing);
}

void server_set_replica(struct server *server, struct replica *replica)
{
	server->replica = replica;
	federation_set_replica(server->federation, replica);
	server->connections->gate = gate_new(replica);
}

void server_interrupt(struct server *server)
{
	connections_interrupt(server->connections);
	for (const GSList *each = server->listeners; each; each = each->next)
		listener_drop_callers(each->data);
	publishing_drop_waiting(server->publishing);
}

void server_tell_of_replicas(struct server *server)
{
	connections_tell_of_replicas(server->connections);
}

const char *server_role(const struct server *server)
{
	if (!server->source)
		return "repository";
	return server->replica && !replica_is_leader(server->replica) ? "standby" : "source";
}

bool server_has_clients(const struct server *server)
{
	return connections_have_clients(server->connections);
}

bool server_has_ending_clients(const struct server *server)
{
	return connections_have_ending_clients(server->connections);
}

void server_free(struct server *server)
{
	connections_close_clients(server->connections);
	if (server->replica)
		gate_shut(server->connections->gate);
	g_clear_pointer(&server->node, node_free);
	connections_free(server->connections);
	event_free(server->alarm);
	event_base_free(server->events);
	g_clear_pointer(&server->tls, tls_free);
	access_clear(&server->access);
	g_free(server->link_refusal);
	g_free(server);
}

/*
 * The alarm is never moved later: waking too early costs one empty turn, which is cheaper than
 * resetting the timer on every turn.
 */
static void set_alarm(struct server *server)
{
	nanos deadline = node_deadline(server->node);

	if (deadline >= server->alarm_time)
		return;
	struct timeval delay = timeval_from_nanos(deadline - server_clock());

	server->alarm_time = deadline;
	evtimer_add(server->alarm, &delay);
}

/* Returns whether any input came. */
static bool run_events(struct server *server, int flags)
{
	uint64_t before = server->connections->bytes_read;

	event_base_loop(server->events, EVLOOP_ONCE | flags);
	return server->connections->bytes_read > before;
}

/*
 * A write costs about the same whatever its size, so all waiting input is read before any output is
 * written. If a peer was sending batches without waiting for replies in the last turn, the node
 * also pauses briefly to let its next batch arrive.
 */
static void gather_input(struct server *server)
{
	struct connections *connections = server->connections;
	uint64_t enough = connections->bytes_read + WORTH_A_WRITE;
	bool expects_more = connections->has_streamer;

	connections->has_streamer = false;
	connections->last_read = NULL;
	connections->reads_until = NEVER;
	bool has_read =
		run_events(server, connections_await_attention(connections) ? EVLOOP_NONBLOCK : 0);
	nanos end = server->now + LONGEST_TURN;

	while (has_read && server->now < end) {
		if (expects_more && connections->bytes_read < enough)
			g_usleep(NAP_MICROSECONDS);
		has_read = run_events(server, EVLOOP_NONBLOCK);
	}
}

/*
 * Timers run after the input is read. Otherwise a node that was held up would time its links out
 * while their heartbeats were waiting to be read.
 */
void server_turn(struct server *server)
{
	struct connections *connections = server->connections;

	turn_timer_lap(&server->turns, server_clock());
	set_alarm(server);
	gather_input(server);
	if (connections->yielded->len > 0)
		connections_serve_yielded(connections, server_clock() + LONGEST_RESUMPTION);
	server_update_time(server);
	if (node_deadline(server->node) <= server->now) {
		if (connections->link_write_cost && !server->imposed.send_cost)
			node_measured_send_cost(server->node, connections->link_write_cost);
		node_run_timers(server->node);
	}
	connections_attend(connections, server_clock() + LONGEST_OUTPUT);
	node_end_turn(server->node);
}

void server_log(const struct server *server, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	if (server->log)
		server->log(text);
}

const char *server_refusal(const struct server *server)
{
	return server->link_refusal ? server->link_refusal : federation_refusal(server->federation);
}

size_t server_connection_count(const struct server *server)
{
	return server->connections->count;
}
