/*
 * Two network namespaces, and the thin link between them. They have no names, so they go when the
 * last process in them ends.
 */
#pragma once

#include "bench/links/plan.h"

/* The source is on the near side, and the repositories are on the far side. */
enum side { NEAR, FAR, SIDES };

/* What each packet has on top of its IP packet, and of its TCP payload with timestamps on. */
enum { ETHERNET_HEADER = 14, ALL_HEADERS = ETHERNET_HEADER + 20 + 32 };

struct network {
	int namespaces[SIDES];
};

struct sent {
	double bytes;
	double packets;
};

/* The process must have one thread. It leaves the machine's own network for good. */
void network_open(struct network *network, const struct plan *plan);

/* Sockets and processes that are made from now on belong to this side. */
void network_enter(const struct network *network, enum side side);
const char *network_host(enum side side);

void network_set_rate(const struct network *network, double kbit);
/* A link that is cut loses every packet, and tells neither side. */
void network_set_cut(const struct network *network, bool is_cut);
/* Resets the connections that a child process has to the near side. */
void network_reset_connections(GPid child);

/* The counters of that side's interface. */
struct sent network_sent(const struct network *network, enum side side);
