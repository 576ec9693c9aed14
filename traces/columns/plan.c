#include "traces/columns/plan.h"

#include "common/text.h"
#include "formats/headers.h"

bool plan_take(GPtrArray *columns, struct column *column)
{
	g_ptr_array_add(columns, column);
	return column->is_taken = true;
}

void plan_put_back(GPtrArray *columns, guint count)
{
	while (columns->len > count)
		((struct column *)g_ptr_array_steal_index(columns, columns->len - 1))->is_taken =
			false;
}

bool plan_has_spare(const struct plan *plan, const struct column *column)
{
	return !column->is_taken && column->kind != CELL_BLANK &&
	       (plan->time->len == 0 || column_holds(column_at(plan->time, 0), column));
}

bool plan_ask(const struct plan *plan, const char *option, GError **error, const char *cause, ...)
{
	g_autoptr(GPtrArray) choices = g_ptr_array_new();
	va_list values;

	va_start(values, cause);
	g_autofree char *text = g_strdup_vprintf(cause, values);

	va_end(values);
	for (struct column *column = plan->sheet->columns; column->header; column++)
		if (!column_surrounds(column, plan->sheet->inner))
			g_ptr_array_add(choices, column);
	g_autofree char *labels = column_labels(choices);

	return error_set(error, "%s: %s; pass --%s with one or more of %s", plan->sheet->name, text,
	                 option, labels);
}

/* How closely the name fits the column; 0 if it does not. */
static unsigned closeness(const struct column *column, const char *name)
{
	g_autofree char *key = header_key(span_of(name));
	g_autofree char *own_key = header_key(span_of(column->header));

	if (*name && !strcmp(column->header, name))
		return 4;
	if (text_is_digits(span_of(name))
	            ? column->number && strtoul(name, NULL, 10) == column->number
	            : *key && !strcmp(own_key, key))
		return 3;
	if (!g_strcmp0(column->ticker, name))
		return 2;
	return column->is_named && *key && header_ends_in(column->header, key);
}

/* Takes the columns that the name fits best, and returns how many. */
static guint take_called(GPtrArray *columns, const struct sheet *sheet, const char *name,
                         unsigned least)
{
	guint count = 0;

	for (struct column *column = sheet->columns; column->header; column++)
		least = MAX(least, closeness(column, name));
	for (struct column *column = sheet->columns; column->header; column++)
		count += closeness(column, name) == least && plan_take(columns, column);
	return count;
}

static bool take_named(struct plan *plan, GPtrArray *columns, const char *option, const char *text,
                       GError **error)
{
	/* A header may have a comma in it. */
	if (!text || take_called(columns, plan->sheet, text, 4))
		return true;
	g_auto(GStrv) names = g_strsplit(text, ",", -1);

	for (char **name = names; *name; name++) {
		guint count = take_called(columns, plan->sheet, g_strstrip(*name), 1);

		if (count == 0 || (count > 1 && columns != plan->values))
			return plan_ask(plan, option, error, "%s column is called %s",
			                count ? "more than one" : "no", quote(*name).text);
	}
	return true;
}

static bool is_only(const GPtrArray *columns, const char *header)
{
	return columns->len == 1 && text_one_of(span_of(column_at(columns, 0)->header), header);
}

bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error)
{
	/* The normal form names its own columns, whatever their cells look like. */
	const char *time = settings->time || !sheet->has_normal_header ? settings->time : "time";
	const char *item = settings->item || !sheet->has_normal_header ? settings->item : "item";

	*plan = (struct plan){sheet,
	                      *settings,
	                      g_ptr_array_new(),
	                      g_ptr_array_new(),
	                      g_ptr_array_new(),
	                      .names = g_ptr_array_new_with_free_func(g_free)};
	if (sheet->width == 0 || sheet->columns->sample->len == 0)
		return error_set(error, "%s: no row holds a time or a number", sheet->name);
	if (!take_named(plan, plan->time, "time", time, error) ||
	    !take_named(plan, plan->item, "item", item, error) ||
	    !take_named(plan, plan->values, "value", settings->value, error) ||
	    !(plan->time->len || plan_time(plan, error)) || !plan_style(plan, error) ||
	    !(time || plan_check_time(plan, error)) || !(item || plan_item(plan, error)) ||
	    !plan_values(plan, error) || !plan_check_item(plan, error))
		return false;
	plan->is_normal_form = is_only(plan->time, "time") && is_only(plan->item, "item") &&
	                       is_only(plan->values, "value");
	return true;
}

void plan_clear(struct plan *plan)
{
	g_ptr_array_unref(plan->time);
	g_ptr_array_unref(plan->item);
	g_ptr_array_unref(plan->values);
	g_ptr_array_unref(plan->names);
	g_free(plan->zone_name);
}

struct span plan_join_several(const GPtrArray *columns, const struct table_row *row, char separator,
                              GString *buffer)
{
	g_string_truncate(buffer, 0);
	for (guint i = 0; i < columns->len; i++) {
		struct span cell = table_cell(row, column_at(columns, i)->place);

		if (buffer->len > 0 && cell.length > 0)
			g_string_append_c(buffer, separator);
		g_string_append_len(buffer, cell.bytes, (gssize)cell.length);
	}
	return (struct span){buffer->str, buffer->len};
}
