/* What was published and what each subscriber got, so that a wrong copy fails the run. */
#pragma once

#include "core/value/name.h"
#include "core/value/tolerance.h"

struct checker;

struct checker *checker_new(size_t items, size_t subscribers, size_t items_per_subscriber);
void checker_free(struct checker *checker);

/* The subscriber follows the items from `first` on, wrapping round at the last. */
void checker_add_subscriber(struct checker *checker, size_t subscriber, size_t first,
                            const struct tolerance *tolerance);

/* Returns how many subscribers follow the item. */
size_t checker_note_published(struct checker *checker, size_t item, struct span value);

/* Returns false if the subscriber never asked for the item, or the value is too long for one. */
bool checker_note_delivered(struct checker *checker, size_t subscriber, size_t item,
                            struct span value);

/*
 * Counts the copies that are outside their tolerance, that got more values than were published, or
 * that got as many but not the same ones in the same order.
 */
size_t checker_wrong_copies(const struct checker *checker);
