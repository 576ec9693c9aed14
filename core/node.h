/*
 * A node, as its host sees it: net/ with sockets, or lab/ with virtual time. A node opens no socket
 * and reads no clock. Messages and the time go in; messages and a deadline come out.
 *
 * source_new() and federation_new() give a node its memberships. core/clients/subscriber.h attaches
 * clients.
 */
#pragma once

#include "core/state/host.h"
#include "core/state/options.h"
#include "core/state/rates.h"

struct node *node_new(const struct node_options *options, const struct node_host *host);
/* Closes its links. Every subscriber must have been cleared. */
void node_free(struct node *node);

/* Call before anything else that happens at a new time. `now` is monotonic and positive. */
void node_set_time(struct node *node, nanos now, nanos since_1970);

/* When node_run_timers() is next needed, or NEVER. Any call into the node may change it. */
nanos node_deadline(const struct node *node);
void node_run_timers(struct node *node);

/* What the node has sent so far has been written, so anything more will start new packets. */
void node_end_turn(struct node *node);

/* Tells a node with no imposed send cost what one write to a dependent has been taking. */
void node_measured_send_cost(struct node *node, nanos cost);

struct node_stats node_stats(const struct node *node);
struct rates node_rates(const struct node *node);

/* The node's own --stale-after, or else the one that its sources have set. */
nanos node_stale_after(const struct node *node);

/* Whether the node has started, and is a source or is in touch with one. */
bool node_is_ready(const struct node *node);

struct item_walk;

/*
 * Visits the next few hundred of the node's items that have a value, in no order. Anything may
 * change between steps. Returns false at the end.
 */
bool node_visit_some(const struct node *node, struct item_walk *walk, item_visitor *visit,
                     void *context);

/* Takes a message that has come over the trunk. This may close any trunk, this one included. */
void trunk_receive(struct trunk *trunk, const struct message *message);
/* The transport was full, and has room again. This may close any trunk too. */
void trunk_resume(struct trunk *trunk);

/*
 * A quicker way to receive news that came together. It stops at the first message that is not
 * steady, when `is_throttled` becomes true, or after many deliveries. Returns how many messages it
 * took, which may be 0.
 */
size_t trunk_receive_steady(struct trunk *trunk, const struct message *news, size_t count,
                            const bool *is_throttled);
