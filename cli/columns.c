#include "cli/columns.h"

#include <stdbool.h>

GPtrArray *columns_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *columns_add(GPtrArray *columns, const char *heading)
{
	GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(cells, g_strdup(heading));
	g_ptr_array_add(columns, cells);
	return cells;
}

static int cell_width(const GPtrArray *cells, guint line)
{
	return (int)g_utf8_strlen(cells->pdata[line], -1);
}

void columns_write(const GPtrArray *columns, guint texts, GString *out)
{
	guint lines = ((GPtrArray *)columns->pdata[0])->len;
	int *widths = g_new0(int, columns->len);

	for (guint i = 0; i < columns->len; i++)
		for (guint line = 0; line < lines; line++)
			widths[i] = MAX(widths[i], cell_width(columns->pdata[i], line));
	for (guint line = 0; line < lines; line++) {
		for (guint i = 0; i < columns->len; i++) {
			const GPtrArray *cells = columns->pdata[i];
			int padding = widths[i] - cell_width(cells, line);
			bool is_last = i + 1 == columns->len;

			g_string_append_printf(out, "%*s%s%*s%s", i < texts ? 0 : padding, "",
			                       (char *)cells->pdata[line],
			                       i < texts && !is_last ? padding : 0, "",
			                       is_last ? "\n" : "  ");
		}
	}
	g_free(widths);
}
