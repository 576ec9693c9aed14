#include "net/websocket/reader.h"

#include "common/error.h"

struct message_reader {
	wslay_event_context_ptr context;
	struct connection *connection;
	struct span *input;
	enum message_stage stage;
	size_t limit;
	GString *text;
	uint64_t frame_left; /* of the present frame's payload, or 0 while its header is read */
	bool is_in_control;
	bool has_text; /* a message has begun, and control frames may come between its parts */
};

/*
 * libwslay would read ahead, and those bytes would be lost with the reader. So it gets a header a
 * byte at a time, and then just the payload.
 */
static ssize_t supply(wslay_event_context_ptr context, uint8_t *out, size_t room,
                      G_GNUC_UNUSED int flags, void *data)
{
	struct message_reader *reader = data;
	struct span *input = reader->input;
	size_t length = MIN(MIN(room, input->length), MAX(reader->frame_left, 1));

	if (length == 0 || reader->stage != MESSAGE_UNFINISHED) {
		wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
		return -1;
	}
	memcpy(out, input->bytes, length);
	*input = (struct span){input->bytes + length, input->length - length};
	return (ssize_t)length;
}

static ssize_t answer(G_GNUC_UNUSED wslay_event_context_ptr context, const uint8_t *bytes,
                      size_t length, G_GNUC_UNUSED int flags, void *data)
{
	const struct message_reader *reader = data;

	connection_write(reader->connection, bytes, length);
	return (ssize_t)length;
}

static void begin_frame(G_GNUC_UNUSED wslay_event_context_ptr context,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *data)
{
	struct message_reader *reader = data;

	reader->frame_left = frame->payload_length;
	reader->is_in_control = wslay_is_ctrl_frame(frame->opcode);
	if (reader->is_in_control)
		return;
	reader->has_text = true;
	if (frame->opcode == WSLAY_BINARY_FRAME)
		reader->stage = MESSAGE_BINARY;
	else if (frame->payload_length > reader->limit - reader->text->len)
		reader->stage = MESSAGE_TOO_LONG;
}

static void take_payload(G_GNUC_UNUSED wslay_event_context_ptr context,
                         const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *data)
{
	struct message_reader *reader = data;

	reader->frame_left -= chunk->data_length;
	if (reader->is_in_control || reader->stage != MESSAGE_UNFINISHED)
		return;
	if (connection_borrow(reader->connection, chunk->data_length, reader->text->len))
		g_string_append_len(reader->text, (const char *)chunk->data,
		                    (gssize)chunk->data_length);
	else
		reader->stage = MESSAGE_NO_ROOM;
}

static void end_message(G_GNUC_UNUSED wslay_event_context_ptr context,
                        const struct wslay_event_on_msg_recv_arg *message, void *data)
{
	struct message_reader *reader = data;

	if (reader->stage != MESSAGE_UNFINISHED)
		return;
	if (message->opcode == WSLAY_TEXT_FRAME)
		reader->stage = MESSAGE_TEXT;
	else if (!reader->has_text)
		reader->stage = MESSAGE_CONTROL;
}

struct message_reader *message_reader_new(struct connection *connection, size_t limit)
{
	static const struct wslay_event_callbacks callbacks = {
		.recv_callback = supply,
		.send_callback = answer,
		.on_frame_recv_start_callback = begin_frame,
		.on_frame_recv_chunk_callback = take_payload,
		.on_msg_recv_callback = end_message,
	};
	struct message_reader *reader = g_new(struct message_reader, 1);

	*reader = (struct message_reader){
		.connection = connection, .limit = limit, .text = g_string_new(NULL)};
	abort_unless_allocated(
		wslay_event_context_server_init(&reader->context, &callbacks, reader) == 0);
	wslay_event_config_set_no_buffering(reader->context, true);
	return reader;
}

void message_reader_free(struct message_reader *reader)
{
	connection_refund(reader->connection, reader->text->len);
	wslay_event_context_free(reader->context);
	g_string_free(reader->text, true);
	g_free(reader);
}

enum message_stage message_reader_take(struct message_reader *reader, struct span *input)
{
	reader->input = input;
	while (input->length > 0 && reader->stage == MESSAGE_UNFINISHED) {
		bool has_failed = wslay_event_recv(reader->context) < 0;

		wslay_event_send(reader->context);
		if (has_failed || !wslay_event_get_read_enabled(reader->context))
			reader->stage = MESSAGE_CLOSING;
	}
	return reader->stage;
}

struct span message_reader_text(const struct message_reader *reader)
{
	return (struct span){reader->text->str, reader->text->len};
}
