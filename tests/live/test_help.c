/* What --help looks like, and how options are read. */
#include "cli/arguments.h"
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

static void help_has_paragraphs_and_sections(void **state)
{
	g_auto(outcome) help = process_run(WORDS("nearcast", "publish", "--help"), NULL);

	assert_contains(help.output, ".\n\nWith no pairs");
	assert_contains(help.output, "\n\nConnecting to a node:\n  --server");
}

static void experiments_are_listed_apart(void **state)
{
	g_auto(outcome) help = process_run(WORDS("nearcast", "source", "--help"), NULL);
	const char *experiments = strstr(help.output, "\nExperiments");

	assert_non_null(experiments);
	assert_contains(experiments, "--tagging");
	assert_null(strstr(experiments, "--listen"));
}

static void a_switch_from_the_environment_is_off_in_any_letter_case(void **state)
{
	static const struct command_option options[] = {{.name = "force"}, {0}};
	static const struct command_option *const lists[] = {options, NULL};
	static const char *const cases[][2] = {
		{"0", ""}, {"False", ""}, {"OFF", ""}, {"no ", ""}, {"1", "--force"}};
	const struct command command = {.options = lists};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_setenv("NEARCAST_FORCE", cases[i][0], TRUE);
		struct arguments *arguments = arguments_parse(&command, (char *[]){NULL});
		g_auto(GStrv) words = arguments_words(arguments, lists);

		assert_string_equal(*words ? *words : "", cases[i][1]);
		arguments_free(arguments);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_line_of_help_ends_in_a_space),
		cmocka_unit_test(help_has_paragraphs_and_sections),
		cmocka_unit_test(experiments_are_listed_apart),
		cmocka_unit_test(a_switch_from_the_environment_is_off_in_any_letter_case),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
