/* How far from the source a reader lets its copy be: "0.05", or "0.1%" of the copy's size. */
#pragma once

#include "core/value/interval.h"

/* All zeros is the tolerance 0: every change. */
struct tolerance {
	fixed amount; /* in percent, if is_percent */
	bool is_percent;
};

bool tolerance_parse(struct tolerance *tolerance, const char *text, size_t length, GError **error);

/*
 * Splits NAME@TOLERANCE at the last "@". The name is the first *name_length bytes, and is not
 * checked. A name alone has the tolerance 0.
 */
bool tolerance_split(const char *text, size_t length, size_t *name_length,
                     struct tolerance *tolerance, GError **error);

#define REPEATS_SUFFIX "@all"

/* ITEM@all has the tolerance 0, and also asks for each publish that repeats the item's value. */
bool tolerance_asks_for_repeats(const char *text, size_t length);

/* A percentage of a value's size, rounded up. */
fixed tolerance_share(fixed percent, const struct value *copy);

/* The largest error that the copy may have. A move of exactly the tolerance is sent. */
static inline fixed tolerance_radius(const struct tolerance *tolerance, const struct value *copy)
{
	fixed limit = tolerance->is_percent ? tolerance_share(tolerance->amount, copy)
	                                    : tolerance->amount;

	return limit > 0 ? limit - 1 : 0;
}

/* Whether the copy equals the source's value or is near enough, for code that measures fidelity. */
bool tolerance_is_met(const struct tolerance *tolerance, const struct value *copy,
                      const struct value *source);
