/* Makes old numbers NaN, for a publisher that cannot know which items exist or what they hold. */
#pragma once

#include "source/publish.h"

/*
 * Each write names an item, which becomes NaN if it has a number that was published before the
 * write's own time. A name that ends with PATTERN_GAP stands for all the items that start like it,
 * except those that a publisher holds. What `holder` has itself published is spared.
 *
 * After a failure, which may be a JOURNAL_WAIT, it is safe to call this again.
 */
bool source_void(struct source *source, const struct holder *holder, const struct write *writes,
                 size_t count, GError **error);
