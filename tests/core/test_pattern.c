#include "core/value/pattern.h"
#include "tests/support/testing.h"

#include <fnmatch.h>

static bool matches(const char *text, const char *name)
{
	struct pattern *pattern = pattern_new(span_of(text), NULL);

	assert_non_null(pattern);
	bool result = pattern_matches(pattern, span_of(name));

	pattern_free(pattern);
	return result;
}

static char *random_text(GRand *random, const char *const *pieces, int kinds, int count)
{
	GString *text = g_string_new("");

	while (count-- > 0)
		g_string_append(text, pieces[g_rand_int_range(random, 0, kinds)]);
	return g_string_free(text, FALSE);
}

static void patterns_match_as_the_c_library_has_it(void **state)
{
	const char *pieces[] = {"a", "b", "/", "*", "?", "[ab]", "[^a]", "[a-b]", "\\*"};
	GRand *random = g_rand_new_with_seed(1);
	int matched = 0;

	for (int i = 0; i < 5000; i++) {
		g_autofree char *pattern =
			random_text(random, pieces, G_N_ELEMENTS(pieces), 1 + i % 5);
		g_autofree char *name = random_text(random, pieces, 4, 1 + i % 7);

		assert_int_equal(matches(pattern, name), fnmatch(pattern, name, 0) == 0);
		matched += matches(pattern, name);
	}
	assert_true(matched > 100);
	g_rand_free(random);
}

static void longest_pattern_of_stars_does_not_backtrack(void **state)
{
	g_autofree char *name = g_strnfill(NAME_MAX_LENGTH, 'a');
	g_autofree char *pattern = g_strdup(name);

	for (size_t i = 1; i < NAME_MAX_LENGTH; i += 2)
		pattern[i] = '*';
	assert_true(matches(pattern, name));
	assert_true(matches(name, name));
	pattern[NAME_MAX_LENGTH - 1] = 'b';
	assert_false(matches(pattern, name));
}

static void unclosed_class_is_refused(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_null(pattern_new(span_of("room[12"), &error));
	assert_contains(error->message, "has a [ with no ]");
}

static void names_are_utf8_without_controls(void **state)
{
	g_autofree char *too_long = g_strnfill(NAME_MAX_LENGTH + 1, 'a');
	const char *bad[] = {"", "a\tb", "a\x7f", "\xc2\x9b", "\xff", too_long};

	assert_true(name_check(span_of("home/boiler room/température"), NULL));
	assert_false(name_check((struct span){"a\0b", 3}, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(name_check(span_of(bad[i]), NULL));
}

static void quoting_keeps_controls_out_of_messages(void **state)
{
	g_autofree char *endless = g_strnfill(100000, '\n');

	assert_string_equal(quote("é\033[2J\xff").text, "\"é\\x1b[2J\\xff\"");
	assert_true(g_str_has_suffix(quote(endless).text, "\\x0a...\""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_match_as_the_c_library_has_it),
		cmocka_unit_test(longest_pattern_of_stars_does_not_backtrack),
		cmocka_unit_test(unclosed_class_is_refused),
		cmocka_unit_test(names_are_utf8_without_controls),
		cmocka_unit_test(quoting_keeps_controls_out_of_messages),
	};

	return cmocka_run_group_tests_name("names and patterns", tests, NULL, NULL);
}
