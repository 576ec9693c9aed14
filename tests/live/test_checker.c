/* The benchmark's check of what arrives. */
#include "bench/nodes/checker.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

static size_t wrong_copies(const char *tolerance_text, const char *const *published,
                           const char *const *delivered)
{
	struct checker *checker = checker_new(1, 1, 1);
	struct tolerance tolerance;

	assert_true(tolerance_parse(&tolerance, tolerance_text, strlen(tolerance_text), NULL));
	checker_add_subscriber(checker, 0, 0, &tolerance);
	for (; *published; published++)
		assert_int_equal(checker_note_published(checker, 0, span_of(*published)), 1);
	for (; *delivered; delivered++)
		assert_true(checker_note_delivered(checker, 0, 0, span_of(*delivered)));
	size_t wrong = checker_wrong_copies(checker);

	checker_free(checker);
	return wrong;
}

static void a_server_may_skip_values_but_not_the_last(void **state)
{
	assert_int_equal(wrong_copies("0", WORDS("1", "2", "3"), WORDS("1", "2", "3")), 0);
	assert_int_equal(wrong_copies("0", WORDS("1", "2", "3"), WORDS("1", "3")), 0);
	assert_int_equal(wrong_copies("0", WORDS("1", "2", "3"), WORDS("1", "2")), 1);
}

static void reordered_altered_and_repeated_values_are_wrong(void **state)
{
	assert_int_equal(wrong_copies("0", WORDS("1", "2", "3"), WORDS("2", "1", "3")), 1);
	assert_int_equal(wrong_copies("0", WORDS("1", "2.0", "3"), WORDS("1", "2", "3")), 1);
	assert_int_equal(wrong_copies("0", WORDS("1", "2"), WORDS("1", "2", "2")), 1);
}

static void a_copy_must_end_within_its_tolerance(void **state)
{
	assert_int_equal(wrong_copies("1%", WORDS("100", "100.99"), WORDS("100")), 0);
	assert_int_equal(wrong_copies("1%", WORDS("100", "101"), WORDS("100")), 1);
}

static void only_the_items_asked_for_may_arrive(void **state)
{
	struct checker *checker = checker_new(4, 1, 2);

	checker_add_subscriber(checker, 0, 3, &(struct tolerance){0});
	for (size_t item = 0; item <= 4; item++)
		assert_int_equal(checker_note_delivered(checker, 0, item, span_of("1")),
		                 item == 3 || item == 0);
	checker_free(checker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_server_may_skip_values_but_not_the_last),
		cmocka_unit_test(reordered_altered_and_repeated_values_are_wrong),
		cmocka_unit_test(a_copy_must_end_within_its_tolerance),
		cmocka_unit_test(only_the_items_asked_for_may_arrive),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
