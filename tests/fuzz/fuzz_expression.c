/* Whatever parses has a spelling that parses to itself, and evaluates as the original does.
 * Split among sources, it has a bound. */
#include "combiner/bound.h"
#include "combiner/shares.h"
#include "tests/combiner/sources.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void split_and_combine(const char *canonical)
{
	g_autoptr(sources_type) sources = sources_new(canonical, NULL);

	if (!sources->split)
		return;
	sources_publish(sources, "A", "9e307");
	sources_publish(sources, "C", "0.7");
	for (unsigned i = 0; i < sources->split->parts->len; i++) {
		if (sources->watches->pdata[i])
			sources_send(sources, i);
		sources_part(sources, i)->radii[RADIUS_VOUCHED] = FIXED_ONE * (i % 2);
	}
	formula_compute(sources->split->root, 0);
	g_assert_true(formula_bound(sources->split->root, RADIUS_VOUCHED) >= 0);
	shares_adjust(&(struct shares){0}, sources->split, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) text =
		g_string_append_len(g_string_new("="), (const char *)data, (gssize)size);
	g_autoptr(GError) error = NULL;
	struct span typed = {text->str, text->len};
	g_autofree char *canonical = expression_canonical(typed, &error);

	g_assert_true(!canonical != !error);
	if (!canonical)
		return 0;
	g_autofree char *again = expression_canonical(span_of(canonical), NULL);
	g_autoptr(host_type) host = host_new();
	struct watch *original = host_try(host, NULL, typed, NULL);

	g_assert_cmpstr(again, ==, canonical);
	split_and_combine(canonical);
	if (!original)
		return 0;
	struct watch *respelled = host_watch(host, canonical);

	host_publish(host, "A 1.5 B -2 C 0 A 9e307 B 1e-307");
	host_wait(host, 60 * SECOND);
	host_publish(host, "C nan A 3 B 18446744073709551615 C 0.7");
	g_assert_cmpstr(original->results->str, ==, respelled->results->str);
	queries_remove(host->queries, original->query);
	queries_remove(host->queries, respelled->query);
	g_assert_cmpint(host->followed, ==, 0);
	return 0;
}
