/* A source's values are exact, unless it is a replica that may have missed a change. */
#pragma once

#include "source/state.h"

/* `since` is when the values were last known to be good. They go NaN --stale-after later. */
void doubt_all(struct source *source, nanos since);
void doubt_end(struct source *source);

/* A job goes through the followed items in slices. While this is true, some are not doubted yet. */
static inline bool doubt_is_spreading(const struct source *source)
{
	return source->is_doubted && job_is_waiting(&source->doubting);
}

static inline void doubt_set_bound(const struct source *source, struct item *item)
{
	if (source->is_doubted)
		item_set_unbounded(item, source->doubted_since);
	else
		item_set_bound(item, 0);
}

/* The `refresh_item` hook of struct membership_kind: see item_refresh(). */
void doubt_refresh(struct item *item);
