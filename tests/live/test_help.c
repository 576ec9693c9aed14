/* What --help looks like. */
#include "cli/help.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

static void no_line_of_help_ends_in_a_space(void **state)
{
	for (const struct command *const *command = commands; *command; command++) {
		g_auto(outcome) help =
			process_run(WORDS("nearcast", (*command)->name, "--help"), NULL);

		assert_contains(help.output, "\nExample:\n");
		assert_null(strstr(help.output, " \n"));
	}
}

static void experiments_are_listed_apart(void **state)
{
	g_auto(outcome) help = process_run(WORDS("nearcast", "source", "--help"), NULL);
	const char *experiments = strstr(help.output, "\nExperiments");

	assert_non_null(experiments);
	assert_contains(experiments, "--tagging");
	assert_null(strstr(experiments, "--listen"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_line_of_help_ends_in_a_space),
		cmocka_unit_test(experiments_are_listed_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
