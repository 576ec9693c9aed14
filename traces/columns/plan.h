/* Which columns of a sheet give the time, the item and the values. */
#pragma once

#include "formats/sheet.h"
#include "traces/settings.h"

/* Each array holds places of columns, as size_t. */
struct plan {
	GArray *time; /* joined with spaces */
	GArray *item; /* joined with dots; may be empty */
	GArray *values;
	/*
	 * A name for each column of values. With no item columns, it is the item. Otherwise it is a
	 * suffix for the item, and may be empty.
	 */
	GPtrArray *names;
	struct timestamp_style style;
	bool is_normal_form;
	bool is_time_given; /* by the user */
};

/* The plan is to be cleared even if this fails. */
bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error);
void plan_clear(struct plan *plan);

/* The columns that hold something, and have no part in the plan. The caller frees the array. */
GArray *plan_unused(const struct plan *plan, const struct sheet *sheet);

struct span plan_join_several(const GArray *columns, const struct table_row *row, char separator,
                              GString *buffer);

static inline size_t column_at(const GArray *columns, size_t i)
{
	return g_array_index(columns, size_t, i);
}

static inline void columns_add(GArray *columns, size_t place)
{
	g_array_append_val(columns, place);
}

/* The cells of the columns as one text, which may lie in `buffer`. */
static inline struct span plan_join(const GArray *columns, const struct table_row *row,
                                    char separator, GString *buffer)
{
	return columns->len == 1 ? table_cell(row, column_at(columns, 0))
	                         : plan_join_several(columns, row, separator, buffer);
}

/* The steps of plan_make(), in order. Each chooses columns only if the user has named none. */
bool plan_time(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error);
void plan_item(struct plan *plan, const struct sheet *sheet);
bool plan_values(struct plan *plan, const struct sheet *sheet,
                 const struct trace_settings *settings, GError **error);

/* Fails with "FILE: CAUSE; pass --OPTION with one of COLUMNS". */
bool plan_fail_asking_for(const struct sheet *sheet, const char *cause, const char *option,
                          GError **error);
