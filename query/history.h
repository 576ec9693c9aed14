/*
 * The histories of defined expressions: the samples of each window, the last observation of each
 * change(), and the state of each hysteresis(). They do not follow from the items' present values,
 * so a source stores them when it stops.
 */
#pragma once

#include "query/query.h"

/*
 * A key for each history. It stands for what is computed, whatever the definitions are called, and
 * is the same in every release. A history comes after those that it reads. The caller frees the
 * array, which borrows the keys.
 */
GPtrArray *history_keys(const struct queries *queries);

/* Returns the history as text, which the caller frees; or NULL while it is still lost. */
char *history_save(const struct queries *queries, const char *key);

/*
 * Continues a history from what was saved, in place of what it had. If `saved` is NULL or cannot be
 * used, the history is lost, and its result is NaN until it has been built up again. An unknown key
 * is ignored. The next queries_advance() gives the results.
 */
void history_resume(struct queries *queries, const char *key, const char *saved);
