/* Server-Sent Events, with a publisher that speaks either RESP or HTTP. */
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

static void read_event(const char *start, struct frame *frame)
{
	frame->kind = FRAME_MESSAGE;
	frame->channel = start + strlen("data: {\"item\":\"");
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
		read_event(start, frame);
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
