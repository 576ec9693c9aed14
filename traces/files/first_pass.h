/* What the first pass over a file finds, and what it then tells the user. */
#pragma once

#include "traces/columns/plan.h"
#include "traces/trace.h"

/* Rows or cells of one kind. */
struct tally {
	uint64_t count;
	size_t first_line;
};

struct survey_column {
	unsigned marks;    /* each enum decimal_mark that a cell proves */
	bool has_hundreds; /* a cell like "955", beside which "1,360" is no decimal */
	char *doubts[3];   /* by enum decimal_mark: the first cell like "1.234", and like "1,234" */
	size_t doubt_lines[3];
};

struct survey_item {
	char *unit;
	nanos latest;
};

struct survey {
	struct trace_extent extent;
	bool is_sorted;
	struct timestamp latest;
	bool has_latest;
	struct survey_column *columns; /* one for each of the plan's values */
	size_t column_count;
	GArray *items;        /* of struct survey_item, by index */
	struct tally clashes; /* values on the same day as the one before of their item */
	struct tally missing;
	struct tally remarks;
	struct tally bad;
	char *first_fault;
};

void survey_init(struct survey *survey, const struct plan *plan);
void survey_clear(struct survey *survey);

static inline void tally_add(struct tally *tally, size_t line)
{
	if (tally->count++ == 0)
		tally->first_line = line;
}

/* Fails if the time is not on the same clock as the one before it. */
bool survey_time(struct survey *survey, const struct timestamp *timestamp, GError **error);
void survey_number(struct survey *survey, size_t value, const struct number_form *form,
                   struct span cell, size_t line);
/* Fails if the item had another unit before. */
bool survey_row(struct survey *survey, const struct trace_row *row, struct span unit, size_t line,
                GError **error);

/* Fails if items have so many values a day that a part of the time or of the item was missed. */
bool survey_clashes(const struct survey *survey, const struct sheet *sheet, const struct plan *plan,
                    GError **error);

/* Finds the decimal mark of each of the plan's values, or says which cell is ambiguous. */
bool survey_marks(const struct survey *survey, const struct sheet *sheet, const struct plan *plan,
                  enum decimal_mark *marks, GError **error);

void survey_report(const struct survey *survey, const struct sheet *sheet, const struct plan *plan,
                   const enum decimal_mark *marks, const struct trace_settings *settings);
