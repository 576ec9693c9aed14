/* A thread that commits one batch at a time, so that the event loop never waits for the disk. */
#pragma once

#include "store/database.h"

#include <event2/event.h>

struct writer;

/* Called in the event loop. `failure` is NULL if the batch is on disk, and is only lent. */
typedef void writer_callback(void *context, const GError *failure);

/* The database is the writer's alone, from each writer_start() until its callback. */
struct writer *writer_new(struct database *database, struct event_base *events,
                          writer_callback *on_done, void *context, GError **error);
/* Waits for the batch that is being written, if any, and makes its callback. */
void writer_free(struct writer *writer);

/* The batch must last until the callback, and no other may start before that. */
void writer_start(struct writer *writer, struct batch *batch);
