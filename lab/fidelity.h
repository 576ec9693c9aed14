/*
 * Measures fidelity loss: the share of a run in which a copy breaks its tolerance, averaged over
 * a reader's copies and then over readers. A reader is a repository or a client.
 *
 * Readers and items are numbered from 0 by the caller. Times must not go backwards.
 */
#pragma once

#include "base/nanos.h"
#include "core/value/tolerance.h"

struct fidelity;

struct fidelity *fidelity_new(size_t readers, size_t items);
void fidelity_free(struct fidelity *fidelity);

typedef struct fidelity fidelity_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fidelity_type, fidelity_free)

/* Returns the copy's number; they count from 0. Copies and the source begin with no value. */
size_t fidelity_add_copy(struct fidelity *fidelity, size_t reader, size_t item,
                         const struct tolerance *tolerance);

/*
 * Only the time from `start` to `end` counts. Call this before the first value in that period. If
 * the end is not known yet, give NEVER, and call this again once it has come.
 */
void fidelity_set_period(struct fidelity *fidelity, nanos start, nanos end);

void fidelity_note_source(struct fidelity *fidelity, size_t item, const struct value *value,
                          nanos time);
void fidelity_note_copy(struct fidelity *fidelity, size_t copy, const struct value *value,
                        nanos time);

/* How many copies break their tolerance at present. */
size_t fidelity_violations(const struct fidelity *fidelity);

/* The figures below assume that nothing more changes before the period ends. */
double fidelity_loss_percent(const struct fidelity *fidelity);
double fidelity_copy_loss_percent(const struct fidelity *fidelity, size_t copy);
/*
 * A double for each reader: its loss in percent, or NAN if it has no copies. The caller frees the
 * array.
 */
GArray *fidelity_reader_losses(const struct fidelity *fidelity);

enum { FIDELITY_SLICES = 100 };

/* The loss within each equal slice of the period. */
void fidelity_timeline(const struct fidelity *fidelity, double loss_percent[FIDELITY_SLICES]);
