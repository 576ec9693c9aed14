/*
 * Brings a subscriber back to a node that it prefers: a listed one to any that it has learned of,
 * and one that is listed earlier to a later one. It tries them on a second connection, so that the
 * values keep coming meanwhile. It also tries each listed node once, to warn of an unrelated one
 * before that is needed.
 */
#pragma once

#include "client/client.h"

/* Call when the client has connected to a node, or has lost one. */
void homing_reset(struct nearcast *client, int64_t now_ms);

/* For a client that has a node. Returns false only if a move has begun and then failed. */
bool homing_advance(struct nearcast *client, int64_t now_ms);

/* When homing_advance() next has work, or INT64_MAX. */
int64_t homing_deadline_ms(const struct nearcast *client);
