/* Tells a damaged row of data from the other rows that a table's body may have. */
#pragma once

#include "traces/columns/plan.h"

enum row_kind {
	ROW_DATA,
	ROW_FILLER, /* empty, a comment, or the header again */
	ROW_FOOTER, /* a total or a closing remark, provided that no data follows */
};

/* For a row whose time cannot be read. */
enum row_kind row_kind_without_time(const struct plan *plan, const struct table_row *row);
