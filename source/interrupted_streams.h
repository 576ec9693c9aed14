/*
 * An item records only its latest publisher's stream. When another publisher takes the item, the
 * holder keeps that record itself, so that two who take turns are both seen to stream.
 */
#pragma once

#include "source/hold.h"

/* Call this when the item's holder is about to lose it. */
void interrupted_streams_remember(struct source_item *item);
/* Call this when the item has a new holder. That holder's stream goes on, or else starts now. */
void interrupted_streams_recall(struct source_item *item);

/* What the item's `streams_at` was when the holder lost it, or NULL. */
const nanos *interrupted_streams_find(const struct holder *holder, const struct source_item *item);

void interrupted_streams_forget_holder(struct holder *holder);
void interrupted_streams_forget_item(struct source_item *item);
