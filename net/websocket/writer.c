#include "net/websocket/writer.h"

#include "common/error.h"

/* An array's payload is in the output already. It moves only if its header is a short one. */
static ssize_t put(const uint8_t *bytes, size_t length, G_GNUC_UNUSED int flags, void *data)
{
	const struct frame_writer *writer = data;
	char *out = connection_reserve(writer->connection, length);

	if (out != (const char *)bytes)
		memmove(out, bytes, length);
	connection_commit(writer->connection, out + length);
	return (ssize_t)length;
}

void frame_writer_init(struct frame_writer *writer)
{
	static const struct wslay_frame_callbacks callbacks = {.send_callback = put};

	abort_unless_allocated(wslay_frame_context_init(&writer->context, &callbacks, writer) == 0);
}

void frame_writer_clear(struct frame_writer *writer)
{
	wslay_frame_context_free(writer->context);
}

void frame_write(struct frame_writer *writer, struct connection *connection,
                 enum wslay_opcode opcode, struct span payload)
{
	struct wslay_frame_iocb frame = {.fin = true,
	                                 .opcode = (uint8_t)opcode,
	                                 .payload_length = payload.length,
	                                 .data = (const uint8_t *)payload.bytes,
	                                 .data_length = payload.length};

	writer->connection = connection;
	wslay_frame_send(writer->context, &frame);
}

void array_frame_close(struct array_frame *frame, struct frame_writer *writer,
                       struct connection *connection)
{
	if (!frame->size)
		return;
	struct span whole =
		connection_take_back(connection, connection_backlog(connection) - frame->size);
	char *end = (char *)whole.bytes + whole.length;

	end[-1] = ']';
	frame_write(writer, connection, WSLAY_TEXT_FRAME,
	            span_between(whole.bytes + ARRAY_FRAME_HEADER, end));
	frame->size = 0;
}
