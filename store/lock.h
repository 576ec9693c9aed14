/*
 * The lock file, which keeps a second source out of a store's folder.
 *
 * It also notes how many commits the database has made. SQLite takes a log that is cut short, or
 * missing, for the result of a crash, and silently goes back to an earlier commit. That would bring
 * back superseded values, and the note shows when it has happened.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Returns a descriptor, which holds the lock until it is closed; or -1 with the error. */
int lock_take(const char *folder, GError **error);

/* The database has made at least this many commits. Returns 0 if nothing was noted. */
uint64_t lock_noted_commits(int lock);

/*
 * Call this after the commit is on disk. It does not sync, as a lost note only leaves a lower one.
 */
void lock_note_commits(int lock, uint64_t commits);

/* Lowers the note, and waits until that is on disk. */
bool lock_reset_commits(int lock, uint64_t commits);
