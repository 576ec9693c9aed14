#include "tests/http/frames.h"

#include <stdint.h>

enum { MASKED = 0x80, TWO_BYTES = 126, EIGHT_BYTES = 127 };

/* How many bytes a length takes after the first. The shortest form is the only one allowed. */
static size_t extra_bytes(size_t length)
{
	if (length < TWO_BYTES)
		return 0;
	return length <= UINT16_MAX ? 2 : 8;
}

void frame_append(GString *out, unsigned first, struct span payload)
{
	static const char mask[4] = "\x91\xa2\xb3\xc4";
	size_t extra = extra_bytes(payload.length);
	size_t long_form = extra == 2 ? TWO_BYTES : EIGHT_BYTES;

	g_string_append_c(out, first);
	g_string_append_c(out, MASKED | (extra ? long_form : payload.length));
	while (extra-- > 0)
		g_string_append_c(out, payload.length >> (8 * extra));
	g_string_append_len(out, mask, sizeof(mask));
	for (size_t i = 0; i < payload.length; i++)
		g_string_append_c(out, payload.bytes[i] ^ mask[i % sizeof(mask)]);
}

size_t frame_parse(struct span input, unsigned *opcode, struct span *payload)
{
	const uint8_t *bytes = (const uint8_t *)input.bytes;

	if (input.length < 2)
		return 0;
	size_t long_form = bytes[1] == TWO_BYTES ? 2 : 8;
	size_t extra = bytes[1] < TWO_BYTES ? 0 : long_form;
	size_t length = extra ? 0 : bytes[1];

	*opcode = bytes[0] ^ FRAME_FINAL;
	g_assert(*opcode == FRAME_TEXT || (*opcode >= FRAME_CLOSE && *opcode <= FRAME_PONG));
	g_assert(!(bytes[1] & MASKED));
	if (input.length < 2 + extra)
		return 0;
	for (size_t i = 0; i < extra; i++)
		length = length << 8 | bytes[2 + i];
	g_assert(extra == extra_bytes(length));
	if (input.length < 2 + extra + length)
		return 0;
	*payload = (struct span){input.bytes + 2 + extra, length};
	g_assert(*opcode != FRAME_TEXT || g_utf8_validate_len(payload->bytes, length, NULL));
	return 2 + extra + length;
}
