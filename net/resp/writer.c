#include "net/resp/writer.h"

void resp_write_bulk(struct connection *to, struct span contents)
{
	char *out = connection_reserve(to, contents.length + RESP_MAX_FRAMING);

	connection_commit(to, resp_put_bulk(out, contents));
}

void resp_write_text(struct connection *to, const char *text)
{
	resp_write_bulk(to, span_of(text));
}

static void write_line(struct connection *to, char kind, const char *text)
{
	char *out = connection_reserve(to, strlen(text) + RESP_MAX_FRAMING);

	*out = kind;
	connection_commit(to, stpcpy(stpcpy(out + 1, text), "\r\n"));
}

void resp_write_simple(struct connection *to, const char *text)
{
	write_line(to, '+', text);
}

void resp_write_error(struct connection *to, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	write_line(to, '-', g_strdelimit(text, "\r\n", ' '));
}
