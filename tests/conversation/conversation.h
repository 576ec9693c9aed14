/*
 * Plays clients of every protocol against a source and its repositories, all in this process, while
 * relays damage the links between them. It aborts if a node sends a client anything malformed, or
 * if a value no longer reaches every node once the damage has stopped.
 */
#pragma once

#include "tests/conversation/dialect.h"

/* How far conversations got. */
struct conversation_totals {
	struct deliveries
		deliveries[DIALECT_COUNT]; /* as in dialects[], without the last check's */
	unsigned faults;
};

/* Any bytes are a script. It adds to the totals. */
void conversation_play(struct script script, struct conversation_totals *totals);
