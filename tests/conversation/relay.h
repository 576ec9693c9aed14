/* Carries the links to one node, and can damage them. It knows nothing of their format. */
#pragma once

#include "tests/conversation/script.h"

struct relay;

struct relay *relay_new(void);
void relay_free(struct relay *relay);

/* What the node advertises, so that other nodes come through the relay. */
const char *relay_address(const struct relay *relay);
/* Cuts every link, and leads new ones to this address, which is borrowed. */
void relay_lead_to(struct relay *relay, const char *address);

/* Returns whether anything happened. */
bool relay_turn(struct relay *relay);

/* Corrupts, repeats, drops, pauses, cuts or resets what passes next on a link. False if none. */
bool relay_damage(struct relay *relay, struct script *script);
/* Cuts every link that was damaged. */
void relay_cut_damaged(struct relay *relay);

/*
 * Nodes trust what they have taken, and keep it through a break. So if the relay has ever altered
 * bytes, this sends nonsense on every link, which makes both ends start afresh.
 */
void relay_reset_if_corrupted(struct relay *relay);
