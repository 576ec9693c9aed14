/*
 * A node may have another combine an expression for it. Between nodes, that result is an item named
 * "=EXPRESSION on NODE_ID", in the overlay of the source that planned it. No client can name one.
 */
#pragma once

#include "core/protocol/message.h"

#define DELEGATED_INFIX " on "

/* The delegate that a name ends with, or 0. Any is cut off the name. */
node_id name_take_delegate(struct span *name);
