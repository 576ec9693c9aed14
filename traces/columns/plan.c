#include "traces/columns/plan.h"

#include "common/text.h"
#include "formats/headers.h"

static GArray *columns_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(size_t));
}

bool plan_fail_asking_for(const struct sheet *sheet, const char *cause, const char *option,
                          GError **error)
{
	g_autoptr(GArray) all = columns_new();

	for (size_t i = 0; i < sheet->width; i++)
		columns_add(all, i);
	g_autofree char *labels = sheet_labels(sheet, all);

	if (!sheet->header_line && !sheet->is_json)
		return error_set(
			error,
			"%s: %s, as there is no header; pass --%s with a column's number, from "
			"1 to %zu",
			sheet->name, cause, option, sheet->width);
	return error_set(error, "%s: %s; pass --%s with one of %s", sheet->name, cause, option,
	                 labels);
}

enum closeness { SAME_TEXT, SAME_KEY, SAME_TICKER, SAME_LEAF, CLOSENESSES };

static bool is_called(const struct column *column, const char *name, enum closeness closeness)
{
	g_autofree char *key = header_key(span_of(name));
	g_autofree char *own_key = header_key(span_of(column->header));

	switch (closeness) {
	case SAME_TEXT:
		return *name && !strcmp(column->header, name);
	case SAME_KEY:
		return *key && !strcmp(own_key, key) && !g_ascii_isdigit(*key);
	case SAME_TICKER:
		return !g_strcmp0(column->ticker, name);
	default:
		return column->is_named &&
		       (span_equals(text_trim(header_leaf(column->header)), span_of(name)) ||
		        header_is(column->header, key));
	}
}

/* Adds the columns that the name fits best. */
static bool add_called(GArray *columns, const struct sheet *sheet, const char *name)
{
	guint before = columns->len;
	guint64 number;

	for (enum closeness each = 0; each < CLOSENESSES && columns->len == before; each++) {
		for (size_t i = 0; i < sheet->width; i++)
			if (is_called(&sheet->columns[i], name, each))
				columns_add(columns, i);
		if (columns->len == before &&
		    g_ascii_string_to_unsigned(name, 10, 1, sheet->width, &number, NULL))
			columns_add(columns, number - 1);
	}
	return columns->len > before;
}

static bool add_named(GArray *columns, const struct sheet *sheet, const char *option,
                      const char *text, GError **error)
{
	if (!text)
		return true;
	g_auto(GStrv) names = g_strsplit(text, ",", -1);

	for (size_t i = 0; i < sheet->width; i++)
		if (is_called(&sheet->columns[i], text, SAME_TEXT))
			return add_called(columns, sheet, text);
	for (size_t i = 0; names[i]; i++) {
		guint before = columns->len;
		bool is_found = add_called(columns, sheet, g_strstrip(names[i]));
		g_autofree char *cause =
			g_strdup_printf("%s column is called %s", is_found ? "more than one" : "no",
		                        quote(names[i]).text);

		if (!is_found || (columns->len > before + 1 && strcmp(option, "value") != 0))
			return plan_fail_asking_for(sheet, cause, option, error);
	}
	return true;
}

static bool is_only(const struct sheet *sheet, const GArray *columns, const char *header)
{
	return columns->len == 1 &&
	       text_one_of(span_of(sheet->columns[column_at(columns, 0)].header), header);
}

bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error)
{
	*plan = (struct plan){columns_new(), columns_new(), columns_new(),
	                      .names = g_ptr_array_new_with_free_func(g_free)};
	if (sheet->width == 0)
		return error_set(error, "%s: no row holds a time or a number", sheet->name);
	if (sheet->columns[0].sample->len == 0)
		return error_set(error, "%s: no row below the header holds a time or a number",
		                 sheet->name);
	const char *item = settings->item || !sheet->has_normal_header ? settings->item : "item";

	plan->is_time_given = settings->time;
	if (!add_named(plan->time, sheet, "time", settings->time, error) ||
	    !add_named(plan->item, sheet, "item", item, error) ||
	    !add_named(plan->values, sheet, "value", settings->value, error) ||
	    !plan_time(plan, sheet, settings, error))
		return false;
	if (!item)
		plan_item(plan, sheet);
	if (!plan_values(plan, sheet, settings, error))
		return false;
	plan->is_normal_form = is_only(sheet, plan->time, "time") &&
	                       is_only(sheet, plan->item, "item") &&
	                       is_only(sheet, plan->values, "value");
	return true;
}

void plan_clear(struct plan *plan)
{
	g_array_unref(plan->time);
	g_array_unref(plan->item);
	g_array_unref(plan->values);
	g_ptr_array_unref(plan->names);
}

GArray *plan_unused(const struct plan *plan, const struct sheet *sheet)
{
	const GArray *const parts[] = {plan->time, plan->item, plan->values};
	bool *is_used = g_new0(bool, sheet->width);
	GArray *unused = columns_new();

	for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
		for (guint i = 0; i < parts[part]->len; i++)
			is_used[column_at(parts[part], i)] = true;
	for (size_t i = 0; i < sheet->width; i++)
		if (!is_used[i] && sheet->columns[i].kind != CELL_BLANK)
			columns_add(unused, i);
	g_free(is_used);
	return unused;
}

struct span plan_join_several(const GArray *columns, const struct table_row *row, char separator,
                              GString *buffer)
{
	g_string_truncate(buffer, 0);
	for (guint i = 0; i < columns->len; i++) {
		struct span cell = table_cell(row, column_at(columns, i));

		if (buffer->len > 0 && cell.length > 0)
			g_string_append_c(buffer, separator);
		g_string_append_len(buffer, cell.bytes, (gssize)cell.length);
	}
	return (struct span){buffer->str, buffer->len};
}
