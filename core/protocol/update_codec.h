/* The encoding of MESSAGE_UPDATE and MESSAGE_VOUCH, which are nearly all that a link carries. */
#pragma once

#include "core/protocol/message.h"
#include "core/protocol/tuple_codec.h"

enum {
	UPDATE_LEAST_HEAD = 0x40, /* the first byte of any other message is less */
	UPDATE_MAX_SIZE = 2 + 6 * WIRE_NUMBER_SIZE + 2 * WIRE_RADIUS_SIZE + TUPLE_CODEC_MAX_SIZE,
};

/* What has passed on one direction of a link. All zeros is the start. */
struct update_codec {
	struct slot_memory **pages;
	size_t slot_count;
	uint64_t slot;    /* of the last update */
	uint64_t request; /* these four are of the last update that had one, in any slot */
	uint64_t sequence;
	nanos time;
	nanos lag;
	struct tuple_codec *tuples; /* NULL until one passes */
};

enum { NEWS_RUN_LENGTH = 16 };

/* News that came together. */
struct news_run {
	size_t count;
	/* Where each message starts in the input, and then where the last one ends. */
	uint16_t starts[NEWS_RUN_LENGTH + 1];
	struct message messages[NEWS_RUN_LENGTH];
};

void update_codec_clear(struct update_codec *codec);

uint8_t *update_write(struct update_codec *codec, const struct message *message, uint8_t *out);
/* Remembers the update only if it is whole and well formed. */
void update_read(struct update_codec *codec, struct wire_reader *in, struct message *message);
/*
 * Reads updates until the run is full, or the input has anything but a whole and well-formed
 * update. A tuple lasts only until the next is read, so it ends the run too.
 */
void update_read_run(struct update_codec *codec, struct span input, struct news_run *run);
