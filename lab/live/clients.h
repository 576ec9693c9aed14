/* The clients of a plan, connected to live nodes, with a meter on every copy that they keep. */
#pragma once

#include "lab/fidelity.h"
#include "lab/live/client_plan.h"
#include "lab/live/cluster.h"
#include "lab/live/loop.h"

struct live_clients;

/* Adds each planned copy to the meter, under the same number. Failures go to the loop. */
struct live_clients *live_clients_open(const struct client_plan *client_plan,
                                       const struct cluster *cluster, struct loop *loop,
                                       struct fidelity *meter);
void live_clients_close(struct live_clients *clients);

uint64_t live_clients_deliveries(const struct live_clients *clients);
