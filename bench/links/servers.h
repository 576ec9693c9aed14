/* The servers of a trial: nearcast's source and repositories, or Mosquittos in their places. */
#pragma once

#include "bench/links/network.h"

/* Server 0 is the source, on the near side. Each listens on this port plus its number. */
enum { FIRST_PORT = 7400, HTTP_PORT = 8400 };

/* Returns an array of struct process, the source first. They end with the caller. */
GPtrArray *servers_start(const struct plan *plan, const struct network *network);

/* The mean of the loss that the repositories report for themselves, or NAN if they do not. */
double servers_reported_loss(const struct plan *plan, const struct network *network);

static inline enum side server_side(int number)
{
	return number == 0 ? NEAR : FAR;
}
