#include "core/state/replay.h"

#include "core/value/sample_stream.h"

enum { MOST_KEPT = 65536 };

struct kept_reading {
	struct reading reading;
	nanos until;
};

/* The readings from `first` on are consecutive. */
struct replay {
	GArray *kept;
	guint first;
};

struct replay *replay_new(void)
{
	struct replay *replay = g_new(struct replay, 1);

	*replay = (struct replay){g_array_new(false, false, sizeof(struct kept_reading)), 0};
	return replay;
}

void replay_free(struct replay *replay)
{
	g_array_unref(replay->kept);
	g_free(replay);
}

static const struct kept_reading *kept_at(const struct replay *replay, uint64_t index)
{
	return &g_array_index(replay->kept, struct kept_reading, index);
}

/* A new array gives back the memory of a burst. */
static void close_up(struct replay *replay)
{
	GArray *rest = g_array_new(false, false, sizeof(struct kept_reading));

	g_array_append_vals(rest, kept_at(replay, replay->first),
	                    replay->kept->len - replay->first);
	g_array_unref(replay->kept);
	*replay = (struct replay){.kept = rest};
}

void replay_add(struct replay *replay, const struct reading *reading, nanos now, nanos until)
{
	guint end = replay->kept->len;

	if (end > 0 &&
	    !stream_is_next(kept_at(replay, end - 1)->reading.sequence, reading->sequence))
		replay->first = end;
	while (replay->first < end &&
	       (kept_at(replay, replay->first)->until < now || end - replay->first >= MOST_KEPT))
		replay->first++;
	if (replay->first > end / 2)
		close_up(replay);
	g_array_append_vals(replay->kept, &(struct kept_reading){*reading, until}, 1);
}

const struct reading *replay_after(const struct replay *replay, uint64_t sequence, nanos now)
{
	if (replay->kept->len == 0)
		return NULL;
	uint64_t offset = sequence / 2 + 1 - kept_at(replay, replay->first)->reading.sequence / 2;

	if (offset >= replay->kept->len - replay->first)
		return NULL;
	const struct kept_reading *next = kept_at(replay, replay->first + offset);

	return next->until >= now ? &next->reading : NULL;
}
