/*
 * An update is a head byte, its slot, and whatever cannot be guessed from those before it. Most
 * take three to six bytes. In order, with the parts in brackets only where the head or the extras
 * call for them:
 *
 *     head [extras] slot [request] [bound] [tag] [sequence] [time] [lag] value
 *
 * A link that is far behind doubts many feeds in a row. Each of those takes one byte: the step from
 * the last slot.
 */
#include "core/protocol/update_codec.h"

#include "core/protocol/digits.h"
#include "core/protocol/limits.h"

enum head {
	HEAD_SEQUENCE = 0x07, /* the step from the last sequence, or 0 if a difference follows */
	HEAD_LAG = 0x08,
	HEAD_EXTRAS = 0x10,
	HEAD_TIME = 0x60, /* an index into time_units */
	HEAD_TIME_SHIFT = 5,
	HEAD_FULL = 0x80, /* otherwise it is the short form of a doubt */
};

enum extras {
	EXTRA_NO_READING = 0x01,
	EXTRA_UNBOUNDED = 0x02, /* the slot keeps its bound, which is likely to come back */
	EXTRA_REQUEST = 0x04,
	EXTRA_BOUND = 0x08,
	EXTRA_TAG = 0x10,
	EXTRA_TEXT = 0x20,  /* the value is spelt out */
	EXTRA_TUPLE = 0x40, /* the value is as core/protocol/tuple_codec.h has it */
	EXTRAS = 0x7f,
	EXTRAS_OF_DOUBT = EXTRA_NO_READING | EXTRA_UNBOUNDED,
};

/* The unit in which the time differs from the last; 0 for not at all. */
static const nanos time_units[] = {0, MILLISECOND, MICROSECOND, 1};

struct slot_memory {
	fixed bound;
	uint64_t request;
	struct digits digits;
};

/* The slots lie in pages, as moving a million of them to a larger array would hold the node up. */
enum { PAGE_SLOTS = 32 };

void update_codec_clear(struct update_codec *codec)
{
	for (size_t page = 0; page < codec->slot_count / PAGE_SLOTS; page++)
		g_free(codec->pages[page]);
	g_free((void *)codec->pages);
	g_clear_pointer(&codec->tuples, tuple_codec_free);
}

G_GNUC_NO_INLINE static void add_page(struct update_codec *codec)
{
	size_t count = codec->slot_count / PAGE_SLOTS;

	/* The list of pages is full at each power of two. */
	if ((count & (count - 1)) == 0)
		codec->pages = g_renew(struct slot_memory *, codec->pages, MAX(2 * count, 1));
	codec->pages[count] = g_new0(struct slot_memory, PAGE_SLOTS);
	codec->slot_count += PAGE_SLOTS;
}

static inline struct slot_memory *known_memory(const struct update_codec *codec, uint64_t slot)
{
	return &codec->pages[slot / PAGE_SLOTS][slot % PAGE_SLOTS];
}

static inline struct slot_memory *memory_of(struct update_codec *codec, uint64_t slot)
{
	while (slot >= codec->slot_count)
		add_page(codec);
	return known_memory(codec, slot);
}

/* Of two updates that leave together, the later one has waited less by as much as it is later. */
static nanos guess_lag(const struct update_codec *codec, uint64_t time_step)
{
	nanos lag;

	return __builtin_sub_overflow(codec->lag, (nanos)time_step, &lag) ? 0 : MAX(lag, 0);
}

/* A guessed lag may be somewhat too long, which is safe, but at most 1 ms too short. */
static bool is_fair_guess(nanos guess, nanos lag)
{
	return lag - guess <= MILLISECOND && guess - lag <= MILLISECOND + lag / 16;
}

static unsigned time_unit_for(nanos step)
{
	if (step == 0)
		return 0;
	return step % MILLISECOND == 0 ? 1 : step % MICROSECOND == 0 ? 2 : 3;
}

static inline unsigned extras_for(const struct message *message, const struct slot_memory *memory)
{
	const struct update *update = &message->update;
	unsigned extras = message->kind == MESSAGE_VOUCH ? EXTRA_NO_READING : 0;

	if (update->request != memory->request)
		extras |= EXTRA_REQUEST;
	if (update->bound != memory->bound)
		extras |= update->bound == UNBOUNDED ? EXTRA_UNBOUNDED : EXTRA_BOUND;
	return update->tag ? extras | EXTRA_TAG : extras;
}

static uint8_t *write_extras(struct update_codec *codec, const struct update *update,
                             unsigned extras, uint8_t *out)
{
	struct slot_memory *memory = known_memory(codec, update->slot);

	if (extras & EXTRA_REQUEST) {
		out = wire_write_number(out, wire_zigzag(update->request - codec->request));
		memory->request = codec->request = update->request;
	}
	if (extras & EXTRA_BOUND) {
		out = wire_write_radius(out, update->bound);
		memory->bound = update->bound;
	}
	return extras & EXTRA_TAG ? wire_write_radius(out, update->tag) : out;
}

static uint8_t *write_stamp(struct update_codec *codec, const struct reading *reading,
                            uint8_t *head, uint8_t *out)
{
	uint64_t step = reading->sequence - codec->sequence;
	nanos time_step = (nanos)((uint64_t)reading->time - (uint64_t)codec->time);
	unsigned unit = time_unit_for(time_step);

	if (step > 0 && step <= HEAD_SEQUENCE)
		*head |= (uint8_t)step;
	else
		out = wire_write_number(out, wire_zigzag(step));
	*head |= (uint8_t)(unit << HEAD_TIME_SHIFT);
	if (unit)
		out = wire_write_number(out, wire_zigzag((uint64_t)(time_step / time_units[unit])));
	codec->lag = guess_lag(codec, (uint64_t)time_step);
	codec->sequence = reading->sequence;
	codec->time = reading->time;
	return out;
}

G_GNUC_NO_INLINE static uint8_t *write_any(struct update_codec *codec,
                                           const struct message *message, uint8_t *out)
{
	const struct update *update = &message->update;
	const struct value *value = &update->reading.value;
	struct slot_memory *memory = memory_of(codec, update->slot);
	unsigned extras = extras_for(message, memory);
	uint64_t slot_step = update->slot - codec->slot;
	uint8_t *head = out++;
	uint64_t step = 0;

	codec->slot = update->slot;
	if (extras == EXTRAS_OF_DOUBT && slot_step < HEAD_FULL - UPDATE_LEAST_HEAD &&
	    is_fair_guess(codec->lag, update->lag)) {
		*head = (uint8_t)(UPDATE_LEAST_HEAD + slot_step);
		return out;
	}

	if (!(extras & EXTRA_NO_READING) && !digits_step_to(&memory->digits, value, &step))
		extras |= value->kind == VALUE_TUPLE ? EXTRA_TUPLE : EXTRA_TEXT;
	*head = extras ? HEAD_FULL | HEAD_EXTRAS : HEAD_FULL;
	if (extras)
		*out++ = (uint8_t)extras;
	out = write_extras(codec, update, extras, wire_write_number(out, update->slot));
	if (!(extras & EXTRA_NO_READING))
		out = write_stamp(codec, &update->reading, head, out);
	if (!is_fair_guess(codec->lag, update->lag)) {
		*head |= HEAD_LAG;
		codec->lag = update->lag / MILLISECOND * MILLISECOND;
		out = wire_write_number(out, (uint64_t)(codec->lag / MILLISECOND));
	}
	if (extras & EXTRA_TUPLE)
		return tuple_write(&codec->tuples, update->slot, value->tuple, out);
	if (extras & EXTRA_TEXT)
		return wire_write_bytes(out, (struct span){value->text, value->length});
	return extras & EXTRA_NO_READING ? out : wire_write_number(out, step);
}

/* On a busy link, most updates differ from the last only in their slot, sequence and digits. */
static inline bool continues_burst(const struct update_codec *codec, const struct message *message)
{
	const struct update *update = &message->update;
	const struct reading *reading = &update->reading;

	return update->slot < codec->slot_count && reading->time == codec->time &&
	       update->lag == codec->lag &&
	       reading->sequence - codec->sequence - 1 < HEAD_SEQUENCE &&
	       extras_for(message, known_memory(codec, update->slot)) == 0 &&
	       digits_are_like(&known_memory(codec, update->slot)->digits, &reading->value);
}

uint8_t *update_write(struct update_codec *codec, const struct message *message, uint8_t *out)
{
	const struct update *update = &message->update;

	if (!continues_burst(codec, message))
		return write_any(codec, message, out);
	uint8_t head = HEAD_FULL | (uint8_t)(update->reading.sequence - codec->sequence);
	uint64_t slot = codec->slot = update->slot;
	uint64_t step = digits_step_to_count(&known_memory(codec, slot)->digits,
	                                     update->reading.value.count);

	codec->sequence = update->reading.sequence;
	*out = head;
	return wire_write_number(wire_write_number(out + 1, slot), step);
}

static void read_extras(struct update_codec *codec, struct slot_memory *memory, unsigned extras,
                        struct wire_reader *in, struct update *update)
{
	if (extras & EXTRA_REQUEST)
		memory->request = codec->request += wire_unzigzag(wire_read_number(in));
	if (extras & EXTRA_BOUND)
		memory->bound = wire_read_radius(in);
	update->request = memory->request;
	update->bound = extras & EXTRA_UNBOUNDED ? UNBOUNDED : memory->bound;
	update->tag = extras & EXTRA_TAG ? wire_read_radius(in) : 0;
}

static void read_stamp(struct update_codec *codec, uint8_t head, struct wire_reader *in)
{
	nanos unit = time_units[(head & HEAD_TIME) >> HEAD_TIME_SHIFT];

	codec->sequence +=
		head & HEAD_SEQUENCE ? head & HEAD_SEQUENCE : wire_unzigzag(wire_read_number(in));
	uint64_t time_step = unit ? wire_unzigzag(wire_read_number(in)) * (uint64_t)unit : 0;

	codec->time = (nanos)((uint64_t)codec->time + time_step);
	codec->lag = guess_lag(codec, time_step);
}

G_GNUC_NO_INLINE void update_read(struct update_codec *codec, struct wire_reader *in,
                                  struct message *message)
{
	struct update *update = &message->update;
	uint8_t head = wire_read_byte(in);
	unsigned extras = EXTRAS_OF_DOUBT;

	if (head & HEAD_FULL) {
		extras = head & HEAD_EXTRAS ? wire_read_byte(in) : 0;
		update->slot = wire_read_number(in);
	} else {
		update->slot = codec->slot + head - UPDATE_LEAST_HEAD;
		head = HEAD_FULL;
	}
	in->is_malformed |= extras > EXTRAS || update->slot >= MAX_ITEMS;
	if (in->is_short || in->is_malformed)
		return;
	struct slot_memory memory = *memory_of(codec, update->slot);
	struct update_codec next = *codec;

	message->kind = extras & EXTRA_NO_READING ? MESSAGE_VOUCH : MESSAGE_UPDATE;
	update->item = span_of("");
	read_extras(&next, &memory, extras, in, update);
	if (message->kind == MESSAGE_UPDATE)
		read_stamp(&next, head, in);
	if (head & HEAD_LAG)
		in->is_malformed |=
			__builtin_mul_overflow(wire_read_number(in), MILLISECOND, &next.lag);
	if (message->kind == MESSAGE_UPDATE && extras & EXTRA_TUPLE)
		tuple_read(&next.tuples, update->slot, in, &update->reading.value);
	else if (message->kind == MESSAGE_UPDATE)
		digits_read(&memory.digits, extras & EXTRA_TEXT, in, &update->reading.value);
	if (in->is_short || in->is_malformed)
		return;
	next.slot = update->slot;
	update->lag = next.lag;
	update->reading.sequence = next.sequence;
	update->reading.time = next.time;
	*codec = next;
	*known_memory(codec, update->slot) = memory;
}

/* Returns the end of a good update that continues a burst; or NULL, with nothing changed. */
static inline const uint8_t *read_in_burst(struct update_codec *codec, const uint8_t *at,
                                           const uint8_t *end, struct message *message)
{
	struct update *update = &message->update;
	struct wire_reader in = {.at = at + 1, .end = end};
	uint64_t sequence_step = (uint64_t)*at - HEAD_FULL;

	if (sequence_step - 1 >= HEAD_SEQUENCE)
		return NULL;
	uint64_t slot = wire_read_number(&in), step = wire_read_number(&in);

	if (in.is_short || in.is_malformed || slot >= codec->slot_count)
		return NULL;
	struct slot_memory *memory = known_memory(codec, slot);

	if (!digits_take_step(&memory->digits, step, &update->reading.value))
		return NULL;
	message->kind = MESSAGE_UPDATE;
	update->slot = codec->slot = slot;
	update->item = span_of("");
	update->request = memory->request;
	update->bound = memory->bound;
	update->tag = 0;
	update->lag = codec->lag;
	update->reading.sequence = codec->sequence += sequence_step;
	update->reading.time = codec->time;
	return in.at;
}

__attribute__((flatten)) void update_read_run(struct update_codec *codec, struct span input,
                                              struct news_run *run)
{
	const uint8_t *start = (const uint8_t *)input.bytes, *at = start, *end = at + input.length;
	size_t count = 0;

	for (; count < NEWS_RUN_LENGTH && at < end && *at >= UPDATE_LEAST_HEAD; count++) {
		const uint8_t *next = read_in_burst(codec, at, end, &run->messages[count]);

		if (!next) {
			struct wire_reader in = {.at = at, .end = end};

			update_read(codec, &in, &run->messages[count]);
			if (in.is_short || in.is_malformed)
				break;
			next = in.at;
			if (message_tuple(&run->messages[count])) {
				run->starts[++count] = (uint16_t)(next - start);
				break;
			}
		}
		run->starts[count + 1] = (uint16_t)(next - start);
		at = next;
	}
	run->starts[0] = 0;
	run->count = count;
}
