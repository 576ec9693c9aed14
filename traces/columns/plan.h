/* Which columns of a sheet give the time, the item and the values. docs/traces.md has the rules. */
#pragma once

#include "formats/sheet.h"
#include "traces/settings.h"

/* Headers that may be of a part of the time, or of something else: "mm" of rain, or a "min". */
#define DOUBTFUL_PARTS "mm|min|m|d|ms|period"

struct plan {
	const struct sheet *sheet;
	struct trace_settings settings; /* its texts last only until the trace is open */
	GPtrArray *time;                /* columns, whose cells are joined with spaces */
	GPtrArray *item;                /* joined with dots; may be empty */
	GPtrArray *values;
	GPtrArray *names; /* for each value: its item, or a suffix that may be empty */
	struct timestamp_style style;
	char *zone_name; /* for times that name no zone; if NULL, zone_column may give one */
	const struct column *zone_column;
	bool doubts_zone;       /* the name is only a hint, which leads to a question */
	bool has_spans;         /* the time of day is like "09:00-10:00" or "09 - 10" */
	bool has_decimal_comma; /* in the time */
	bool is_normal_form;
};

/* Marks the columns that it takes. The plan is to be cleared even if this fails. */
bool plan_make(struct plan *plan, const struct sheet *sheet, const struct trace_settings *settings,
               GError **error);
void plan_clear(struct plan *plan);

/* The steps of plan_make(), in order. */
bool plan_time(struct plan *plan, GError **error);
bool plan_style(struct plan *plan, GError **error);
bool plan_check_time(const struct plan *plan, GError **error);
bool plan_item(struct plan *plan, GError **error);
bool plan_values(struct plan *plan, GError **error);
bool plan_check_item(const struct plan *plan, GError **error);

/* Adds the column at the end, and marks it. Returns true. */
bool plan_take(GPtrArray *columns, struct column *column);
/* Keeps only the first `count` columns. */
void plan_put_back(GPtrArray *columns, guint count);
/* Whether the column is not taken, and is in the rows with the time, not in JSON around them. */
bool plan_has_spare(const struct plan *plan, const struct column *column);
bool plan_has_clock(const struct plan *plan);
/* Fails with "FILE: CAUSE; pass --OPTION with COLUMNS". */
bool plan_ask(const struct plan *plan, const char *option, GError **error, const char *cause, ...)
	G_GNUC_PRINTF(4, 5);

struct span plan_join_several(const GPtrArray *columns, const struct table_row *row, char separator,
                              GString *buffer);

/* The cells of the columns as one text, which may lie in `buffer`. */
static inline struct span plan_join(const GPtrArray *columns, const struct table_row *row,
                                    char separator, GString *buffer)
{
	return columns->len == 1 ? table_cell(row, column_at(columns, 0)->place)
	                         : plan_join_several(columns, row, separator, buffer);
}
