/* Keeps a node in touch with its seeds and with every source: by dialling, or else by a tunnel. */
#pragma once

#include "federation/neighbour.h"

void reach_add_seed(struct federation *federation, const char *address);
void reach_add_recalled(struct federation *federation, const struct claim *claim);

/* For a node whose own source is a replica. The address is NULL unless another leads. */
void reach_set_leader(struct federation *federation, const char *address);

/* Starts and stops the dials and tunnels to each source, to suit its claim and the open trunks. */
void reach_review(struct federation *federation);

/* Call when a neighbour has told all its claims. */
void reach_note_meeting(struct neighbour *neighbour);
/* Call when a neighbour's link is gone. If the neighbour is a caller, this frees it. */
void reach_note_loss(struct neighbour *neighbour, const char *cause);

/* Whether a neighbour is in touch with that source. */
bool reach_has_relay(const struct federation *federation, const struct claim *claim);

void reach_run_timers(struct federation *federation);

/* Whether every seed has answered or failed. */
bool reach_has_tried_seeds(const struct federation *federation);
/* Whether any seed is another node than this one. */
bool reach_has_seeds(const struct federation *federation);
