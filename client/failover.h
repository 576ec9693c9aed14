/*
 * Keeps a client within one overlay, and takes it from one replica of a source to another.
 *
 * A source has a number, its lineage, that outlasts restarts and takeovers. Each node names the
 * lineages of its sources. Two nodes that share none are unrelated, even if their items have the
 * same names.
 */
#pragma once

#include "client/client.h"

#define FAILOVER_WORDS "CLIENT", "FAILOVER"

/* Asks the node for its lineages, as part of the greeting. An unrelated node is given up. */
bool failover_ask(struct nearcast *client);
/*
 * Judges the answer to FAILOVER_WORDS from the node at `place` in the server list. The first time
 * that a node is found to be unrelated, the program gets an event.
 */
bool failover_is_related(struct nearcast *client, size_t place, const struct answer *answer);

/* Takes the push that lists the other replicas of the present node. */
bool failover_take_replicas(struct nearcast *client, const struct answer *push);

/*
 * Takes the push by which a node says that it is stopping, and names its leader. The client waits
 * for the answers that it is owed, and then moves to the leader. New commands are postponed
 * meanwhile, so that none fails or is run twice.
 */
bool failover_take_farewell(struct nearcast *client, const struct answer *push);
/* Makes that move once the node has given its last answer. Call it after taking input. */
bool failover_advance(struct nearcast *client);

/*
 * Call once the client's `stream` and `node` have been changed to another node. The client keeps
 * its values, and that node has one timeout in which to confirm each. `reason` ends the event's
 * text.
 */
bool failover_finish_move(struct nearcast *client, const char *reason);
