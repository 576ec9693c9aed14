#include "formats/payload.h"

#include "common/text.h"
#include "formats/csv/table.h"

#include <arpa/inet.h>

struct span payload_without_mark(struct span text)
{
	static const char mark[] = {'\xef', '\xbb', '\xbf'};

	if (text.length < sizeof(mark) || memcmp(text.bytes, mark, sizeof(mark)) != 0)
		return text;
	return (struct span){text.bytes + sizeof(mark), text.length - sizeof(mark)};
}

static bool refuse(struct value *value, struct span text, GError **error)
{
	*value = value_nan;
	return error_set(error, "%s is not a number", quote_span(text).text);
}

/* In 192.168.100.200, the dots would pass for marks of thousands. */
static bool is_ip_address(struct span text)
{
	char address[INET_ADDRSTRLEN] = "";

	return text.length < sizeof(address) &&
	       inet_pton(AF_INET, memcpy(address, text.bytes, text.length), &(struct in_addr){0}) ==
	               1;
}

bool payload_read_number(struct value *value, struct span text, enum decimal_mark mark,
                         GError **error)
{
	if (!number_read(value, text, mark, error)) {
		*value = value_nan;
		return false;
	}
	return (value->kind != VALUE_ABSENT && !is_ip_address(text)) || refuse(value, text, error);
}

static bool is_word(struct span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!g_ascii_isalpha(text.bytes[i]))
			return false;
	return true;
}

static bool has_decimal_comma(struct span text)
{
	const char *comma = memchr(text.bytes, ',', text.length);

	return comma && text_is_digits(span_between(text.bytes + (text.bytes[0] == '-'), comma)) &&
	       text_is_digits(span_between(comma + 1, text.bytes + text.length));
}

bool payload_read_plain(struct value *value, struct span text, GError **error)
{
	text = text_trim(text);
	if (value_parse(value, text.bytes, text.length, NULL))
		return true;
	if (is_word(text) || has_decimal_comma(text))
		return payload_read_number(value, text, DECIMAL_UNKNOWN, error);
	return refuse(value, text, error);
}

static json_object *string_of(struct span text)
{
	return json_object_new_string_len(text.bytes, (int)text.length);
}

static json_object *record_of(const struct table_row *row, const GPtrArray *header)
{
	json_object *record = json_object_new_object();

	for (guint i = 0; i < MIN(header->len, row->count); i++)
		json_object_object_add(record, header->pdata[i], string_of(row->cells[i]));
	return record;
}

static size_t count_filled(const struct table_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += row->cells[i].length > 0;
	return count;
}

static bool is_number(struct span cell)
{
	struct value value;

	return payload_read_number(&value, cell, DECIMAL_UNKNOWN, NULL);
}

static bool is_pair(const struct table_row *row)
{
	return row->count == 2 && !is_number(row->cells[0]) && is_number(row->cells[1]);
}

/* A column may be called "on" or, after one that names the rows, "2024". */
static bool is_data(const struct table_row *row)
{
	if (row->count == 0 || text_one_of(row->cells[0], PAYLOAD_NAMING_KEYS))
		return false;
	for (size_t i = 0; i < row->count; i++)
		if (is_number(row->cells[i]) && !g_ascii_isalpha(row->cells[i].bytes[0]))
			return true;
	return is_pair(row);
}

/* With no header, a name and a number are an item and its value. Other columns go by number. */
static void name_columns(const struct table_row *row, GPtrArray *header)
{
	bool is_header = !is_data(row);

	g_ptr_array_set_size(header, 0);
	for (size_t i = 0; i < row->count; i++) {
		if (is_header)
			g_ptr_array_add(header, text_copy(row->cells[i]));
		else if (is_pair(row))
			g_ptr_array_add(header, g_strdup(i ? "value" : "item"));
		else
			g_ptr_array_add(header, g_strdup_printf("%zu", i + 1));
	}
}

/*
 * A title may stand above the header, which is the fullest row before the data. Returns its line,
 * or 0 if there is none.
 */
static size_t read_header(struct table *table, GPtrArray *header)
{
	struct table_row row;
	size_t most = 0;
	size_t line = 0;

	while (table_next(table, &row, NULL) && (most == 0 || !is_data(&row))) {
		if (count_filled(&row) <= most)
			continue;
		most = count_filled(&row);
		line = is_data(&row) ? 0 : row.line;
		name_columns(&row, header);
	}
	table_rewind(table);
	return line;
}

static json_object *read_table(struct table *table, GError **error)
{
	g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
	json_object *records = json_object_new_array();
	size_t header_line = read_header(table, header);
	struct table_row row;

	while (table_next(table, &row, error)) {
		if (row.line <= header_line)
			continue;
		if (!table_check_width(&row, header->len, error)) {
			table_error_at(table, row.line, error);
			break;
		}
		json_object_array_add(records, record_of(&row, header));
	}
	return records;
}

json_object *payload_parse(struct span body, GError **error)
{
	json_object *document = NULL;

	body = text_trim(payload_without_mark(body));
	if (body.length > 0 && (body.bytes[0] == '{' || body.bytes[0] == '[')) {
		json_read(body, &document, error);
		return document;
	}
	if (body.length > 0 && body.bytes[0] == '<') {
		error_set(error, "the answer is a web page or XML, and not JSON or CSV");
		return NULL;
	}
	if (!memchr(body.bytes, '\n', body.length) && !memchr(body.bytes, '\r', body.length))
		return string_of(body);
	struct table *table = table_from_bytes(body, "the answer");

	document = read_table(table, error);
	table_free(table);
	return document;
}
