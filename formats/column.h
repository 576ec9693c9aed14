/* A column of a sheet, and what its first cells suggest that it holds. */
#pragma once

#include "formats/cell.h"
#include "formats/time/timestamp.h"

/* How a column writes times. The forms from FORM_EPOCH on give a date. */
enum time_form {
	FORM_NONE,
	FORM_COUNT, /* any other number, which may be the time since some start */
	FORM_CLOCK,
	FORM_EPOCH,
	FORM_SERIAL, /* days, as a spreadsheet counts them */
	FORM_DIGITS, /* 20210304 */
	FORM_WRITTEN,
	TIME_FORMS
};

struct column {
	char *header; /* may be empty */
	char *ticker; /* from a second row of headers; may be NULL */
	char *list;   /* in JSON, the path of the innermost list that it is in; else empty */
	size_t place;
	size_t number; /* from 1; in JSON, 0 unless it is in the innermost rows */
	bool is_named;
	bool is_taken;     /* by whoever reads the sheet */
	GPtrArray *sample; /* its first cells as strings, one for each row */

	/* column_study() finds the rest, from the sample. */
	const char *first;   /* the first cell that is not empty, if any */
	enum cell_kind kind; /* of most cells */
	enum time_form form; /* of most cells */
	unsigned marks;      /* the decimal marks that cells prove, as bits */
	bool is_full;        /* hardly a cell is missing */
	bool repeats;        /* most cells are like an earlier one */
	bool is_constant;
	bool is_ordered; /* it has numbers that mostly rise, or mostly fall */
	bool has_clock;  /* other than a bare midnight, which spreadsheets add to any date */
	bool has_zone;
};

void column_study(struct column *column);

/* Its header in quotes, or its number if it has none. */
struct quoted column_label(const struct column *column);
/* The labels of the first few columns. The caller frees it. */
char *column_labels(const GPtrArray *columns);

static inline struct column *column_at(const GPtrArray *columns, size_t i)
{
	return columns->pdata[i];
}

/* 20210314, or 140321 if the user has given its order. */
bool column_has_date_in_digits(const struct column *column, enum date_order dates);

/* Whether the inner column is in the same rows as the outer one, or in a list within them. */
static inline bool column_holds(const struct column *outer, const struct column *inner)
{
	return g_str_has_prefix(inner->list, outer->list);
}

static inline bool column_surrounds(const struct column *outer, const struct column *inner)
{
	return column_holds(outer, inner) && !column_holds(inner, outer);
}
