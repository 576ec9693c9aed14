#include "query/tally.h"

void tally_init(struct tally *tally, enum operation operation)
{
	*tally = (struct tally){.operation = operation, .ranking = SORTED_LIST_OF(struct decimal)};
}

void tally_clear(struct tally *tally)
{
	for (struct sorted_place place = sorted_list_start(); tally->wide_in_ranking > 0;
	     sorted_list_step(&tally->ranking, &place)) {
		struct decimal *value = sorted_list_at(&tally->ranking, place);

		tally->wide_in_ranking -= value->wide != NULL;
		decimal_clear(value);
	}
	sorted_list_clear(&tally->ranking);
	decimal_clear(&tally->total);
}

static bool is_less(const void *a, const void *b)
{
	return decimal_compare(a, b) < 0;
}

static void rank(struct tally *tally, const struct decimal *value)
{
	struct decimal copy = {0};

	decimal_set(&copy, value);
	tally->wide_in_ranking += copy.wide != NULL;
	sorted_list_insert(&tally->ranking, sorted_list_seek(&tally->ranking, is_less, value),
	                   &copy);
}

static void unrank(struct tally *tally, const struct decimal *value)
{
	struct sorted_place place = sorted_list_seek(&tally->ranking, is_less, value);
	struct decimal *copy = sorted_list_at(&tally->ranking, place);

	tally->wide_in_ranking -= copy->wide != NULL;
	decimal_clear(copy);
	sorted_list_remove(&tally->ranking, place);
}

static void count(struct tally *tally, const struct decimal *value, int sign)
{
	tally->count += sign;
	if (value->is_nan)
		tally->nans += sign;
	else if (tally_ranks(tally))
		(sign > 0 ? rank : unrank)(tally, value);
	else if (decimal_is_zero(value))
		tally->zeros += sign;
	else
		(sign > 0 ? decimal_add : decimal_subtract)(&tally->total, value);
}

void tally_add(struct tally *tally, const struct decimal *value)
{
	count(tally, value, 1);
}

void tally_remove(struct tally *tally, const struct decimal *value)
{
	count(tally, value, -1);
}

void tally_read(const struct tally *tally, struct decimal *result)
{
	struct sorted_place end = sorted_list_end(&tally->ranking);

	/* A pattern may match nothing only because its items have yet to be published. */
	if (tally->nans || (!tally->count && tally->operation != OPERATION_COUNT)) {
		result->is_nan = true;
		return;
	}
	switch (tally->operation) {
	case OPERATION_AND:
		decimal_set_integer(result, tally->zeros == 0);
		break;
	case OPERATION_OR:
		decimal_set_integer(result, tally->zeros < tally->count);
		break;
	case OPERATION_COUNT:
		decimal_set_integer(result, tally->count);
		break;
	case OPERATION_MIN:
		decimal_set(result, sorted_list_at(&tally->ranking, sorted_list_start()));
		break;
	case OPERATION_MAX:
		decimal_set(result, sorted_list_step_back(&tally->ranking, &end));
		break;
	default:
		decimal_set(result, &tally->total);
		if (tally->operation == OPERATION_AVG)
			decimal_divide(result, &(struct decimal){.word = tally->count});
	}
}
