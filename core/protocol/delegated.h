/*
 * A node may have another combine an expression for it. Between nodes, that result is an item named
 * "=EXPRESSION on MEMBER", in the overlay of the source that planned it. No client can name one.
 */
#pragma once

#include "core/protocol/message.h"

#define DELEGATED_INFIX " on "

/* The delegate that a name ends with, or MEMBER_NONE. Any is cut off the name. */
member_id name_take_delegate(struct span *name);
