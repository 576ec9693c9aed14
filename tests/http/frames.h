/*
 * WebSocket's frames, as a client writes and reads them. This is code of its own, so that a fault
 * in the use of libwslay cannot cancel itself out.
 */
#pragma once

#include "base/span.h"

#include <glib.h>

/* The key is the example of RFC 6455. */
#define FRAMES_HANDSHAKE                                                             \
	"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n" \
	"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"

/* A frame's first byte is an opcode, with FRAME_FINAL unless its message goes on. */
enum {
	FRAME_CONTINUATION = 0,
	FRAME_TEXT = 1,
	FRAME_BINARY = 2,
	FRAME_CLOSE = 8,
	FRAME_PING = 9,
	FRAME_PONG = 10,
	FRAME_FINAL = 0x80,
};

/* Appends a masked frame. */
void frame_append(GString *out, unsigned first, struct span payload);

/* Returns the size of the first frame, or 0 if it is not whole. Aborts if no node may send it. */
size_t frame_parse(struct span input, unsigned *opcode, struct span *payload);
