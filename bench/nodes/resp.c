/*
 * RESP2, for nearcast, Redis and Valkey. This reader checks nothing, unlike base/resp.h, so that
 * the load generator costs less than the servers that it measures, and shares no code with them.
 */
#include "bench/nodes/protocol.h"

static void resp_greet(G_GNUC_UNUSED GString *out)
{
}

static bool resp_subscribe(GString *out, const char *channel)
{
	bool is_pattern = strchr(channel, '*');

	g_string_append(out, "*2\r\n$");
	counted_append(out, span_of(is_pattern ? "PSUBSCRIBE" : "SUBSCRIBE"));
	g_string_append_c(out, '$');
	counted_append(out, span_of(channel));
	return true;
}

static void resp_publish(GString *out, struct span item, struct span value)
{
	g_string_append(out, "*3\r\n$7\r\nPUBLISH\r\n$");
	counted_append(out, item);
	g_string_append_c(out, '$');
	counted_append(out, value);
}

static const char *read_reply(const char *start, const char *end, struct frame *frame)
{
	const char *last = memchr(start, '\n', (size_t)(end - start));

	if (!last)
		return NULL;
	frame->kind = *start == '-' ? FRAME_ERROR : FRAME_OTHER;
	frame->payload = (struct span){start, (size_t)(last - start)};
	return last + 1;
}

/* An array ends with the channel, then the payload or an acknowledgement's count. */
static const char *resp_read(const char *start, const char *end, struct frame *frame)
{
	if (*start != '*')
		return read_reply(start, end, frame);
	const char *cursor = start + strlen("*3\r\n");

	frame->payload = (struct span){0};
	for (int fields = start[1] - '0'; fields > 0; fields--) {
		if (cursor >= end)
			return NULL;
		bool is_string = *cursor++ == '$';
		size_t length = digits_read(&cursor, end);

		cursor += 2;
		frame->kind = is_string ? FRAME_MESSAGE : FRAME_ACKNOWLEDGEMENT;
		frame->channel = frame->payload.bytes;
		frame->payload = (struct span){cursor, length};
		cursor += is_string ? length + 2 : 0;
	}
	return cursor <= end ? cursor : NULL;
}

const struct protocol resp_protocol = {resp_greet, resp_subscribe, resp_publish, resp_read};
