#include "traces/cell.h"

#include "traces/date_clues.h"
#include "traces/number.h"

enum cell_kind cell_kind(struct span cell)
{
	struct value value;
	struct number_form form;
	struct moment moment;
	struct date_clues clues = {0};

	if (number_examine(&value, &form, cell, DECIMAL_UNKNOWN, NULL))
		return value_is_number(&value) ? CELL_NUMBER : CELL_BLANK;
	if (moment_read(&moment, cell, &(struct moment_style){0}, NULL))
		return moment.has_date ? CELL_DATE : CELL_CLOCK;
	return date_clues_add(&clues, cell) ? CELL_DATE : CELL_TEXT;
}
