#include "traces/writer.h"

#include "formats/csv/table.h"

enum { BATCH = 1 << 16 };

struct trace_writer {
	FILE *out;
	GString *rows;
};

struct trace_writer *trace_writer_new(FILE *out)
{
	struct trace_writer *writer = g_new(struct trace_writer, 1);

	*writer = (struct trace_writer){out, g_string_new("time,item,value\n")};
	return writer;
}

/* Writes backward from `end`, with 3, 6 or 9 places, and returns the start. */
static char *write_seconds(char *end, nanos time)
{
	uint64_t digits = time < 0 ? -(uint64_t)time : (uint64_t)time;
	int places = 9;

	for (; places > 3 && digits % 1000 == 0; places -= 3)
		digits /= 1000;
	for (; places >= 0 || digits > 0; digits /= 10) {
		if (places-- == 0)
			*--end = '.';
		*--end = (char)('0' + digits % 10);
	}
	if (time < 0)
		*--end = '-';
	return end;
}

void trace_writer_add(struct trace_writer *writer, nanos time, struct span item,
                      const struct value *value)
{
	char seconds[sizeof("-9223372036.854775807")];
	char *comma = seconds + sizeof(seconds) - 1;
	char *start = write_seconds(comma, time);

	*comma = ',';
	g_string_append_len(writer->rows, start, comma + 1 - start);
	table_append_cell(writer->rows, item);
	g_string_append_c(writer->rows, ',');
	if (value->kind == VALUE_TUPLE)
		table_append_cell(writer->rows, value_text(value));
	else
		g_string_append_len(writer->rows, value->text, value->length);
	g_string_append_c(writer->rows, '\n');
	if (writer->rows->len >= BATCH)
		trace_writer_flush(writer);
}

void trace_writer_flush(struct trace_writer *writer)
{
	fwrite(writer->rows->str, 1, writer->rows->len, writer->out);
	fflush(writer->out);
	g_string_truncate(writer->rows, 0);
}

void trace_writer_free(struct trace_writer *writer)
{
	trace_writer_flush(writer);
	g_string_free(writer->rows, TRUE);
	g_free(writer);
}
