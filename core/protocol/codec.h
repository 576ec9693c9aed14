/*
 * Turns the messages of one direction of a trunk into bytes, or back. It says each thing once: both
 * ends remember what has passed, and a message carries only how it differs from that.
 */
#pragma once

#include "core/protocol/update_codec.h"

#include <sys/types.h>

struct codec;

struct codec *codec_new(void);
void codec_free(struct codec *codec);

/* At least as many bytes as codec_encode() will write. */
size_t codec_size_bound(const struct message *message);
/* Returns the end of what it wrote. */
char *codec_encode(struct codec *codec, const struct message *message, char *out);

/*
 * Returns the size of the first message, 0 if more input must come first, or -1 with the error.
 * The message's texts last until the next call. An update's lag may come out a little different.
 */
ssize_t codec_decode(struct codec *codec, struct span input, struct message *message,
                     GError **error);
/*
 * A quicker way to decode any news at the start of the input. News has no texts, so these messages
 * outlast the next call. Whatever is unfinished or malformed is left for codec_decode().
 */
void codec_decode_news(struct codec *codec, struct span input, struct news_run *run);
