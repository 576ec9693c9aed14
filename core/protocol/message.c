/*
 * A message is its kind, a mask of the fields that are not zero, and those fields in order.
 * Numbers are little-endian, and a text follows its length.
 */
#include "core/protocol/message.h"

enum { HEADER_SIZE = 1 + sizeof(uint32_t), MOST_FIELDS = 32 };

/* One description of the fields, in exchange_fields(), serves for writing and for reading. */
struct codec {
	char *out; /* NULL when reading */
	const char *in;
	const char *end;
	uint32_t mask;
	uint32_t field; /* the next field's bit */
	bool is_broken;
};

/* Inlined, so that each direction is compiled with the other's branches gone. */
#define EXCHANGE static inline __attribute__((always_inline))

EXCHANGE bool is_present(struct codec *codec, bool is_set)
{
	uint32_t field = codec->field;

	codec->field <<= 1;
	if (codec->out && is_set)
		codec->mask |= field;
	return codec->mask & field;
}

EXCHANGE void exchange_bytes(struct codec *codec, void *bytes, size_t size)
{
	if (codec->out) {
		codec->out = mempcpy(codec->out, bytes, size);
	} else if ((size_t)(codec->end - codec->in) >= size) {
		memcpy(bytes, codec->in, size);
		codec->in += size;
	} else {
		codec->is_broken = true;
	}
}

/* For any field of 64 bits. */
EXCHANGE void exchange_number(struct codec *codec, void *field)
{
	uint64_t number;

	memcpy(&number, field, sizeof(number));
	if (!is_present(codec, number != 0))
		return;
	number = GUINT64_TO_LE(number);
	exchange_bytes(codec, &number, sizeof(number));
	number = GUINT64_FROM_LE(number);
	if (!codec->out)
		memcpy(field, &number, sizeof(number));
}

EXCHANGE void exchange_radius(struct codec *codec, fixed *radius)
{
	uint64_t low = (uint64_t)*radius;
	uint64_t high = (uint64_t)(*radius >> 64);

	exchange_number(codec, &low);
	exchange_number(codec, &high);
	codec->is_broken |= high > INT64_MAX;
	if (!codec->out && !codec->is_broken)
		*radius = (fixed)high << 64 | low;
}

EXCHANGE void exchange_duration(struct codec *codec, nanos *duration)
{
	exchange_number(codec, duration);
	codec->is_broken |= *duration < 0;
}

EXCHANGE void exchange_share(struct codec *codec, float *share)
{
	double wide = *share;

	exchange_number(codec, &wide);
	codec->is_broken |= !(wide >= 0 && wide <= G_MAXFLOAT);
	if (!codec->out && !codec->is_broken)
		*share = (float)wide;
}

EXCHANGE void exchange_text(struct codec *codec, struct span *text)
{
	uint16_t length = GUINT16_TO_LE((uint16_t)text->length);

	if (!is_present(codec, text->length > 0))
		return;
	exchange_bytes(codec, &length, sizeof(length));
	length = GUINT16_FROM_LE(length);
	if (codec->out) {
		codec->out = mempcpy(codec->out, text->bytes, length);
	} else if (codec->end - codec->in >= length) {
		*text = (struct span){codec->in, length};
		codec->in += length;
	} else {
		codec->is_broken = true;
	}
}

EXCHANGE void exchange_value(struct codec *codec, struct value *value)
{
	struct span text = {value->text, value->length};

	exchange_text(codec, &text);
	if (!codec->out && text.length > 0)
		codec->is_broken |= !value_parse(value, text.bytes, text.length, NULL);
}

EXCHANGE void exchange_fields(struct codec *codec, struct message *message)
{
	exchange_text(codec, &message->name);
	exchange_text(codec, &message->address);
	exchange_number(codec, &message->member);
	exchange_number(codec, &message->epoch);
	exchange_number(codec, &message->number);
	exchange_number(codec, &message->floor);
	exchange_duration(codec, &message->duration);
	exchange_radius(codec, &message->radius);
	exchange_radius(codec, &message->tag);
	exchange_share(codec, &message->terms.weight);
	exchange_share(codec, &message->terms.tolerance);
	exchange_share(codec, &message->terms.early);
	exchange_share(codec, &message->terms.top_up);
	exchange_value(codec, &message->reading.value);
	exchange_number(codec, &message->reading.sequence);
	exchange_number(codec, &message->reading.time);
}

EXCHANGE void exchange_load(struct codec *codec, struct load *load)
{
	exchange_duration(codec, &load->send_cost);
	exchange_duration(codec, &load->lag);
	exchange_number(codec, &load->backlog);
	exchange_number(codec, &load->subscriptions);
	exchange_number(codec, &load->updates_in);
	exchange_number(codec, &load->updates_out);
	exchange_number(codec, &load->deliveries);
	exchange_number(codec, &load->filtered);
}

size_t message_size_bound(const struct message *message)
{
	return HEADER_SIZE + MOST_FIELDS * sizeof(uint64_t) + message->name.length +
	       message->address.length + message->reading.value.length;
}

size_t message_encode(const struct message *message, char *out)
{
	struct codec codec = {.out = out + HEADER_SIZE, .field = 1};

	g_assert(message_size_bound(message) <= MESSAGE_MAX_SIZE);
	exchange_fields(&codec, (struct message *)message);
	if (message->kind == MESSAGE_LOAD)
		exchange_load(&codec, (struct load *)message->load);
	codec.mask = GUINT32_TO_LE(codec.mask);
	out[0] = (char)message->kind;
	memcpy(out + 1, &codec.mask, sizeof(codec.mask));
	return (size_t)(codec.out - out);
}

bool message_decode(struct decoded_message *decoded, const char *bytes, size_t length,
                    GError **error)
{
	struct codec codec = {.in = bytes, .end = bytes + length, .field = 1};
	struct message *message = &decoded->message;
	uint8_t kind = MESSAGE_KINDS;

	exchange_bytes(&codec, &kind, sizeof(kind));
	exchange_bytes(&codec, &codec.mask, sizeof(codec.mask));
	codec.mask = GUINT32_FROM_LE(codec.mask);
	*message = (struct message){.kind = kind, .name.bytes = "", .address.bytes = ""};
	exchange_fields(&codec, message);
	if (kind == MESSAGE_LOAD) {
		decoded->load = (struct load){0};
		message->load = &decoded->load;
		exchange_load(&codec, &decoded->load);
	}
	if (codec.is_broken || codec.in != codec.end || kind >= MESSAGE_KINDS)
		return error_set(error, "a node sent a malformed message of %zu bytes", length);
	return true;
}
