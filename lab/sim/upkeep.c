#include "lab/sim/upkeep.h"

#include "core/forwarding/heartbeat.h"
#include "lab/sim/socket.h"

#include <math.h>

/*
 * A probe takes the source's order, the result, and two pings with their pongs. Its new trunk adds
 * two greetings, the opening of a link, its hello, the first mark, its answer and a heartbeat.
 */
enum { MESSAGES_PER_PROBE = 13 };

bool upkeep_includes(const struct message *message)
{
	enum message_kind kind = message->kind;

	return message_is_routine(message) || message_is_framing(message) ||
	       kind == MESSAGE_PROBE || kind == MESSAGE_HELLO || kind == MESSAGE_PING ||
	       kind == MESSAGE_PONG || kind == MESSAGE_DELAY;
}

/* A repository reports with the first of the source's heartbeats that is late enough. */
static double load_report_rate(const struct link *link, nanos round_trip)
{
	double interval = nanos_to_seconds(heartbeat_interval(link->stale_after, round_trip));
	double spacing = nanos_to_seconds(load_report_spacing(link->stale_after));

	return 1 / (ceil(spacing / interval) * interval);
}

static double rate_of_trunk(const struct trunk *trunk)
{
	const struct sim_socket *socket = trunk->transport;
	/* The other node has greeted this one, so the delay from it is known. */
	nanos round_trip = 2 * socket->peer->delay;
	double rate = heartbeat_traffic(trunk, round_trip);
	const struct link *link;

	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		if (link->dependent && link->membership->identity == MEMBER_SOURCE)
			rate += load_report_rate(link, round_trip);
	return rate;
}

static double rate_of_provider(const struct machine *machine)
{
	const struct source *source = machine->site.source;
	double rate = source ? source_probe_rate(source) * MESSAGES_PER_PROBE : 0;
	const struct trunk *trunk;

	TAILQ_FOREACH(trunk, &machine->site.node->trunks, entry)
		if (trunk->transport && trunk->is_greeted && !trunk_is_tunnel(trunk))
			rate += rate_of_trunk(trunk);
	return rate;
}

double upkeep_rate(const struct network *network)
{
	double rate = 0;

	for (unsigned i = 0; i < network->machines->len; i++)
		rate += rate_of_provider(network->machines->pdata[i]);
	return rate;
}
