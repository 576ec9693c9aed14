#include "formats/cell.h"

#include "formats/number.h"
#include "formats/time/date_clues.h"

enum cell_kind cell_kind(struct span cell)
{
	struct value value;
	struct number_form form;
	struct timestamp timestamp;
	struct date_clues clues = {0};

	if (number_examine(&value, &form, cell, DECIMAL_UNKNOWN, NULL))
		return value_is_number(&value) ? CELL_NUMBER : CELL_BLANK;
	if (timestamp_read(&timestamp, cell, &(struct timestamp_style){0}, NULL))
		return timestamp.has_date ? CELL_DATE : CELL_CLOCK;
	return date_clues_add(&clues, cell) ? CELL_DATE : CELL_TEXT;
}
