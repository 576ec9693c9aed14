/*
 * Brings a subscriber back to a node that it prefers. It prefers listed nodes to learned ones, and
 * earlier places in the list to later ones. It probes them on a second connection, so that values
 * keep coming meanwhile.
 *
 * It also surveys each listed node once, to warn of an unrelated node before the client needs it.
 */
#pragma once

#include "client/client.h"

/* Call when the client has connected to a node, or has lost one. */
void failback_reset(struct nearcast *client, int64_t now_ms);

/* For a client that has a node. Returns false only if a move has begun and then failed. */
bool failback_advance(struct nearcast *client, int64_t now_ms);

/* When failback_advance() next has work, or INT64_MAX. */
int64_t failback_deadline_ms(const struct nearcast *client);
