/* WebSocket's frames on their way out. libwslay makes their headers. */
#pragma once

#include "net/io/connection.h"

#include <wslay/wslay.h>

/* A writer keeps nothing between frames, so one serves any number of connections. */
struct frame_writer {
	wslay_frame_context_ptr context;
	struct connection *connection; /* of the frame that is being written */
};

void frame_writer_init(struct frame_writer *writer);
void frame_writer_clear(struct frame_writer *writer);

void frame_write(struct frame_writer *writer, struct connection *connection,
                 enum wslay_opcode opcode, struct span payload);

/*
 * A text frame with a JSON array, which grows in the connection's output so that nothing is copied
 * twice. It must be closed before any other output, and before that output is written.
 * All zeros is closed.
 */
struct array_frame {
	uint32_t size; /* so far, with room for the header */
};

/*
 * A browser hands over only whole messages, so on a thin link a long one looks like silence. This
 * many bytes take a second at 32 kbit/s.
 */
enum { ARRAY_FRAME_FULL = 4 * 1024 };

/* Room for the header of a frame of less than 64 KiB. */
enum { ARRAY_FRAME_HEADER = 4 };

/*
 * Neither the frame nor the element is longer than ARRAY_FRAME_FULL. The element ends in a comma,
 * the last of which will become the closing bracket.
 */
static inline void array_frame_add(struct array_frame *frame, struct connection *connection,
                                   struct span element)
{
	size_t opening = frame->size ? 0 : ARRAY_FRAME_HEADER + 1;
	char *out = connection_reserve(connection, opening + element.length) + opening;

	if (opening)
		out[-1] = '[';
	connection_commit(connection, mempcpy(out, element.bytes, element.length));
	frame->size += (uint32_t)(opening + element.length);
}

/* Gives the frame its header and its closing bracket, unless it is closed already. */
void array_frame_close(struct array_frame *frame, struct frame_writer *writer,
                       struct connection *connection);
