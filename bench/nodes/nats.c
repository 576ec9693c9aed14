/* Core NATS. */
#include "bench/nodes/protocol.h"

static void nats_greet(GString *out)
{
	g_string_append(out, "CONNECT {\"verbose\":false,\"pedantic\":false}\r\n");
}

/*
 * Every message repeats the subscription's id, so it is as short as a real client's: the item's
 * number, or a letter for the probe. The PONG stands for an acknowledgement.
 */
static bool nats_subscribe(GString *out, const char *channel)
{
	const char *digits = strpbrk(channel, "0123456789");

	g_string_append_printf(out, "SUB %s ", channel);
	if (digits)
		digits_append(out, digits_read(&digits, strchr(digits, '\0')), 1);
	else
		g_string_append_c(out, 'p');
	g_string_append(out, "\r\nPING\r\n");
	return true;
}

static void nats_publish(GString *out, struct span item, struct span value)
{
	g_string_append(out, "PUB ");
	g_string_append_len(out, item.bytes, (gssize)item.length);
	g_string_append_c(out, ' ');
	counted_append(out, value);
}

/* "MSG channel id length", then the payload on a line of its own. */
static const char *read_message(const char *start, const char *payload, const char *end,
                                struct frame *frame)
{
	const char *digits = payload;

	while (digits[-1] != ' ')
		digits--;
	*frame = (struct frame){FRAME_MESSAGE, start + 4, {payload, digits_read(&digits, payload)}};
	const char *next = payload + frame->payload.length + 2;

	return next <= end ? next : NULL;
}

/* The server's PINGs go unanswered, since every run ends before the server would disconnect. */
static const char *nats_read(const char *start, const char *end, struct frame *frame)
{
	const char *last = memchr(start, '\n', (size_t)(end - start));

	if (!last)
		return NULL;
	if (*start == 'M')
		return read_message(start, last + 1, end, frame);
	frame->payload = (struct span){start, (size_t)(last - start)};
	frame->kind = *start == '-' ? FRAME_ERROR : FRAME_OTHER;
	if (!strncmp(start, "PONG", 4))
		frame->kind = FRAME_ACKNOWLEDGEMENT;
	return last + 1;
}

const struct protocol nats_protocol = {nats_greet, nats_subscribe, nats_publish, nats_read};
