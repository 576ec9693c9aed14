/*
 * The latest value of each item that a poller or a bridge publishes. Putting a value never blocks:
 * while the source is slow or away, it waits here, and a newer one replaces it. The items are held.
 */
#pragma once

#include "core/value/name.h"
#include "core/value/value.h"
#include "ingest/publisher.h"

#include <signal.h>

struct outbox;

/* Borrows all three. `prefix` goes before every name. The work is to end once *stop is set. */
struct outbox *outbox_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop);
void outbox_free(struct outbox *outbox);

void outbox_put(struct outbox *outbox, struct span name, const struct value *value);
/* `time` is the value's own, since 1970, or 0. The source ignores one older than its item's. */
void outbox_put_at(struct outbox *outbox, struct span name, const struct value *value, nanos time);
/* For a value of unknown age. The source takes it only if it has never had the item. */
void outbox_put_if_new(struct outbox *outbox, struct span name, const struct value *value);
/* Sends what has been put since the last call, so that no expression sees a part of it. */
void outbox_end_instant(struct outbox *outbox);

/* Tells the user why an item has no number, unless that was told since it last had one. */
void outbox_explain_nan(struct outbox *outbox, struct span name, const char *cause);
/* Call it when the endpoint or the broker is lost. It spares what others published or deleted. */
void outbox_set_all_nan(struct outbox *outbox);

/* As publisher_wait(), but also returns false, with no error, when the work is to end. */
bool outbox_wait(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error);

/* Waits until the source has taken every value. */
bool outbox_flush(struct outbox *outbox, GError **error);

note_function *outbox_note(const struct outbox *outbox);
bool outbox_has_prefix(const struct outbox *outbox);
