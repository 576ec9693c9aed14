/* Keeps a node in touch with its seeds and with every source: by dialling, or else by a tunnel. */
#pragma once

#include "federation/neighbour.h"

void reach_add_seed(struct federation *federation, const char *address);
void reach_add_recalled(struct federation *federation, const struct claim *claim);

/* For a node whose own source is a replica. The address is NULL unless another leads. */
void reach_set_leader(struct federation *federation, const char *address);

/* Brings the ways to each source into line with its claim, and with the trunks that there are. */
void reach_review(struct federation *federation);

/* A neighbour has told its claims for the first time on its link. */
void reach_note_meeting(struct neighbour *neighbour);
/* Its link is gone. A caller is freed. */
void reach_note_loss(struct neighbour *neighbour, const char *cause);

/* Whether a neighbour is in touch with that source. */
bool reach_has_relay(const struct federation *federation, const struct claim *claim);

void reach_run_timers(struct federation *federation);

/* Whether every seed has answered or failed, and whether any of them is another node. */
bool reach_has_tried_seeds(const struct federation *federation);
bool reach_has_seeds(const struct federation *federation);
