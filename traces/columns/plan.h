/* Which columns of a sheet give the time, the item and the values. */
#pragma once

#include "formats/sheet.h"
#include "traces/settings.h"

/* Headers that may be of a part of the time, or of something else: "mm" of rain, or a "min". */
#define DOUBTFUL_PARTS "mm|min|m|d|ms|period"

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
	/* For times that name no zone: one for all of them, or else a column. Both may be NULL. */
	char *zone_name;
	const struct column *zone_column;
	bool doubts_zone; /* the name comes from a title */
	bool is_normal_form;
};

/* The plan is to be cleared even if this fails. */
bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error);
void plan_clear(struct plan *plan);

bool plan_is_free(const struct plan *plan, size_t place);
/* The rows are the records that hold the time. JSON may have other fields around them. */
bool plan_has_in_rows(const struct plan *plan, const struct sheet *sheet,
                      const struct column *column);
bool plan_has_clock(const struct plan *plan, const struct sheet *sheet);

struct span plan_join_several(const GArray *columns, const struct table_row *row, char separator,
                              GString *buffer);

#define column_at(columns, i) g_array_index(columns, size_t, i)

static inline const struct column *plan_first(const struct sheet *sheet, const GArray *columns)
{
	return &sheet->columns[column_at(columns, 0)];
}

/* Returns true. */
static inline bool columns_add(GArray *columns, size_t place)
{
	return g_array_append_val(columns, place);
}

bool columns_have(const GArray *columns, size_t place);

/* The cells of the columns as one text, which may lie in `buffer`. */
static inline struct span plan_join(const GArray *columns, const struct table_row *row,
                                    char separator, GString *buffer)
{
	return columns->len == 1 ? table_cell(row, column_at(columns, 0))
	                         : plan_join_several(columns, row, separator, buffer);
}

/* The steps of plan_make(), in order. Those that choose or check columns yield to the user. */
bool plan_time(struct plan *plan, const struct sheet *sheet, enum date_order dates, GError **error);
bool plan_style(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
                GError **error);
bool plan_check_time(const struct plan *plan, const struct sheet *sheet, GError **error);
bool plan_item(struct plan *plan, const struct sheet *sheet, GError **error);
bool plan_values(struct plan *plan, const struct sheet *sheet,
                 const struct trace_settings *settings, GError **error);
bool plan_check_item(const struct plan *plan, const struct sheet *sheet,
                     const struct trace_settings *settings, GError **error);

/* Fails with "FILE: CAUSE; pass --OPTION with COLUMNS". */
bool plan_ask(const struct sheet *sheet, const char *option, GError **error, const char *cause, ...)
	G_GNUC_PRINTF(4, 5);
