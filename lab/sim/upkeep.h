/*
 * The messages that keep an overlay's links watched and measured, whether or not any value changes.
 * The simulator reports them all as `heartbeats`.
 */
#pragma once

#include "lab/sim/network.h"

bool upkeep_includes(const struct message *message);

/* How many such messages a second the present overlay would send, if its nodes had heartbeats. */
double upkeep_rate(const struct network *network);
