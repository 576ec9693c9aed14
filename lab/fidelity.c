#include "lab/fidelity.h"

#include <math.h>
#include <string.h>

/*
 * What each change at the source is checked against. An item's checks are small and lie in one
 * array, because every change walks them all.
 */
struct check {
	struct interval tolerated;
	uint32_t copy;
	bool is_met;
};

struct truth {
	struct value value;
	GArray *checks;
};

struct copy {
	struct value value;
	struct tolerance tolerance;
	size_t reader;
	size_t item;
	size_t check;
	nanos violated_since; /* or NEVER */
	nanos lost;           /* in violations that are over */
};

enum { BINS = 4 * FIDELITY_SLICES };

/*
 * The loss in equal bins of time. A live run does not know its length in advance, so the bins
 * double in width whenever they run out.
 */
struct history {
	double loss_percent[BINS];
	double bin_width; /* in nanoseconds */
};

struct fidelity {
	struct truth *truths;
	size_t item_count;
	GArray *copies;
	size_t *copies_of_reader;
	size_t reader_count;
	size_t readers_with_copies;
	size_t violations;
	nanos start;
	nanos end;
	struct history history; /* of violations that are over */
};

struct fidelity *fidelity_new(size_t readers, size_t items)
{
	struct fidelity *fidelity = g_new(struct fidelity, 1);

	*fidelity = (struct fidelity){.truths = g_new0(struct truth, items),
	                              .item_count = items,
	                              .copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
	                              .copies_of_reader = g_new0(size_t, readers),
	                              .reader_count = readers};
	for (size_t item = 0; item < items; item++)
		fidelity->truths[item].checks = g_array_new(FALSE, FALSE, sizeof(struct check));
	return fidelity;
}

void fidelity_free(struct fidelity *fidelity)
{
	for (size_t item = 0; item < fidelity->item_count; item++)
		g_array_unref(fidelity->truths[item].checks);
	g_free(fidelity->truths);
	g_array_unref(fidelity->copies);
	g_free(fidelity->copies_of_reader);
	g_free(fidelity);
}

static struct copy *copy_at(const struct fidelity *fidelity, size_t number)
{
	return &g_array_index(fidelity->copies, struct copy, number);
}

size_t fidelity_add_copy(struct fidelity *fidelity, size_t reader, size_t item,
                         const struct tolerance *tolerance)
{
	GArray *checks = fidelity->truths[item].checks;
	struct check check = {INTERVAL_EMPTY, fidelity->copies->len, true};
	struct copy copy = {.tolerance = *tolerance,
	                    .reader = reader,
	                    .item = item,
	                    .check = checks->len,
	                    .violated_since = NEVER};

	g_array_append_val(checks, check);
	g_array_append_val(fidelity->copies, copy);
	fidelity->readers_with_copies += fidelity->copies_of_reader[reader]++ == 0;
	return check.copy;
}

void fidelity_set_period(struct fidelity *fidelity, nanos start, nanos end)
{
	fidelity->start = start;
	fidelity->end = end;
	if (fidelity->history.bin_width == 0)
		fidelity->history.bin_width = end == NEVER ? 1 : (double)(end - start) / BINS;
}

/* The copy's weight in the average over all readers. */
static double copy_weight(const struct fidelity *fidelity, const struct copy *copy)
{
	return 1 /
	       (double)(fidelity->copies_of_reader[copy->reader] * fidelity->readers_with_copies);
}

/* How much of the period the copy's present violation will have taken by `time`. */
static nanos violation_length(const struct fidelity *fidelity, const struct copy *copy, nanos time)
{
	nanos from = MAX(copy->violated_since, fidelity->start), to = MIN(time, fidelity->end);

	return from < to ? to - from : 0;
}

/* Adds `height` to each bin between two positions. A partly covered bin gets its share. */
static void add_to_bins(double *bins, int count, double from, double to, double height)
{
	for (int bin = (int)from; bin < to && bin < count; bin++)
		bins[bin] += height * (MIN(to, bin + 1) - MAX(from, bin));
}

static void history_widen_bins(struct history *history)
{
	double *bins = history->loss_percent;

	for (size_t i = 0; i < BINS; i++)
		bins[i] = i < BINS / 2 ? (bins[2 * i] + bins[2 * i + 1]) / 2 : 0;
	history->bin_width *= 2;
}

static void add_to_history(const struct fidelity *fidelity, const struct copy *copy, nanos time,
                           struct history *history)
{
	nanos length = violation_length(fidelity, copy, time);

	if (length == 0)
		return;
	double from = (double)MAX(copy->violated_since - fidelity->start, 0);
	double to = from + (double)length;

	while (to > BINS * history->bin_width)
		history_widen_bins(history);
	add_to_bins(history->loss_percent, BINS, from / history->bin_width, to / history->bin_width,
	            100 * copy_weight(fidelity, copy));
}

static void judge(struct fidelity *fidelity, struct check *check, const struct value *truth,
                  nanos time)
{
	struct copy *copy = copy_at(fidelity, check->copy);

	if (check->is_met == tolerance_is_met(&copy->tolerance, &copy->value, truth))
		return;
	check->is_met = !check->is_met;
	if (check->is_met) {
		copy->lost += violation_length(fidelity, copy, time);
		add_to_history(fidelity, copy, time, &fidelity->history);
		copy->violated_since = NEVER;
		fidelity->violations--;
	} else {
		copy->violated_since = time;
		fidelity->violations++;
	}
}

void fidelity_note_source(struct fidelity *fidelity, size_t item, const struct value *value,
                          nanos time)
{
	struct truth *truth = &fidelity->truths[item];
	struct interval possible = interval_possible(value, 0);

	truth->value = *value;
	for (unsigned i = 0; i < truth->checks->len; i++) {
		struct check *check = &g_array_index(truth->checks, struct check, i);

		if (!check->is_met || !interval_contains(check->tolerated, possible))
			judge(fidelity, check, value, time);
	}
}

void fidelity_note_copy(struct fidelity *fidelity, size_t copy, const struct value *value,
                        nanos time)
{
	struct copy *changed = copy_at(fidelity, copy);
	const struct truth *truth = &fidelity->truths[changed->item];
	struct check *check = &g_array_index(truth->checks, struct check, changed->check);

	changed->value = *value;
	check->tolerated = interval_tolerated(value, tolerance_radius(&changed->tolerance, value));
	judge(fidelity, check, &truth->value, time);
}

size_t fidelity_violations(const struct fidelity *fidelity)
{
	return fidelity->violations;
}

double fidelity_copy_loss_percent(const struct fidelity *fidelity, size_t copy)
{
	const struct copy *measured = copy_at(fidelity, copy);
	nanos lost = measured->lost + violation_length(fidelity, measured, NEVER);

	return lost > 0 ? 100 * (double)lost / (double)(fidelity->end - fidelity->start) : 0;
}

double fidelity_loss_percent(const struct fidelity *fidelity)
{
	double loss = 0;

	for (size_t i = 0; i < fidelity->copies->len; i++)
		loss += copy_weight(fidelity, copy_at(fidelity, i)) *
		        fidelity_copy_loss_percent(fidelity, i);
	return loss;
}

GArray *fidelity_reader_losses(const struct fidelity *fidelity)
{
	GArray *losses = g_array_new(FALSE, FALSE, sizeof(double));

	for (size_t reader = 0; reader < fidelity->reader_count; reader++)
		g_array_append_vals(losses, &(double){fidelity->copies_of_reader[reader] ? 0 : NAN},
		                    1);
	for (size_t i = 0; i < fidelity->copies->len; i++) {
		const struct copy *copy = copy_at(fidelity, i);

		g_array_index(losses, double, copy->reader) +=
			fidelity_copy_loss_percent(fidelity, i) /
			(double)fidelity->copies_of_reader[copy->reader];
	}
	return losses;
}

void fidelity_timeline(const struct fidelity *fidelity, double loss_percent[FIDELITY_SLICES])
{
	struct history history = fidelity->history;

	for (size_t i = 0; i < fidelity->copies->len; i++)
		add_to_history(fidelity, copy_at(fidelity, i), NEVER, &history);
	/* From here on, positions are in slices. The period may end inside the last bin. */
	double width = FIDELITY_SLICES * history.bin_width /
	               (double)MAX(fidelity->end - fidelity->start, 1);

	memset(loss_percent, 0, FIDELITY_SLICES * sizeof(*loss_percent));
	for (int bin = 0; bin < BINS; bin++) {
		double from = bin * width, to = MIN(from + width, FIDELITY_SLICES);

		if (from < to)
			add_to_bins(loss_percent, FIDELITY_SLICES, from, to,
			            history.loss_percent[bin] * width / (to - from));
	}
}
