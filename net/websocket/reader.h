/*
 * One message from a WebSocket client, which libwslay reads from frames. Its state takes 9 KB, so a
 * connection has a reader only while a message is arriving.
 */
#pragma once

#include "net/io/connection.h"

#include <wslay/wslay.h>

struct message_reader;

enum message_stage {
	MESSAGE_UNFINISHED,
	MESSAGE_TEXT,     /* a whole text message */
	MESSAGE_CONTROL,  /* a ping, which has been answered, or a pong */
	MESSAGE_CLOSING,  /* a close frame has been written, in answer to one or to a bad frame */
	MESSAGE_BINARY,   /* the caller must refuse this and the next two */
	MESSAGE_TOO_LONG, /* for the reader's limit */
	MESSAGE_NO_ROOM,  /* in the node's buffers */
};

/* `limit` is in bytes. */
struct message_reader *message_reader_new(struct connection *connection, size_t limit);
void message_reader_free(struct message_reader *reader);

/* Takes bytes from the front of `input`, up to the message's end. It may write frames in answer. */
enum message_stage message_reader_take(struct message_reader *reader, struct span *input);

/* The message, in valid UTF-8, once its stage is MESSAGE_TEXT. */
struct span message_reader_text(const struct message_reader *reader);
