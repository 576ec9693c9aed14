/*
 * For twmin and twmax, a value becomes a sample when it ends, and so leaves with its last moment.
 *
 * For twavg, each step of the level is a sample of its time, weighted by its size. The area under
 * the level is then the present level over the whole span, less each step over the part of the span
 * before it. The samples' exact totals give that at any moment, with no walk and no drift.
 */
#include "query/timeline.h"

#include <inttypes.h>

static const struct decimal zero = {0};
static const struct decimal one = {.word = 1};

void timeline_init(struct timeline *timeline, enum operation operation, nanos length, nanos now,
                   struct sample_room *room)
{
	struct window_size size = {.length = length};
	bool averages = operation == OPERATION_TWAVG;
	enum operation extreme = operation == OPERATION_TWMIN ? OPERATION_MIN : OPERATION_MAX;

	*timeline = (struct timeline){
		.clock = now,
		.settles_at = now,
		.level.is_nan = true,
		.operation = operation,
		.length = length,
		.origin = now,
		.values = samples_new(averages ? OPERATION_WAVG : extreme, size, room),
		.presence = averages ? samples_new(OPERATION_WAVG, size, room) : NULL,
	};
	timeline_advance(timeline, now);
}

void timeline_clear(struct timeline *timeline)
{
	decimal_clear(&timeline->level);
	samples_free(timeline->values);
	g_clear_pointer(&timeline->presence, samples_free);
}

void timeline_advance(struct timeline *timeline, nanos now)
{
	timeline->clock = MAX(timeline->clock, now);
	samples_advance(timeline->values, timeline->clock);
	if (timeline->presence)
		samples_advance(timeline->presence, timeline->clock);
}

static const struct decimal *value_of(const struct decimal *level)
{
	return level->is_nan ? &zero : level;
}

static const struct decimal *presence_of(const struct decimal *level)
{
	return level->is_nan ? &zero : &one;
}

static fixed offset_of_clock(const struct timeline *timeline)
{
	return (fixed)timeline->clock - timeline->origin;
}

static void add_step(const struct timeline *timeline, struct samples *steps,
                     const struct decimal *from, const struct decimal *to)
{
	g_auto(decimal_type) step = {0};

	decimal_set(&step, to);
	decimal_subtract(&step, from);
	if (!decimal_is_zero(&step))
		samples_add(steps, &(struct decimal){.word = offset_of_clock(timeline)}, &step);
}

void timeline_set(struct timeline *timeline, const struct decimal *level)
{
	const struct decimal *before = &timeline->level;

	if (decimal_compare(before, level) == 0)
		return;
	if (timeline->operation == OPERATION_TWAVG) {
		add_step(timeline, timeline->values, value_of(before), value_of(level));
		add_step(timeline, timeline->presence, presence_of(before), presence_of(level));
	} else if (!before->is_nan) {
		samples_add(timeline->values, before, NULL);
	}
	decimal_set(&timeline->level, level);
	timeline->settles_at = nanos_after(timeline->clock, timeline->length);
}

static void integrate(const struct timeline *timeline, const struct samples *steps,
                      const struct decimal *level, struct decimal *area)
{
	const struct summary *total = samples_summary(steps);
	g_auto(decimal_type) start = {.word = offset_of_clock(timeline) - timeline->length};

	decimal_set_integer(area, timeline->length);
	decimal_multiply(area, level);
	if (!total)
		return;
	decimal_multiply(&start, &total->weight);
	decimal_add(area, &start);
	decimal_subtract(area, &total->amount);
}

static bool read_average(const struct timeline *timeline, struct decimal *result)
{
	g_auto(decimal_type) duration = {0};

	integrate(timeline, timeline->values, value_of(&timeline->level), result);
	integrate(timeline, timeline->presence, presence_of(&timeline->level), &duration);
	decimal_divide(result, &duration);
	return !decimal_is_zero(&duration);
}

static bool read_extreme(const struct timeline *timeline, struct decimal *result)
{
	const struct summary *past = samples_summary(timeline->values);
	const struct decimal *level = &timeline->level;
	int beats = timeline->operation == OPERATION_TWMAX ? 1 : -1;
	bool is_past = past && (level->is_nan || decimal_compare(&past->amount, level) == beats);

	decimal_set(result, is_past ? &past->amount : level);
	return !result->is_nan;
}

bool timeline_read(const struct timeline *timeline, struct decimal *result)
{
	if (!samples_are_complete(timeline->values) ||
	    (timeline->presence && !samples_are_complete(timeline->presence))) {
		result->is_nan = true;
		return true;
	}
	return (timeline->operation == OPERATION_TWAVG ? read_average : read_extreme)(timeline,
	                                                                              result);
}

nanos timeline_deadline(const struct timeline *timeline)
{
	return samples_deadline(timeline->values);
}

void timeline_lose(struct timeline *timeline)
{
	samples_lose(timeline->values);
	if (timeline->presence)
		samples_lose(timeline->presence);
	timeline->settles_at = nanos_after(timeline->clock, timeline->length);
}

void timeline_save(const struct timeline *timeline, GString *out)
{
	g_string_append_printf(out, "%" PRId64 " %" PRId64 " %" PRId64 " ", timeline->clock,
	                       timeline->settles_at, timeline->origin);
	decimal_save(&timeline->level, out);
	samples_save(timeline->values, out);
	g_string_append_c(out, ';');
	if (timeline->presence)
		samples_save(timeline->presence, out);
}

static bool load_samples(struct samples *samples, nanos clock, const char *text)
{
	samples_advance(samples, clock);
	samples_lose(samples);
	return samples_load(samples, text);
}

bool timeline_load(struct timeline *timeline, const char *text)
{
	nanos clock;

	if (!integer_load(&clock, &text) || clock > timeline->clock ||
	    !integer_load(&timeline->settles_at, &text) ||
	    !integer_load(&timeline->origin, &text) || !decimal_load(&timeline->level, &text))
		return false;
	g_auto(GStrv) halves = g_strsplit(text, ";", 2);

	timeline->clock = clock;
	return g_strv_length(halves) == 2 && load_samples(timeline->values, clock, halves[0]) &&
	       (!timeline->presence || load_samples(timeline->presence, clock, halves[1]));
}
