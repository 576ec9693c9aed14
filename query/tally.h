/* Running totals of a set of values, so that a change of one does not visit the others. */
#pragma once

#include "common/sorted_list.h"
#include "query/decimal.h"
#include "query/expression.h"

struct tally {
	enum operation operation;
	long count;
	long nans;
	long zeros;
	struct decimal total;       /* never rounded, so it cannot drift */
	struct sorted_list ranking; /* the numbers themselves, for min and max */
	long wide_in_ranking;
};

void tally_init(struct tally *tally, enum operation operation);
void tally_clear(struct tally *tally);

static inline bool tally_ranks(const struct tally *tally)
{
	return tally->operation == OPERATION_MIN || tally->operation == OPERATION_MAX;
}

void tally_add(struct tally *tally, const struct decimal *value);
/* An equal value must have been added. */
void tally_remove(struct tally *tally, const struct decimal *value);

void tally_read(const struct tally *tally, struct decimal *result);
