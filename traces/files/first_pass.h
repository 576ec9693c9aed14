/* What the first pass over a file finds, and what it then tells the user. */
#pragma once

#include "traces/columns/plan.h"
#include "traces/files/gap_marks.h"
#include "traces/trace.h"

/* Rows or cells of one kind. */
struct tally {
	size_t count;
	size_t first_line;
};

struct first_pass_column {
	enum decimal_mark mark; /* that it is read with */
	unsigned marks;         /* the decimal marks that its cells prove, as bits */
	bool has_hundreds;      /* it has a cell like "955", so "1,360" probably means 1360 */
	char *ambiguous[3];     /* by decimal mark: the first cell like "1.234" or "1,234" */
	size_t ambiguous_lines[3];
	struct gap_clues gaps[2]; /* above zero, and below it */
};

struct first_pass_item {
	char *unit; /* NULL until it has had a number */
	nanos latest;
};

struct first_pass {
	const struct plan *plan;
	struct trace_extent extent;
	bool is_sorted;
	bool has_rise; /* an item's time has gone forward */
	bool has_fall;
	bool is_newest_first;
	struct timestamp latest;
	bool has_latest;
	struct first_pass_column *columns; /* one for each of the plan's values */
	GArray *items;                     /* of struct first_pass_item, by index */
	struct tally missing;
	struct tally tuples;
	struct tally non_data;
	struct tally bad;
	char *first_fault;
};

void first_pass_init(struct first_pass *first_pass, const struct plan *plan);
void first_pass_clear(struct first_pass *first_pass);

/* Fails if the time is of another kind or unit than the one before it. */
bool first_pass_check_time(struct first_pass *first_pass, const struct timestamp *timestamp,
                           GError **error);
void first_pass_add_number(struct first_pass *first_pass, size_t value,
                           const struct number_form *form, struct span cell, size_t line);
/* Fails if the item had another unit before. */
bool first_pass_add_row(struct first_pass *first_pass, const struct trace_row *row,
                        struct span unit, GError **error);

/* Settles the decimal marks and the order, and reports them. Fails if a number is in doubt. */
bool first_pass_finish(struct first_pass *first_pass, GError **error);
