#include "source/standby/log.h"

#include "core/protocol/wire.h"
#include "source/hold.h"

/*
 * An entry has at most MOST_NUMBERS numbers, counting any ENTRY_CLOCK and ENTRY_HOLDER before it. A
 * buffer that has grown past MOST_KEPT_BYTES is freed once its segment is sent.
 */
enum { MOST_NUMBERS = 16, MOST_KEPT_BYTES = 1 << 20 };

void log_reset(struct log *log)
{
	if ((size_t)(log->bytes.limit - log->bytes.memory) > MOST_KEPT_BYTES)
		buffer_clear(&log->bytes, NULL);
	buffer_skip(&log->bytes, buffer_length(&log->bytes));
	*log = (struct log){log->source, .bytes = log->bytes};
}

static inline uint8_t *begin(struct log *log, size_t text_length)
{
	size_t size = text_length + (size_t)MOST_NUMBERS * WIRE_NUMBER_SIZE;
	nanos clock = log->source->node->since_1970;

	if (buffer_space(&log->bytes) < size)
		abort_unless_allocated(buffer_reserve(&log->bytes, size, NULL));
	uint8_t *out = (uint8_t *)log->bytes.end;

	if (clock == log->clock)
		return out;
	log->clock = clock;
	*out++ = ENTRY_CLOCK;
	return wire_write_number(out, (uint64_t)clock);
}

static inline void end(struct log *log, uint8_t *out)
{
	log->bytes.end = (char *)out;
}

static inline uint8_t *begin_item(struct log *log, enum entry_kind kind,
                                  const struct source_item *item)
{
	struct span name = source_item_name(item);
	uint8_t *out = begin(log, name.length + VALUE_MAX_LENGTH);
	const struct holder *holder = item->is_held ? item->holder : NULL;

	if (log->holder != (holder ? holder->serial : 0)) {
		log->holder = holder ? holder->serial : 0;
		*out++ = ENTRY_HOLDER;
		*out++ = holder != NULL;
		out = wire_write_number(out, holder ? holder->key : 0);
		out = wire_write_number(out, holder ? holder->identity : 0);
	}
	*out++ = (uint8_t)kind;
	return wire_write_bytes(out, name);
}

void log_sample(struct log *log, const struct source_item *item, const struct value *value,
                nanos own_time)
{
	uint8_t *out = wire_write_bytes(begin_item(log, ENTRY_SAMPLE, item), value_text(value));

	out = wire_write_number(out, (uint64_t)own_time);
	end(log, wire_write_number(out, log->source->sequence - log->sequence));
	log->sequence = log->source->sequence;
}

void log_state(struct log *log, const struct source_item *item, const struct reading *reading)
{
	uint8_t *out = begin_item(log, ENTRY_STATE, item);

	out = wire_write_bytes(out, item->has_lapsed ? span_of("") : value_text(&reading->value));
	out = wire_write_number(out, reading->sequence);
	out = wire_write_number(out, (uint64_t)reading->time);
	out = wire_write_number(out, (uint64_t)item->published_at);
	out = wire_write_number(out, (uint64_t)item->own_time);
	end(log, wire_write_number(out, item->is_undated));
}

void log_item(struct log *log, enum entry_kind kind, const struct source_item *item)
{
	end(log, begin_item(log, kind, item));
}

void log_deletion(struct log *log, struct span name, nanos time)
{
	uint8_t *out = begin(log, name.length);

	*out++ = ENTRY_DELETION;
	end(log, wire_write_number(wire_write_bytes(out, name), (uint64_t)time));
}

void log_instant(struct log *log, enum entry_kind edge)
{
	uint8_t *out = begin(log, 0);

	*out++ = (uint8_t)edge;
	end(log, out);
}

void log_history(struct log *log, const char *key, const char *saved)
{
	struct span text = span_of(saved ? saved : "");
	uint8_t *out = begin(log, strlen(key) + text.length);

	*out++ = ENTRY_HISTORY;
	end(log, wire_write_bytes(wire_write_bytes(out, span_of(key)), text));
}
