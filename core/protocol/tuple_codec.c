#include "core/protocol/tuple_codec.h"

#include "core/protocol/digits.h"
#include "core/value/tuple.h"

#include <assert.h>

static_assert(TUPLE_MAX_PARTS <= CHAR_BIT, "each part has a bit in one byte");

struct tuple_memory {
	struct digits parts[TUPLE_MAX_PARTS];
};

struct tuple_codec {
	GHashTable *memories; /* by slot */
	struct value latest;  /* that was read */
};

void tuple_codec_free(struct tuple_codec *codec)
{
	g_hash_table_unref(codec->memories);
	value_clear(&codec->latest);
	g_free(codec);
}

static struct tuple_memory *find_memory(const struct tuple_codec *codec, uint64_t slot)
{
	return codec ? g_hash_table_lookup(codec->memories, GUINT_TO_POINTER(slot)) : NULL;
}

static struct tuple_memory *obtain_memory(struct tuple_codec **codec, uint64_t slot)
{
	struct tuple_memory *memory = find_memory(*codec, slot);

	if (memory)
		return memory;
	if (!*codec) {
		*codec = g_new0(struct tuple_codec, 1);
		(*codec)->memories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	}
	memory = g_new0(struct tuple_memory, 1);
	g_hash_table_insert((*codec)->memories, GUINT_TO_POINTER(slot), memory);
	return memory;
}

uint8_t *tuple_write(struct tuple_codec **codec, uint64_t slot, const struct tuple *tuple,
                     uint8_t *out)
{
	struct tuple_memory *memory = obtain_memory(codec, slot);

	*out++ = (uint8_t)tuple->count;
	uint8_t *spelt = out++;

	*spelt = 0;
	for (unsigned i = 0; i < tuple->count; i++) {
		uint64_t step;

		if (digits_step_to(&memory->parts[i], &tuple->parts[i], &step)) {
			out = wire_write_number(out, step);
		} else {
			*spelt |= (uint8_t)(1U << i);
			out = wire_write_bytes(out, value_text(&tuple->parts[i]));
		}
	}
	return out;
}

void tuple_read(struct tuple_codec **codec, uint64_t slot, struct wire_reader *in,
                struct value *value)
{
	const struct tuple_memory *before = find_memory(*codec, slot);
	struct tuple_memory memory = before ? *before : (struct tuple_memory){0};
	struct value parts[TUPLE_MAX_PARTS];
	unsigned count = wire_read_byte(in);

	in->is_malformed |= !in->is_short && (count == 0 || count > TUPLE_MAX_PARTS);
	unsigned spelt = wire_read_byte(in);

	for (unsigned i = 0; i < count && !in->is_short && !in->is_malformed; i++)
		digits_read(&memory.parts[i], spelt >> i & 1, in, &parts[i]);
	if (in->is_short || in->is_malformed)
		return;
	*obtain_memory(codec, slot) = memory;
	value_clear(&(*codec)->latest);
	value_from_parts(&(*codec)->latest, parts, count);
	*value = (*codec)->latest;
}
