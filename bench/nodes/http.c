/* Server-Sent Events and WebSocket, with a publisher that speaks either RESP or HTTP. */
#include "bench/nodes/protocol.h"

#define REQUEST_END " HTTP/1.1\r\nHost: localhost\r\n\r\n"

/* All channels go in one request, so each call adds to its query string. */
static bool http_subscribe(GString *out, const char *channel)
{
	bool is_first = out->len == 0;

	if (is_first)
		g_string_append(out, "GET /stream?");
	else
		g_string_truncate(out, out->len - strlen(REQUEST_END));
	g_string_append_printf(out, "&%s=%s" REQUEST_END, strchr(channel, '*') ? "pattern" : "item",
	                       channel);
	return is_first;
}

static void http_publish(GString *out, struct span item, struct span value)
{
	g_string_append(out, "PUT /items/");
	g_string_append_len(out, item.bytes, (gssize)item.length);
	g_string_append(out, " HTTP/1.1\r\nHost: localhost\r\nContent-Length: ");
	digits_append(out, value.length, 1);
	g_string_append(out, "\r\n\r\n");
	g_string_append_len(out, value.bytes, (gssize)value.length);
}

static void publish_by_resp(GString *out, struct span item, struct span value)
{
	resp_protocol.publish(out, item, value);
}

static void read_object(const char *start, struct frame *frame)
{
	frame->kind = FRAME_MESSAGE;
	frame->channel = start + strlen("{\"item\":\"");
	const char *value = strchr(frame->channel, ':') + 1;

	frame->payload = (struct span){value, (size_t)(strchr(value, ',') - value)};
}

/* Reads line by line and ignores the chunked framing, since a node never splits an event. */
static const char *http_read(const char *start, const char *end, struct frame *frame)
{
	const char *last = memchr(start, '\n', (size_t)(end - start));

	if (!last)
		return NULL;
	*frame = (struct frame){.kind = FRAME_OTHER, .payload = {start, (size_t)(last - start)}};
	if (!strncmp(start, "data:", strlen("data:"))) /* and not a chunk's size */
		read_object(start + strlen("data: "), frame);
	else if (*start == 'r')
		frame->kind = FRAME_ACKNOWLEDGEMENT; /* "retry:" opens a stream */
	else if (*start == '-' || *start == '{')
		frame->kind = FRAME_ERROR;
	return last + 1;
}

static void http_greet(G_GNUC_UNUSED GString *out)
{
}

const struct protocol stream_protocol = {http_greet, http_subscribe, publish_by_resp, http_read};
const struct protocol http_protocol = {http_greet, http_subscribe, http_publish, http_read};

#define HANDSHAKE                                                                              \
	"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" \
	"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"

enum { TEXT = 0x81, PING = 0x89, PONG = 0x8a, MASKED = 0x80, LONG_LENGTH = 126 };

/* The payload is short. A mask of zeros leaves it as it is. */
static void append_frame(GString *out, int opcode, const char *payload)
{
	const char header[6] = {(char)opcode, (char)(MASKED | strlen(payload))};

	g_string_append(g_string_append_len(out, header, sizeof(header)), payload);
}

/* A subscription is not acknowledged, but the ping after it is. */
static bool websocket_subscribe(GString *out, const char *channel)
{
	g_autofree char *message = g_strdup_printf("{\"subscribe\":[\"%s\"]}", channel);

	if (out->len == 0)
		g_string_append(out, HANDSHAKE);
	append_frame(out, TEXT, message);
	append_frame(out, PING, "");
	return true;
}

/* Takes the "[" or "," before it too. */
static const char *read_reading(const char *start, const char *end, struct frame *frame)
{
	const char *last = memchr(start, '}', (size_t)(end - start));

	if (last)
		read_object(start + 1, frame);
	return last ? last + 1 : NULL;
}

/* Passes over frames' headers, and reads an array a reading at a time. */
static const char *websocket_read(const char *start, const char *end, struct frame *frame)
{
	uint8_t first = (uint8_t)*start;

	*frame = (struct frame){.kind = first == PONG ? FRAME_ACKNOWLEDGEMENT : FRAME_OTHER};
	if (first == ']')
		return start + 1;
	if (end - start < 2)
		return NULL;
	if (first == '[' || first == ',')
		return start[1] == ']' ? start + 2 : read_reading(start, end, frame);
	if (first < TEXT)
		return http_read(start, end, frame);
	ptrdiff_t header = start[1] == LONG_LENGTH ? 4 : 2;

	return end - start < header ? NULL : start + header;
}

const struct protocol websocket_protocol = {http_greet, websocket_subscribe, publish_by_resp,
                                            websocket_read};
