/*
 * Samples are queued in order of expiry, and those that expire together are merged. So a tumbling
 * window has two at most: the finished block that gives its result, and the one that is filling.
 * For min and max, a sample is dropped once a later one beats it, so the extreme is at the head.
 */
#include "query/samples.h"

#include <inttypes.h>
#include <sys/queue.h>

enum { MOST_IN_A_CHUNK = 113 }; /* which makes 8 KiB */

struct sample {
	int64_t expiry;
	struct summary summary;
};

/* A part of the queue. A chunk is never empty. */
struct chunk {
	TAILQ_ENTRY(chunk) in_queue;
	unsigned first;
	unsigned end;
	unsigned capacity;
	struct sample samples[];
};

struct samples {
	TAILQ_HEAD(chunk_queue, chunk) queue;
	size_t count;
	size_t granted; /* how many it may hold without checking memory again */
	struct sample_room *room;
	struct window_size window_size;
	int direction; /* 1 for max, -1 for min, 0 for the rest */
	int64_t clock;
	int64_t incomplete_until;
	int64_t filled_at; /* when it has run for its whole length; NEVER before its first sample */
	struct summary total;
	struct summary incoming;
};

static void summary_clear(struct summary *summary)
{
	decimal_clear(&summary->amount);
	decimal_clear(&summary->weight);
}

static void summary_add(struct summary *total, const struct summary *part)
{
	decimal_add(&total->amount, &part->amount);
	decimal_add(&total->weight, &part->weight);
}

struct samples *samples_new(enum operation operation, struct window_size window_size,
                            struct sample_room *room)
{
	struct samples *samples = g_new0(struct samples, 1);

	TAILQ_INIT(&samples->queue);
	samples->room = room;
	samples->window_size = window_size;
	samples->direction = (operation == OPERATION_MAX) - (operation == OPERATION_MIN);
	samples->incomplete_until = INT64_MIN;
	samples->filled_at = NEVER;
	return samples;
}

static struct sample *first_of(const struct samples *samples)
{
	struct chunk *chunk = TAILQ_FIRST(&samples->queue);

	return chunk ? &chunk->samples[chunk->first] : NULL;
}

static struct sample *last_of(const struct samples *samples)
{
	struct chunk *chunk = TAILQ_LAST(&samples->queue, chunk_queue);

	return chunk ? &chunk->samples[chunk->end - 1] : NULL;
}

/* Frees a sample that has just been taken off one end of the chunk. */
static void drop(struct samples *samples, struct chunk *chunk, struct sample *sample)
{
	decimal_subtract(&samples->total.amount, &sample->summary.amount);
	decimal_subtract(&samples->total.weight, &sample->summary.weight);
	samples->count--;
	samples->room->held--;
	summary_clear(&sample->summary);
	if (chunk->first == chunk->end) {
		TAILQ_REMOVE(&samples->queue, chunk, in_queue);
		g_free(chunk);
	}
}

static void drop_last(struct samples *samples)
{
	struct chunk *chunk = TAILQ_LAST(&samples->queue, chunk_queue);

	drop(samples, chunk, &chunk->samples[--chunk->end]);
}

static void drop_until(struct samples *samples, int64_t clock)
{
	while (samples->count > 0 && first_of(samples)->expiry <= clock) {
		struct chunk *chunk = TAILQ_FIRST(&samples->queue);

		drop(samples, chunk, &chunk->samples[chunk->first++]);
	}
}

void samples_free(struct samples *samples)
{
	drop_until(samples, NEVER);
	summary_clear(&samples->total);
	summary_clear(&samples->incoming);
	g_free(samples);
}

void samples_advance(struct samples *samples, nanos now)
{
	if (!samples->window_size.by_count)
		samples->clock = now;
	drop_until(samples, samples->clock);
}

static int64_t into_block(const struct samples *samples)
{
	return nanos_into(samples->clock, samples->window_size.length);
}

/* In a tumbling window, a finished block gives the result until the next one is finished. */
static int64_t expiry_of_new_sample(const struct samples *samples)
{
	int64_t length = samples->window_size.length;
	int64_t lifetime = samples->window_size.tumbles ? 2 * length - into_block(samples)
	                                                : length + samples->window_size.by_count;

	return nanos_after(samples->clock, lifetime);
}

static bool is_beaten(const struct samples *samples, const struct sample *sample, int64_t expiry)
{
	int order = decimal_compare(&samples->incoming.amount, &sample->summary.amount);

	return (samples->direction > 0 ? order >= 0 : order <= 0) &&
	       (!samples->window_size.tumbles || sample->expiry == expiry);
}

/* A window that has stopped growing goes on, however little memory is left. */
static bool has_memory(struct samples *samples)
{
	const struct sample_room *room = samples->room;

	if (samples->count < samples->granted)
		return true;
	if (samples->count > 0 && room->has_memory && !room->has_memory(room->context, NULL))
		return false;
	samples->granted = samples->count + CLAMP(samples->count, 1, MOST_IN_A_CHUNK);
	return true;
}

/* Chunks grow with the window, so that a million small windows stay small. */
static struct chunk *chunk_with_room(struct samples *samples)
{
	struct chunk *chunk = TAILQ_LAST(&samples->queue, chunk_queue);

	if (chunk && chunk->end < chunk->capacity)
		return chunk;
	unsigned capacity = (unsigned)CLAMP(samples->count, 1, MOST_IN_A_CHUNK);

	chunk = g_malloc(sizeof(*chunk) + capacity * sizeof(struct sample));
	*chunk = (struct chunk){.capacity = capacity};
	TAILQ_INSERT_TAIL(&samples->queue, chunk, in_queue);
	return chunk;
}

/*
 * A window may hold no more than the room that is left, so large ones fill up first. One that has
 * run for its whole length may also use a reserve, so that no reader's new windows can void it.
 */
static bool has_room(struct samples *samples)
{
	size_t reserve = samples->clock >= samples->filled_at ? WINDOW_MAX_SAMPLES : 0;

	return samples->count < WINDOW_MAX_SAMPLES &&
	       samples->count + samples->room->held < ALL_WINDOWS_MAX_SAMPLES + reserve &&
	       has_memory(samples);
}

static struct sample *append(struct samples *samples, int64_t expiry)
{
	if (!has_room(samples) && !samples->window_size.tumbles) {
		/* The result is unknown until this sample expires, and the others expire sooner. */
		samples->incomplete_until = expiry;
		samples->granted = 0;
		samples->filled_at = NEVER;
		drop_until(samples, NEVER);
		return NULL;
	}
	struct chunk *chunk = chunk_with_room(samples);
	struct sample *sample = &chunk->samples[chunk->end++];

	*sample = (struct sample){.expiry = expiry};
	samples->filled_at = MIN(samples->filled_at, expiry);
	samples->count++;
	samples->room->held++;
	return sample;
}

void samples_add(struct samples *samples, const struct decimal *value, const struct decimal *weight)
{
	struct summary *incoming = &samples->incoming;
	int64_t expiry = expiry_of_new_sample(samples);
	struct sample *last;

	if (weight)
		decimal_set(&incoming->weight, weight);
	else
		decimal_set_integer(&incoming->weight, 1);
	decimal_set(&incoming->amount, value);
	decimal_multiply(&incoming->amount, &incoming->weight);
	samples->clock += samples->window_size.by_count;
	drop_until(samples, samples->clock);
	while ((last = last_of(samples)) && samples->direction && is_beaten(samples, last, expiry))
		drop_last(samples);
	if (!last || last->expiry != expiry)
		last = append(samples, expiry);
	else if (samples->direction)
		return;
	if (last) {
		summary_add(&last->summary, incoming);
		summary_add(&samples->total, incoming);
	}
}

static int64_t visible_from(const struct samples *samples, const struct sample *sample)
{
	return samples->window_size.tumbles ? sample->expiry - samples->window_size.length
	                                    : INT64_MIN;
}

const struct summary *samples_summary(const struct samples *samples)
{
	const struct sample *first = first_of(samples);

	if (!first || visible_from(samples, first) > samples->clock)
		return NULL;
	return samples->window_size.tumbles || samples->direction ? &first->summary
	                                                          : &samples->total;
}

bool samples_are_complete(const struct samples *samples)
{
	return samples->clock >= samples->incomplete_until;
}

nanos samples_deadline(const struct samples *samples)
{
	const struct sample *first = first_of(samples);

	if (samples->window_size.by_count)
		return NEVER;
	if (!samples_are_complete(samples))
		return samples->incomplete_until;
	if (!first)
		return NEVER;
	return samples_summary(samples) ? first->expiry : visible_from(samples, first);
}

void samples_save(const struct samples *samples, GString *out)
{
	const struct chunk *chunk;

	g_string_append_printf(out, "%" PRId64 " %" PRId64 " ", samples->clock,
	                       samples->incomplete_until);
	TAILQ_FOREACH(chunk, &samples->queue, in_queue) {
		for (unsigned i = chunk->first; i < chunk->end; i++) {
			g_string_append_printf(out, "%" PRId64 " ", chunk->samples[i].expiry);
			decimal_save(&chunk->samples[i].summary.amount, out);
			decimal_save(&chunk->samples[i].summary.weight, out);
		}
	}
}

static bool load_sample(struct samples *samples, const char **text)
{
	const struct sample *last = last_of(samples);
	struct summary *incoming = &samples->incoming;
	int64_t expiry;

	if (!integer_load(&expiry, text) || (last && expiry <= last->expiry) ||
	    !decimal_load(&incoming->amount, text) || !decimal_load(&incoming->weight, text))
		return false;
	struct sample *sample = append(samples, expiry);

	if (sample) {
		summary_add(&sample->summary, incoming);
		summary_add(&samples->total, incoming);
	}
	return sample;
}

bool samples_load(struct samples *samples, const char *text)
{
	int64_t clock;

	if (!integer_load(&clock, &text) || !integer_load(&samples->incomplete_until, &text))
		return false;
	if (samples->window_size.by_count)
		samples->clock = clock;
	while (*text)
		if (!load_sample(samples, &text))
			return false;
	return clock <= samples->clock;
}

void samples_lose(struct samples *samples)
{
	int64_t length = samples->window_size.length;
	int64_t wait = length;

	/* The block that is filling has lost its start, so the next is the first whole one. */
	if (samples->window_size.tumbles)
		wait += (length - into_block(samples)) % length;
	drop_until(samples, NEVER);
	samples->incomplete_until = nanos_after(samples->clock, wait);
}
