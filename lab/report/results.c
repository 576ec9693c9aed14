#include "lab/report/results.h"

#include "formats/csv/table.h"
#include "lab/report/html.h"

#include <math.h>

void row_add_number(json_object *row, const char *key, double number)
{
	if (isfinite(number))
		json_put_number(row, key, "%.6g", number);
	else
		json_object_object_add(row, key, NULL);
}

double row_number(json_object *row, const char *key)
{
	return json_object_get_double(json_object_object_get(row, key));
}

const char *row_text(json_object *row, const char *key)
{
	json_object *cell = json_object_object_get(row, key);

	return cell ? json_object_get_string(cell) : "";
}

char *key_label(const char *key)
{
	GString *label = g_string_new(key);

	g_string_replace(label, "_percent", ", %", 0);
	g_string_replace(label, "_ms", ", ms", 0);
	g_string_replace(label, "_", " ", 0);
	return g_string_free(label, FALSE);
}

void results_write_json(json_object *results, GString *out)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	g_string_append_printf(out, "%s\n", json_object_to_json_string_ext(results, style));
}

void row_write_text(json_object *row, GString *out)
{
	int width = 0;
	json_object_iter cell;

	json_object_object_foreachC(row, cell) width = MAX(width, (int)strlen(cell.key));
	json_object_object_foreachC(row, cell)
		g_string_append_printf(out, "%-*s  %s\n", width, cell.key, row_text(row, cell.key));
}

static void add_new_keys(GPtrArray *keys, json_object *row)
{
	json_object_iter cell;

	json_object_object_foreachC(row, cell)
	{
		if (!g_ptr_array_find_with_equal_func(keys, cell.key, g_str_equal, NULL))
			g_ptr_array_add(keys, cell.key);
	}
}

/* Every key that any row has, in the order in which they first come. */
static GPtrArray *keys_of(json_object *results)
{
	GPtrArray *keys = g_ptr_array_new();

	for (size_t i = 0; i < json_object_array_length(results); i++)
		add_new_keys(keys, json_object_array_get_idx(results, i));
	return keys;
}

/* Line 0 is the header, and a line for each row follows. */
static const char *cell_text(json_object *results, size_t line, const char *key)
{
	return line == 0 ? key : row_text(json_object_array_get_idx(results, line - 1), key);
}

void results_write_text(json_object *results, GString *out)
{
	g_autoptr(GPtrArray) keys = keys_of(results);
	size_t rows = json_object_array_length(results);
	int *widths = g_new0(int, keys->len);

	for (size_t line = 0; line <= rows; line++)
		for (unsigned i = 0; i < keys->len; i++)
			widths[i] = MAX(widths[i],
			                (int)strlen(cell_text(results, line, keys->pdata[i])));
	for (size_t line = 0; line <= rows; line++)
		for (unsigned i = 0; i < keys->len; i++)
			g_string_append_printf(out, "%*s%s", widths[i],
			                       cell_text(results, line, keys->pdata[i]),
			                       i + 1 < keys->len ? "  " : "\n");
	g_free(widths);
}

void results_write_csv(json_object *results, GString *out)
{
	g_autoptr(GPtrArray) keys = keys_of(results);

	for (size_t line = 0; line <= json_object_array_length(results); line++)
		for (unsigned i = 0; i < keys->len; i++) {
			table_append_cell(out, span_of(cell_text(results, line, keys->pdata[i])));
			g_string_append_c(out, i + 1 < keys->len ? ',' : '\n');
		}
}

void results_write_html(json_object *results, GString *out)
{
	g_autoptr(GPtrArray) keys = keys_of(results);

	g_string_append(out, "<table>\n<tr>");
	for (unsigned i = 0; i < keys->len; i++) {
		g_autofree char *label = key_label(keys->pdata[i]);

		html_append(out, "<th>%s", label);
	}
	for (size_t line = 1; line <= json_object_array_length(results); line++) {
		g_string_append(out, "\n<tr>");
		for (unsigned i = 0; i < keys->len; i++)
			html_append(out, "<td>%s", cell_text(results, line, keys->pdata[i]));
	}
	g_string_append(out, "\n</table>\n");
}
