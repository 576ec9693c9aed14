#include "core/state/rates.h"

/* Over less than this, a rate would show single messages. */
#define SHORTEST_WINDOW (SECOND / 2)

void load_snapshots_add(struct load_snapshots *snapshots, const struct load *load, nanos time)
{
	memmove(snapshots->at + 1, snapshots->at, (LOAD_SNAPSHOTS - 1) * sizeof(*snapshots->at));
	snapshots->at[0] = (struct load_snapshot){time, *load};
	snapshots->count = MIN(snapshots->count + 1, LOAD_SNAPSHOTS);
	snapshots->next_at = time + RATE_WINDOW / (LOAD_SNAPSHOTS - 1);
}

static double rate_of(uint64_t before, uint64_t after, nanos window)
{
	return (double)(after - MIN(before, after)) / nanos_to_seconds(window);
}

struct rates load_snapshots_rates(const struct load_snapshots *snapshots, const struct load *load,
                                  nanos time)
{
	const struct load_snapshot *start = snapshots->at;

	while (start + 1 < snapshots->at + snapshots->count && time - start->time < RATE_WINDOW)
		start++;
	nanos window = time - start->time;

	if (snapshots->count == 0 || window < SHORTEST_WINDOW)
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
