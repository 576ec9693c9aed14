#include "core/value/pattern.h"
#include "core/value/scope.h"
#include "tests/support/testing.h"

static struct scope *scope_of(const char *pattern)
{
	struct span text = span_of(pattern);

	return scope_new(&text, 1, NULL);
}

static void a_scope_contains_the_patterns_that_are_plainly_within_it(void **state)
{
	static const struct {
		const char *scope, *pattern;
		bool is_contained;
	} cases[] = {
		{"us/*", "us/*", true},
		{"us/*", "us/A*", true},
		{"us/*", "us/*/bid", true},
		{"us/*", "us/[A-C]?", true},
		{"*", "*x?", true},
		{"*/temp", "site/*/temp", true},
		{"a/*/t*", "a/?/temp*", true},
		{"us/?", "us/?", true},
		{"us/*", "u\\s/*", true},
		{"us/A", "us/[A]", false},
		{"us/*", "*", false},
		{"us/*", "us*", false},
		{"us/*", "u?/*", false},
		{"us/?", "us/*", false},
		{"us/[^x]", "us/?", false},
		{"us/\\*", "us/*", false},
		{"*/temp", "site/*", false},
		{"us/*", "us/[", false},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct scope *scope = scope_of(cases[i].scope);

		if (scope_contains(scope, span_of(cases[i].pattern)) != cases[i].is_contained)
			fail_msg("%s in %s", cases[i].pattern, cases[i].scope);
		scope_unref(scope);
	}
}

static char *random_text(GRand *random, const char *const *parts, int count)
{
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 1, 5); left > 0; left--)
		g_string_append(text, parts[g_rand_int_range(random, 0, count)]);
	return g_string_free(text, FALSE);
}

static void no_match_of_a_contained_pattern_is_outside_the_scope(void **state)
{
	static const char *const parts[] = {"a", "b", "*", "?", "[ab]", "[^a]", "\\*"};
	g_autoptr(GRand) random = g_rand_new_with_seed(setting("SEED", 1));
	int matches = 0;

	for (int round = 0; round < 3000; round++) {
		g_autofree char *outer = random_text(random, parts, G_N_ELEMENTS(parts));
		g_autofree char *inner = random_text(random, parts, G_N_ELEMENTS(parts));
		struct scope *scope = scope_of(outer);
		struct pattern *wide = pattern_new(span_of(outer), NULL);
		struct pattern *narrow = pattern_new(span_of(inner), NULL);
		bool is_contained = scope_contains(scope, span_of(inner));

		for (int i = 0; i < 20; i++) {
			g_autofree char *name = random_text(random, parts, 3);
			bool is_allowed = scope_allows(scope, span_of(name));

			assert_int_equal(is_allowed, pattern_matches(wide, span_of(name)));
			if (is_contained && pattern_matches(narrow, span_of(name)) && ++matches &&
			    !is_allowed)
				fail_msg("%s matches %s, and not %s", name, inner, outer);
		}
		pattern_free(narrow);
		pattern_free(wide);
		scope_unref(scope);
	}
	assert_true(matches > 500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_scope_contains_the_patterns_that_are_plainly_within_it),
		cmocka_unit_test(no_match_of_a_contained_pattern_is_outside_the_scope),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
