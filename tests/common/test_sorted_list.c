/* The sorted list, against a count of each number. */
#include "common/sorted_list.h"
#include "tests/support/testing.h"

/* So large that a few thousand fill many blocks. */
struct element {
	int number;
	char padding[124];
};

static bool is_less(const void *element, const void *number)
{
	return ((const struct element *)element)->number < *(const int *)number;
}

enum { RANGE = 2000 };

static void assert_holds(const struct sorted_list *list, const int counts[RANGE])
{
	struct sorted_place place = sorted_list_start();

	for (int number = 0; number < RANGE; number++) {
		for (int i = 0; i < counts[number]; i++, sorted_list_step(list, &place))
			assert_int_equal(*(int *)sorted_list_at(list, place), number);
	}
	assert_null(sorted_list_at(list, place));
	for (int number = RANGE - 1; number >= 0; number--)
		for (int i = 0; i < counts[number]; i++)
			assert_int_equal(*(int *)sorted_list_step_back(list, &place), number);
	assert_null(sorted_list_step_back(list, &place));
}

static void it_stays_in_order_as_it_grows_and_shrinks(void **state)
{
	enum { ROUNDS = 40000 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct sorted_list list = SORTED_LIST_OF(struct element);
	int counts[RANGE] = {0};

	for (int round = 0; round < ROUNDS; round++) {
		int number = g_rand_int_range(random, 0, RANGE);
		struct sorted_place place = sorted_list_seek(&list, is_less, &number);

		if (g_rand_int_range(random, 0, ROUNDS / 2) > round) {
			sorted_list_insert(&list, place, &(struct element){.number = number});
			counts[number]++;
		} else if (counts[number] > 0) {
			sorted_list_remove(&list, place);
			counts[number]--;
		}
		if (round % 1000 == 0)
			assert_holds(&list, counts);
	}
	assert_holds(&list, counts);
	assert_in_range(list.block_count, 0, 3);
	sorted_list_clear(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_stays_in_order_as_it_grows_and_shrinks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
