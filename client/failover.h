/*
 * Keeps a client within one overlay, and takes it from one replica of a source to another.
 *
 * A node names the lineages of its sources, which outlast restarts and takeovers. Two nodes that
 * share none have nothing to do with each other, even if their items have the same names.
 */
#pragma once

#include "client/client.h"

#define FAILOVER_WORDS "CLIENT", "FAILOVER"

/* Part of the greeting. The answer gives the node up if it is unrelated. */
bool failover_ask(struct nearcast *client);
/* Judges that answer, from the node at a place in the list. If it fails, it has told the caller. */
bool failover_is_related(struct nearcast *client, size_t place, const struct answer *answer);

bool failover_take_replicas(struct nearcast *client, const struct answer *push);

/*
 * The node is stopping, and names its leader. The client takes the answers that it is owed, and
 * then moves there. Commands that are given meanwhile wait, so none fails or is made twice.
 */
bool failover_take_farewell(struct nearcast *client, const struct answer *push);
/* Call after input has been taken. */
bool failover_advance(struct nearcast *client);

/*
 * Call once the client's `stream` and `node` have been changed to another node. The client keeps
 * its values, and that node has one timeout in which to confirm each. `reason` ends the event's
 * text.
 */
bool failover_finish_move(struct nearcast *client, const char *reason);
