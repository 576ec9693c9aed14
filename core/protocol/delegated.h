/*
 * A node may have another combine an expression for it. Between nodes, that result is an item named
 * "=EXPRESSION on NODE_ID", in the overlay of the source that planned it. No client can name one.
 */
#pragma once

#include "core/protocol/message.h"

#define DELEGATED_INFIX " on "

/* Cuts " on NODE_ID" off the name, and returns that node. Returns 0 if the name has none. */
node_id name_take_delegate(struct span *name);
