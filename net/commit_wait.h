/* Requests that the source has put off until its store has written something. */
#pragma once

#include "net/server.h"
#include "source/journal/journal.h"

struct commit_wait;

/* Whether the request has done nothing, and is to be tried again after a commit. */
static inline bool commit_is_needed(const GError *error)
{
	return g_error_matches(error, JOURNAL_ERROR, JOURNAL_WAIT);
}

/*
 * Calls back once the store's next commit has ended, well or badly. The callback must free the
 * wait. Its request may be put off again, as a later commit may be the one that it needs.
 */
struct commit_wait *commit_wait_start(struct server *server, void (*callback)(void *context),
                                      void *context);
void commit_wait_free(struct commit_wait *wait);

/* Makes the callbacks that are due, oldest first. */
void commit_waits_run(struct server *server);
