/* What a window holds. Its clock is the time, or the number of samples that it has taken. */
#pragma once

#include "query/decimal.h"
#include "query/expression.h"

enum { ALL_WINDOWS_MAX_SAMPLES = 4000000 };

/* For min and max, the extreme. Otherwise the sum of value x weight, and that of the weights. */
struct summary {
	struct decimal amount;
	struct decimal weight;
};

struct samples;

/* What all windows share. */
struct sample_room {
	size_t held;
	bool (*has_memory)(void *context, GError **error); /* may be NULL */
	void *context;
};

struct samples *samples_new(enum operation operation, struct window_size window_size,
                            struct sample_room *room);
void samples_free(struct samples *samples);

/* Lets go of what has grown too old by `now`, which never goes back. */
void samples_advance(struct samples *samples, nanos now);
/* Takes two numbers at the time of the last advance. A NULL weight is 1. */
void samples_add(struct samples *samples, const struct decimal *value,
                 const struct decimal *weight);

/* NULL if the window is empty. */
const struct summary *samples_summary(const struct samples *samples);
/* False while the window lacks a sample that there was no room for, or that was lost. */
bool samples_are_complete(const struct samples *samples);
/* When time alone next changes the summary or its completeness, or NEVER. */
nanos samples_deadline(const struct samples *samples);

/* Appends the clock and the samples, as text. */
void samples_save(const struct samples *samples, GString *out);
/* Fills an empty window from that text. Fails if it is malformed, or of a time still to come. */
bool samples_load(struct samples *samples, const char *text);
/*
 * Empties the window, which is then incomplete until its length has passed since the last advance.
 */
void samples_lose(struct samples *samples);
