/* The index of patterns, against trying every pattern. */
#include "query/pattern_index.h"
#include "tests/support/testing.h"

struct filed {
	struct indexed_pattern entry;
	struct pattern *pattern;
};

static void file(struct pattern_index *index, struct filed *filed, const char *text)
{
	filed->pattern = pattern_new(span_of(text), NULL);
	pattern_index_add(index, &filed->entry, filed->pattern);
}

static void unfile(struct filed *filed)
{
	if (filed->pattern)
		pattern_index_remove(&filed->entry);
	g_clear_pointer(&filed->pattern, pattern_free);
}

static char *random_text(GRand *random, int kinds, int most)
{
	static const char *const pieces[] = {"a", "b", "/", "*", "ab", "?", "[ab]", "[^a]", "\\*"};
	GString *text = g_string_new("");

	for (int count = g_rand_int_range(random, 1, most + 1); count > 0; count--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, kinds)]);
	return g_string_free(text, FALSE);
}

static void each_pattern_that_matches_is_found_once(void **state)
{
	enum { PATTERNS = 60 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct pattern_index *index = pattern_index_new();
	struct filed all[PATTERNS] = {0};
	size_t found = 0;

	for (int round = 0; round < 5000; round++) {
		g_autofree char *text = random_text(random, 9, 5);
		g_autofree char *name = random_text(random, 5, 6);

		unfile(&all[round % PATTERNS]);
		file(index, &all[round % PATTERNS], text);
		bool may_match = pattern_index_may_match(index, span_of(name));
		struct pattern_matches matches = pattern_index_match(index, span_of(name));

		for (struct filed *filed = all; filed < all + PATTERNS && filed->pattern; filed++) {
			int times = 0;

			for (size_t i = 0; i < matches.count; i++)
				times += matches.entries[i] == &filed->entry;
			assert_int_equal(times, pattern_matches(filed->pattern, span_of(name)));
		}
		assert_true(may_match || matches.count == 0);
		found += matches.count;
	}
	assert_true(found > 5000);
	for (int i = 0; i < PATTERNS; i++)
		unfile(&all[i]);
	pattern_index_free(index);
}

static void a_name_is_tried_on_few_of_ten_thousand_patterns(void **state)
{
	enum { PATTERNS = 10000 };
	static const char *const shapes[][2] = {
		{"site/", "/*"},  {"*/", "/temperature"}, {"site/*/", "/temperature"},
		{"*/", "/*"},     {"site/", "/*/*"},      {"site/", "/*temperature"},
		{"s?te/", "/t*"},
	};

	for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
		struct pattern_index *index = pattern_index_new();
		g_autofree struct filed *all = g_new(struct filed, PATTERNS);

		for (int i = 0; i < PATTERNS; i++) {
			g_autofree char *text =
				g_strdup_printf("%s%d%s", shapes[shape][0], i, shapes[shape][1]);

			file(index, &all[i], text);
		}
		struct pattern_matches matches =
			pattern_index_match(index, span_of("site/77/t/77/temperature"));

		assert_int_equal(matches.count, 1);
		assert_in_range(matches.work, 1, 10);
		for (int i = 0; i < PATTERNS; i++)
			unfile(&all[i]);
		pattern_index_free(index);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_pattern_that_matches_is_found_once),
		cmocka_unit_test(a_name_is_tried_on_few_of_ten_thousand_patterns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
