/* Keeps a source's items and claims on disk. It writes what source/journal/journal.h decides. */
#pragma once

#include "federation/federation.h"
#include "source/source.h"

#include <event2/event.h>

struct store;

/*
 * Gives the source back what the folder holds, and keeps its items there from now on. The source
 * has its rules and definitions, and has taken no value yet. `log` gets lines for the operator.
 */
struct store *store_open(const char *folder, struct source *source, struct federation *federation,
                         struct event_base *events, void (*log)(const char *text), GError **error);

/* Starts to write whatever is due. Call this after each turn of the event loop. */
void store_flush(struct store *store);

/* Writes all that a clean stop keeps, and frees the store even if that fails. */
bool store_close(struct store *store, GError **error);
