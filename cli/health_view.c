#include "cli/health_view.h"

#include "cli/columns.h"
#include "lab/report/results.h"

enum { MOST_EVENTS_SHOWN = 10, CELLS = 3 };

/* A node's text must not be able to command the terminal. The caller frees it. */
static char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *shown = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at))
		g_string_append_unichar(
			shown, g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
	return g_string_free(shown, FALSE);
}

static GPtrArray *table_new(const char *const headings[CELLS])
{
	GPtrArray *columns = columns_new();

	for (size_t i = 0; i < CELLS; i++)
		columns_add(columns, headings[i]);
	return columns;
}

static void table_add_row(GPtrArray *columns, const char *const cells[CELLS])
{
	for (size_t i = 0; i < CELLS; i++)
		g_ptr_array_add(columns->pdata[i], printable(cells[i]));
}

static void table_write(const GPtrArray *columns, GString *out)
{
	if (((GPtrArray *)columns->pdata[0])->len > 1)
		columns_write(columns, CELLS, g_string_append_c(out, '\n'));
}

/* In the reader's own time zone. The caller frees it. */
static char *format_time(double since_1970)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local((gint64)CLAMP(since_1970, 0, G_MAXUINT32));

	return g_date_time_format(time, "%F %T");
}

static void add_reasons(GPtrArray *table, json_object *node)
{
	json_object *health = json_object_object_get(node, "health");

	for (size_t i = 0; i < json_count(health, "reasons"); i++)
		table_add_row(table, (const char *[]){
					     row_text(node, "name"), row_text(health, "state"),
					     row_text(json_element(health, "reasons", i), "text")});
}

static void add_departed(GPtrArray *table, json_object *node)
{
	g_autofree char *time = format_time(row_number(node, "since"));
	g_autofree char *since = g_strconcat("since ", time, NULL);

	table_add_row(table,
	              (const char *[]){row_text(node, "name"), row_text(node, "state"), since});
}

static void write_troubles(json_object *status, GString *out)
{
	g_autoptr(GPtrArray) table = table_new((const char *[]){"NODE", "STATE", "DETAILS"});

	for (size_t i = 0; i < json_count(status, "nodes"); i++)
		add_reasons(table, json_element(status, "nodes", i));
	for (size_t i = 0; i < json_count(status, "departed"); i++)
		add_departed(table, json_element(status, "departed", i));
	table_write(table, out);
}

static void write_events(json_object *status, GString *out)
{
	g_autoptr(GPtrArray) table = table_new((const char *[]){"TIME", "SEEN BY", "EVENT"});
	size_t count = json_count(status, "events");

	for (size_t i = count - MIN(count, MOST_EVENTS_SHOWN); i < count; i++) {
		json_object *event = json_element(status, "events", i);
		g_autofree char *time = format_time(row_number(event, "time"));
		const char *seen_by = row_text(event, "seen_by");

		table_add_row(table,
		              (const char *[]){time, *seen_by ? seen_by : row_text(status, "name"),
		                               row_text(event, "text")});
	}
	table_write(table, out);
}

void health_view_write(json_object *status, GString *out)
{
	write_troubles(status, out);
	write_events(status, out);
}
