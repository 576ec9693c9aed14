#include "core/state/rates.h"

/* Over less than this, a rate would show single messages. */
#define SHORTEST_WINDOW (SECOND / 2)

void load_history_add(struct load_history *history, const struct load *load, nanos time)
{
	memmove(history->samples + 1, history->samples,
	        (LOAD_SAMPLES - 1) * sizeof(*history->samples));
	history->samples[0] = (struct load_sample){time, *load};
	history->count = MIN(history->count + 1, LOAD_SAMPLES);
	history->next_at = time + RATE_WINDOW / (LOAD_SAMPLES - 1);
}

static double rate_of(uint64_t before, uint64_t after, nanos window)
{
	return (double)(after - MIN(before, after)) / nanos_to_seconds(window);
}

struct rates load_history_rates(const struct load_history *history, const struct load *load,
                                nanos time)
{
	const struct load_sample *start = history->samples;

	while (start + 1 < history->samples + history->count && time - start->time < RATE_WINDOW)
		start++;
	nanos window = time - start->time;

	if (history->count == 0 || window < SHORTEST_WINDOW)
		return (struct rates){0};
	return (struct rates){
		.are_known = true,
		.updates_in = rate_of(start->load.updates_in, load->updates_in, window),
		.updates_out = rate_of(start->load.updates_out, load->updates_out, window),
		.deliveries = rate_of(start->load.deliveries, load->deliveries, window),
		.filtered = rate_of(start->load.filtered, load->filtered, window),
		.bytes_in = rate_of(start->load.bytes_in, load->bytes_in, window),
		.bytes_out = rate_of(start->load.bytes_out, load->bytes_out, window),
	};
}
