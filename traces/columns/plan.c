#include "traces/columns/plan.h"

#include "common/text.h"
#include "formats/headers.h"

static GArray *columns_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(size_t));
}

bool plan_ask(const struct sheet *sheet, const char *option, GError **error, const char *cause, ...)
{
	g_autoptr(GArray) all = columns_new();
	va_list values;

	va_start(values, cause);
	g_autofree char *text = g_strdup_vprintf(cause, values);

	va_end(values);
	for (size_t i = 0; i < sheet->width; i++)
		if (!column_surrounds(&sheet->columns[i], sheet->inner))
			columns_add(all, i);
	g_autofree char *labels = sheet_labels(sheet, all);

	return error_set(error, "%s: %s; pass --%s with one or more of %s", sheet->name, text,
	                 option, labels);
}

enum closeness { SAME_TEXT, SAME_NUMBER, SAME_KEY, SAME_TICKER, SAME_LEAF, CLOSENESSES };

static bool is_called(const struct column *column, const char *name, enum closeness closeness)
{
	g_autofree char *key = header_key(span_of(name));
	g_autofree char *own_key = header_key(span_of(column->header));
	const bool fits[] = {
		[SAME_TEXT] = !strcmp(column->header, name),
		[SAME_NUMBER] = text_is_digits(span_of(name)) && column->number &&
	                        strtoul(name, NULL, 10) == column->number,
		[SAME_KEY] = *key && !strcmp(own_key, key) && !g_ascii_isdigit(*key),
		[SAME_TICKER] = !g_strcmp0(column->ticker, name),
		[SAME_LEAF] = column->is_named && *key && header_ends_in(column->header, key),
	};

	return *name && fits[closeness];
}

/* Adds the columns that the name fits best, and returns how many. */
static guint add_called(GArray *columns, const struct sheet *sheet, const char *name)
{
	guint count = 0;

	for (enum closeness each = 0; each < CLOSENESSES && count == 0; each++)
		for (size_t i = 0; i < sheet->width; i++)
			count += is_called(&sheet->columns[i], name, each) &&
			         columns_add(columns, i);
	return count;
}

static bool add_named(GArray *columns, const struct sheet *sheet, const char *option,
                      const char *text, GError **error)
{
	g_auto(GStrv) names = g_strsplit(text ? text : "", ",", -1);

	/* A header may have a comma in it. */
	for (size_t i = 0; text && i < sheet->width; i++)
		if (is_called(&sheet->columns[i], text, SAME_TEXT))
			return add_called(columns, sheet, text);
	for (size_t i = 0; names[i]; i++) {
		guint count = add_called(columns, sheet, g_strstrip(names[i]));

		if (count == 0 || (count > 1 && strcmp(option, "value") != 0))
			return plan_ask(sheet, option, error, "%s column is called %s",
			                count ? "more than one" : "no", quote(names[i]).text);
	}
	return true;
}

static bool is_only(const struct sheet *sheet, const GArray *columns, const char *header)
{
	return columns->len == 1 &&
	       text_one_of(span_of(plan_first(sheet, columns)->header), header);
}

bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error)
{
	*plan = (struct plan){columns_new(), columns_new(), columns_new(),
	                      .names = g_ptr_array_new_with_free_func(g_free)};
	if (sheet->width == 0 || sheet->columns[0].sample->len == 0)
		return error_set(error, "%s: no row holds a time or a number", sheet->name);
	const char *item = settings->item || !sheet->has_normal_header ? settings->item : "item";

	if (!add_named(plan->time, sheet, "time", settings->time, error) ||
	    !add_named(plan->item, sheet, "item", item, error) ||
	    !add_named(plan->values, sheet, "value", settings->value, error))
		return false;
	const bool is_told = plan->time->len > 0;

	if (!(is_told || plan_time(plan, sheet, settings->dates, error)) ||
	    !plan_style(plan, sheet, settings, error) ||
	    !(is_told || plan_check_time(plan, sheet, error)) ||
	    !(item || plan_item(plan, sheet, error)) ||
	    !plan_values(plan, sheet, settings, error) ||
	    !plan_check_item(plan, sheet, settings, error))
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
	g_free(plan->zone_name);
}

bool columns_have(const GArray *columns, size_t place)
{
	for (guint i = 0; i < columns->len; i++)
		if (column_at(columns, i) == place)
			return true;
	return false;
}

bool plan_is_free(const struct plan *plan, size_t place)
{
	return !columns_have(plan->time, place) && !columns_have(plan->item, place) &&
	       !columns_have(plan->values, place);
}

bool plan_has_in_rows(const struct plan *plan, const struct sheet *sheet,
                      const struct column *column)
{
	return plan->time->len == 0 || column_holds(plan_first(sheet, plan->time), column);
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
