#include "formats/time/date_clues.h"

#include "formats/time/calendar.h"

bool date_clues_add(struct date_clues *clues, struct span text)
{
	struct calendar_time time;
	unsigned ruled_out = 0;
	int64_t readings[DATES_YMD + 1];
	int64_t last = INT64_MIN;

	for (enum date_order order = DATES_DMY; order <= DATES_YMD; order++) {
		const struct timestamp_style style = {.dates = order};

		if (!calendar_read(&time, text, &style))
			ruled_out |= 1U << order;
		readings[order] = time.days;
		if (!time.is_unordered)
			return false;
	}
	/* A date that fits no remaining order is a bad row, so it must not count as evidence. */
	if (__builtin_popcount(clues->ruled_out | ruled_out) == 3)
		return true;
	clues->ruled_out |= ruled_out;
	clues->has_dots = time.has_dots;
	for (size_t i = 0; i < 3; i++) {
		clues->changes[i] += clues->fields[i] != time.fields[i];
		clues->fields[i] = time.fields[i];
	}
	for (enum date_order order = DATES_DMY; order <= DATES_YMD; order++) {
		if (!(ruled_out & 1U << order)) {
			clues->order_matters |= last != INT64_MIN && last != readings[order];
			last = readings[order];
		}
	}
	return true;
}

bool date_clues_are_final(const struct date_clues *clues)
{
	return __builtin_popcount(clues->ruled_out) == 2;
}

/* 01/01 to 01/12 over several years are the firsts of months, not twelve days of each January. */
static bool is_monthly(const struct date_clues *clues, size_t day)
{
	return clues->fields[day] == 1 && clues->changes[day] == 1 && clues->changes[2] > 1 &&
	       clues->changes[!day] > 12;
}

enum date_order date_clues_order(const struct date_clues *clues)
{
	unsigned left = (1U << DATES_DMY | 1U << DATES_MDY | 1U << DATES_YMD) & ~clues->ruled_out;

	/* Days change more often than months and years do. */
	if (left != 1U << DATES_YMD &&
	    clues->changes[2] < MAX(clues->changes[0], clues->changes[1]))
		left &= ~(1U << DATES_YMD);
	/* With dots the day comes first, unless the month would then change more often than it. */
	if ((is_monthly(clues, 0) || (clues->has_dots && clues->changes[0] >= clues->changes[1])) &&
	    left & 1U << DATES_DMY)
		left &= ~(1U << DATES_MDY);
	else if (is_monthly(clues, 1) && left & 1U << DATES_MDY)
		left &= ~(1U << DATES_DMY);
	if (__builtin_popcount(left) > 1 && clues->order_matters)
		return DATES_AMBIGUOUS;
	return (enum date_order)__builtin_ctz(left);
}
