/*
 * The items that a poller or a bridge answers for. It never waits for the source: while that is
 * slow or away, each item's latest value waits its turn.
 */
#pragma once

#include "core/value/name.h"
#include "core/value/value.h"
#include "ingest/publisher.h"

#include <signal.h>

struct intake;

/* Borrows all three. `prefix` goes before every name. The work is to end once *stop is set. */
struct intake *intake_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop);
void intake_free(struct intake *intake);

void intake_put(struct intake *intake, struct span name, const struct value *value);
/* For a value of unknown age, which may start an item but must not revive one. */
void intake_offer(struct intake *intake, struct span name, const struct value *value);
/* Tells the user why an item has no number, unless that was told since it last had one. */
void intake_complain(struct intake *intake, struct span name, const char *cause);
/* Makes every item NaN. */
void intake_lose(struct intake *intake);

/* As publisher_wait(), but also returns false, with no error, when the work is to end. */
bool intake_wait(struct intake *intake, struct pollfd *other, nanos deadline, GError **error);

/* Waits until the source has taken every value. */
bool intake_flush(struct intake *intake, GError **error);

/* Whether the source has come back since this was last asked. It may have lost every value. */
bool intake_has_reconnected(struct intake *intake);

note_function *intake_note(const struct intake *intake);
bool intake_has_prefix(const struct intake *intake);
