/* The links on which a delegate feeds another member a result that it has combined. */
#pragma once

#include "source/member.h"

/* Returns the member that is present at that node, or NULL. */
const struct member *member_at_node(const struct source *source, node_id node);

/* Whether the delegate is within reach, and its degree leaves room. */
bool delegate_may_feed(const struct member *delegate, const struct member *dependent);

/*
 * Takes a need for a delegated result, and returns false for any other need. If the delegate cannot
 * feed the member, no provider is assigned, and the member goes on combining the parts itself.
 */
bool delegates_take_need(struct member *member, const struct need *need);
