/*
 * A tuple in an update: a byte with the count of its parts, a byte with a bit for each part that is
 * spelt out, and then each part as core/protocol/digits.h has it. A quote takes about four bytes.
 */
#pragma once

#include "core/protocol/wire.h"

enum { TUPLE_CODEC_MAX_SIZE = 2 + TUPLE_MAX_PARTS * (1 + VALUE_MAX_LENGTH) };

/* Remembers the last tuple in each slot. tuple_write() and tuple_read() make it on first use. */
struct tuple_codec;

uint8_t *tuple_write(struct tuple_codec **codec, uint64_t slot, const struct tuple *tuple,
                     uint8_t *out);
/* Changes nothing unless all of the input so far is good. The tuple lasts until the next call. */
void tuple_read(struct tuple_codec **codec, uint64_t slot, struct wire_reader *in,
                struct value *value);

void tuple_codec_free(struct tuple_codec *codec);
