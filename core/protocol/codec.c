/*
 * An update has a form of its own. Any other message is its kind, a mask of the fields that differ
 * from the last message of that kind, and those fields. A number is sent as a difference, and a
 * text as the length of the start that it shares with the last one, and the rest.
 */
#include "core/protocol/codec.h"

#include "core/protocol/fields.h"
#include "core/protocol/limits.h"
#include "core/protocol/update_codec.h"

#include <assert.h>

static_assert((int)MESSAGE_UPDATE <= UPDATE_LEAST_HEAD, "the first byte tells news from the rest");

enum { LONGEST_TEXT = 4 * EXPRESSION_MAX_LENGTH, TEXT_TYPES = 2 };

struct codec {
	GArray *lanes;                /* struct update_codec, as each link numbers its own slots */
	struct update_codec *updates; /* of the lane that is selected */
	struct message *last[MESSAGE_KINDS]; /* made when first needed; their texts are not used */
	/* All kinds share these, since messages about one item tend to follow each other. */
	GString *texts[TEXT_TYPES];
};

/* A text that was read, and is not yet put together. */
struct text_change {
	size_t shared;
	struct span rest;
};

static void select_lane(struct codec *codec, uint64_t number)
{
	guint lane = (guint)(number % MAX_LANES);

	if (lane >= codec->lanes->len)
		g_array_set_size(codec->lanes, lane + 1);
	codec->updates = &g_array_index(codec->lanes, struct update_codec, lane);
}

struct codec *codec_new(void)
{
	struct codec *codec = g_new0(struct codec, 1);

	codec->lanes = g_array_new(FALSE, TRUE, sizeof(struct update_codec));
	g_array_set_clear_func(codec->lanes, (GDestroyNotify)update_codec_clear);
	select_lane(codec, 0);
	for (size_t i = 0; i < TEXT_TYPES; i++)
		codec->texts[i] = g_string_new(NULL);
	return codec;
}

void codec_free(struct codec *codec)
{
	g_array_unref(codec->lanes);
	for (size_t kind = 0; kind < MESSAGE_KINDS; kind++)
		g_free(codec->last[kind]);
	for (size_t i = 0; i < TEXT_TYPES; i++)
		g_string_free(codec->texts[i], TRUE);
	g_free(codec);
}

static struct message *last_of(struct codec *codec, enum message_kind kind)
{
	if (!codec->last[kind])
		codec->last[kind] = g_new0(struct message, 1);
	return codec->last[kind];
}

static GString *last_text(const struct codec *codec, const struct field *field)
{
	return codec->texts[field->type - FIELD_NAME];
}

static struct span change_text(GString *text, struct text_change change)
{
	g_string_truncate(text, change.shared);
	g_string_append_len(text, change.rest.bytes, (gssize)change.rest.length);
	return (struct span){text->str, text->len};
}

size_t codec_size_bound(const struct message *message)
{
	if (message_is_news(message))
		return UPDATE_MAX_SIZE;
	return message_copy_size(message) + (size_t)(MOST_FIELDS + 1) * WIRE_RADIUS_SIZE;
}

static bool has_changed(const struct codec *codec, const struct field *field,
                        const struct message *message, const struct message *last)
{
	static const size_t sizes[] = {
		[FIELD_FLAG] = sizeof(bool),        [FIELD_NUMBER] = sizeof(uint64_t),
		[FIELD_DURATION] = sizeof(nanos),   [FIELD_RADIUS] = sizeof(fixed),
		[FIELD_DIFFERENCE] = sizeof(fixed), [FIELD_FLOAT] = sizeof(float),
	};

	if (!field_is_span(field))
		return memcmp(field_in(message, field), field_in(last, field),
		              sizes[field->type]) != 0;
	const struct span *text = field_in(message, field);

	if (field->type == FIELD_BYTES)
		return text->length > 0;
	const GString *former = last_text(codec, field);

	return text->length != former->len ||
	       (text->length > 0 && memcmp(text->bytes, former->str, text->length) != 0);
}

static uint8_t *write_text(uint8_t *out, struct span text, GString *last)
{
	size_t shared = 0;

	while (shared < MIN(text.length, last->len) && text.bytes[shared] == last->str[shared])
		shared++;
	struct span rest = text.length > 0 ? span_after(text, shared) : span_of("");

	change_text(last, (struct text_change){shared, rest});
	return wire_write_bytes(wire_write_number(out, shared), rest);
}

static uint8_t *write_field(struct codec *codec, uint8_t *out, const struct field *field,
                            const void *value, const void *last)
{
	uint32_t bits;

	switch (field->type) {
	case FIELD_FLAG:
		return out;
	case FIELD_NUMBER:
	case FIELD_DURATION:
		return wire_write_number(
			out, wire_zigzag(*(const uint64_t *)value - *(const uint64_t *)last));
	case FIELD_RADIUS:
		return wire_write_radius(out, *(const fixed *)value);
	case FIELD_DIFFERENCE:
		return wire_write_difference(out, *(const fixed *)value);
	case FIELD_FLOAT:
		/* Swapped, as the low bits of a round number are zeros. */
		memcpy(&bits, value, sizeof(bits));
		return wire_write_number(out, GUINT32_SWAP_LE_BE(bits));
	case FIELD_BYTES:
		return wire_write_bytes(out, *(const struct span *)value);
	default:
		return write_text(out, *(const struct span *)value, last_text(codec, field));
	}
}

G_GNUC_NO_INLINE static uint8_t *write_fields(struct codec *codec, const struct message *message,
                                              uint8_t *out)
{
	const struct field *fields = message_fields(message->kind);
	struct message *last = last_of(codec, message->kind);
	uint64_t changed = 0;

	for (unsigned i = 0; fields[i].type; i++)
		changed |= (uint64_t)has_changed(codec, &fields[i], message, last) << i;
	*out++ = (uint8_t)message->kind;
	if (fields[0].type)
		out = wire_write_number(out, changed);
	for (unsigned i = 0; fields[i].type; i++)
		if (changed >> i & 1)
			out = write_field(codec, out, &fields[i], field_in(message, &fields[i]),
			                  field_in(last, &fields[i]));
	*last = *message;
	if (message->kind == MESSAGE_SELECT)
		select_lane(codec, message->select.lane);
	return out;
}

char *codec_encode(struct codec *codec, const struct message *message, char *out)
{
	return (char *)(message_is_news(message)
	                        ? update_write(codec->updates, message, (uint8_t *)out)
	                        : write_fields(codec, message, (uint8_t *)out));
}

/* `value` holds the field's last value, and is changed in place. */
static void read_scalar(struct wire_reader *in, enum field_type type, void *value)
{
	if (type == FIELD_FLAG) {
		*(bool *)value = !*(bool *)value;
	} else if (type == FIELD_RADIUS) {
		*(fixed *)value = wire_read_radius(in);
	} else if (type == FIELD_DIFFERENCE) {
		*(fixed *)value = wire_read_difference(in);
	} else if (type == FIELD_FLOAT) {
		uint32_t swapped = (uint32_t)wire_read_number(in);
		uint32_t bits = GUINT32_SWAP_LE_BE(swapped);

		memcpy(value, &bits, sizeof(bits));
		in->is_malformed |=
			!in->is_short && !(*(float *)value >= 0 && *(float *)value <= G_MAXFLOAT);
	} else {
		*(uint64_t *)value += wire_unzigzag(wire_read_number(in));
		in->is_malformed |= !in->is_short && type == FIELD_DURATION && *(nanos *)value < 0;
	}
}

/* Nothing is remembered of a message until all of it has come. */
G_GNUC_NO_INLINE static void read_fields(struct codec *codec, struct wire_reader *in,
                                         struct message *message)
{
	enum message_kind kind = wire_read_byte(in);
	const struct field *fields = message_fields(kind);
	struct text_change changes[TEXT_TYPES];
	uint64_t changed = fields[0].type ? wire_read_number(in) : 0;

	*message = *last_of(codec, kind);
	message->kind = kind;
	for (const struct field *field = fields; field->type; field++, changed >>= 1) {
		if (field->type == FIELD_BYTES) {
			*(struct span *)field_in(message, field) =
				changed & 1 ? wire_read_bytes(in, LONGEST_TEXT) : span_of("");
		} else if (field_is_span(field)) {
			size_t length = last_text(codec, field)->len;
			struct text_change *change = &changes[field->type - FIELD_NAME];

			change->shared = changed & 1 ? wire_read_number(in) : length;
			in->is_malformed |= change->shared > length;
			change->rest =
				changed & 1 ? wire_read_bytes(in, LONGEST_TEXT - MIN(change->shared,
			                                                             length))
					    : span_of("");
		} else if (changed & 1) {
			read_scalar(in, field->type, field_in(message, field));
		}
	}
	in->is_malformed |= changed != 0;
	if (in->is_short || in->is_malformed)
		return;
	for (const struct field *field = fields; field->type; field++)
		if (field_is_span(field) && field->type != FIELD_BYTES)
			*(struct span *)field_in(message, field) = change_text(
				last_text(codec, field), changes[field->type - FIELD_NAME]);
	*codec->last[kind] = *message;
	if (kind == MESSAGE_SELECT)
		select_lane(codec, message->select.lane);
}

ssize_t codec_decode(struct codec *codec, struct span input, struct message *message,
                     GError **error)
{
	const uint8_t *start = (const uint8_t *)input.bytes;
	struct wire_reader in = {.at = start, .end = start + input.length};

	if (input.length == 0)
		return 0;
	if (*start >= UPDATE_LEAST_HEAD)
		update_read(codec->updates, &in, message);
	else if (*start < MESSAGE_UPDATE)
		read_fields(codec, &in, message);
	else
		in.is_malformed = true;
	if (in.is_malformed) {
		error_set(error, "a node sent a malformed message, starting with the byte %d",
		          *start);
		return -1;
	}
	return in.is_short ? 0 : in.at - start;
}

void codec_decode_news(struct codec *codec, struct span input, struct news_run *run)
{
	update_read_run(codec->updates, input, run);
}
