#include "source/sample_stream.h"

#include "core/spread.h"
#include "core/value/sample_stream.h"

void sample_stream_take(void *context, void *owner, const struct value *value, bool is_sample)
{
	struct source *source = context;
	struct followed_item *followed = source_item_followed(owner);
	struct item *item = &followed->item;
	struct value kept = item->reading.value;
	uint64_t latest = item->reading.sequence;

	/* A skipped sequence tells readers of a gap, such as the time before the item was made. */
	if (!value || kept.kind == VALUE_ABSENT)
		latest = stream_next(source->sequence, false);
	if (!value)
		value = &kept;
	item_set_reading(item, value, stream_next(latest, is_sample), source->node->since_1970);
	source->sequence = MAX(source->sequence, item->reading.sequence);
	item_spread_update(item);
	if (followed->planned)
		layout_observe(source->layout, followed->planned, value);
}
