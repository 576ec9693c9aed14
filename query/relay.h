/* A definition that reads other sources' items is worked out elsewhere, and only relayed here. */
#pragma once

#include "query/expression.h"
#include "query/query.h"

/*
 * From now on the definition stops following its expression, and takes changes as an item does,
 * with the input that is returned. They have no name. `aspect` is OPERATION_ITEM for its value, or
 * else a metric that it has as a fusion.
 */
struct query_input *relay_detach(struct queries *queries, const char *name, enum operation aspect);

/*
 * Undoes relay_detach(). If `loses_history`, the windows in the definition are NaN until they
 * refill.
 */
void relay_attach(struct queries *queries, struct query_input *input, bool loses_history,
                  nanos now);
