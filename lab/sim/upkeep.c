#include "lab/sim/upkeep.h"

#include "core/forwarding/heartbeat.h"
#include "lab/sim/socket.h"

#include <math.h>

/*
 * The order and the result, two pings with their pongs, and on a new link the greeting, the first
 * mark, its answer and a heartbeat.
 */
enum { MESSAGES_PER_PROBE = 10 };

bool upkeep_includes(const struct message *message)
{
	enum message_kind kind = message->kind;

	return message_is_routine(message) || kind == MESSAGE_PROBE || kind == MESSAGE_HELLO ||
	       kind == MESSAGE_PING || kind == MESSAGE_PONG || kind == MESSAGE_DELAY;
}

/* A repository reports with the first of the source's heartbeats that is late enough. */
static double load_report_rate(const struct link *link, nanos round_trip)
{
	double interval = nanos_to_seconds(heartbeat_interval(link->stale_after, round_trip));
	double spacing = nanos_to_seconds(load_report_spacing(link->stale_after));

	return 1 / (ceil(spacing / interval) * interval);
}

static double rate_of_provider(const struct machine *machine)
{
	const struct source *source = machine->site.source;
	double rate = source ? source_probe_rate(source) * MESSAGES_PER_PROBE : 0;
	const struct sim_socket *socket;

	LIST_FOREACH(socket, &machine->sockets, in_machine) {
		if (!socket->link || !socket->link->dependent)
			continue;
		/* The dependent has greeted this node, so the delay from it is known. */
		nanos round_trip = 2 * socket->peer->delay;

		rate += heartbeat_traffic(socket->link, round_trip) +
		        (source ? load_report_rate(socket->link, round_trip) : 0);
	}
	return rate;
}

double upkeep_rate(const struct network *network)
{
	double rate = 0;

	for (unsigned i = 0; i < network->machines->len; i++)
		rate += rate_of_provider(network->machines->pdata[i]);
	return rate;
}
