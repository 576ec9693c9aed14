/* Whole nodes that have others combine for them, and take the work back. */
#include "combiner/combiner.h"
#include "combiner/planned_split.h"
#include "core/protocol/delegated.h"
#include "tests/combiner/sites.h"
#include "tests/support/testing.h"

#include <math.h>

/* Sources c and d share a town. All the others, and so the planner, are an ocean away. */
enum { R1 = FIRST_REPOSITORY, R2, R3, NOBODY = -1 };
enum { A, B, C, D, ITEMS };

#define STEP (20 * MILLISECOND)
/* The default --stale-after, and the time that news takes to cross the ocean. */
#define MEMORY (2200 * MILLISECOND)

struct query {
	const char *expression;
	const char *tolerance;
	double (*value)(const double *x);
};

static double pair(const double *x)
{
	return x[C] + x[D];
}

static double basket(const double *x)
{
	return x[A] + x[C] - x[D];
}

static double quotient(const double *x)
{
	return x[C] / x[D];
}

static double ratio(const double *x)
{
	return 1000 * x[C] / x[D];
}

static const struct query far_pair = {"=C+D", "1", pair};
static const struct query mixed_basket = {"=A+C-D", "1.5", basket};
static const struct query far_ratio = {"=1000*C/D", "0.1%", ratio};

/* The largest step of each item, in hundredths. */
static const int reaches[ITEMS] = {7, 10, 15, 10};

struct moment {
	double x[ITEMS];
};

struct story {
	struct sites *sites;
	GRand *random;
	GArray *moments; /* one for each step */
	unsigned moves;  /* of any reader's work, from one node to another */
	int delegates[SITES];
};

static bool is_far(int site)
{
	return site == SITE_C || site == SITE_D;
}

/* No node runs yet. */
static struct story *story_begin(enum search_order search, uint32_t seed)
{
	struct story *story = g_new0(struct story, 1);

	story->sites = sites_new();
	story->sites->query_search = search;
	story->random = g_rand_new_with_seed(seed);
	story->moments = g_array_new(false, false, sizeof(struct moment));
	g_array_append_vals(story->moments, &(struct moment){{1000, 1000, 1000, 1000}}, 1);
	for (int i = 0; i < SITES; i++)
		story->delegates[i] = NOBODY;
	return story;
}

static struct story *story_new(enum search_order search)
{
	struct story *story = story_begin(search, setting("FIRST_SEED", 1));

	for (int a = 0; a < SITES; a++)
		for (int b = 0; b < SITES; b++)
			story->sites->delays[a][b] =
				is_far(a) == is_far(b) ? 200 * MICROSECOND : 80 * MILLISECOND;
	sites_start_all(story->sites);
	return story;
}

static void story_free(struct story *story)
{
	sites_free(story->sites);
	g_rand_free(story->random);
	g_array_unref(story->moments);
	g_free(story);
}

typedef struct story story_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(story_type, story_free)

static struct reader *follow(struct story *story, int site, const struct query *query)
{
	g_autofree char *text = g_strconcat(query->expression, "@", query->tolerance, NULL);
	struct reader *reader = sites_read(story->sites, site, text, NULL);

	reader->context = query;
	return reader;
}

static const GPtrArray *parts_at(const struct story *story, int site, struct span expression)
{
	const struct item *item = item_find(story->sites->all[site]->node->combiner, expression);

	return combination_split(combiner_combination(item))->parts;
}

/* Cuts the delegate off a part's name, and returns its site. */
static int take_delegate(const struct story *story, struct span *name)
{
	node_id node = name_take_delegate(name);

	for (int i = 0; i < SITES; i++)
		if (story->sites->all[i]->node->host.id == node)
			return i;
	assert_int_equal(node, 0);
	return NOBODY;
}

/* The site that combines some or all of the expression for this one. */
static int delegate_of(const struct story *story, int site, const struct query *query)
{
	const GPtrArray *parts = parts_at(story, site, span_of(query->expression));
	struct span name = span_of(((struct part *)parts->pdata[parts->len - 1])->name);

	return take_delegate(story, &name);
}

static const double *values_before(const struct story *story, nanos age)
{
	guint last = story->moments->len - 1;

	return g_array_index(story->moments, struct moment, last - MIN(age / STEP, last)).x;
}

static bool was_right_within(const struct story *story, const struct reader *reader, nanos memory)
{
	const struct query *query = reader->context;
	double radius = fixed_to_double(tolerance_radius(&reader->tolerance, &reader->held));
	double held = g_ascii_strtod(reader->held.text, NULL);

	for (nanos age = 0; age <= memory && value_is_number(&reader->held); age += STEP)
		if (fabs(held - query->value(values_before(story, age))) <= radius)
			return true;
	return false;
}

static bool is_running(const struct site *site)
{
	return !site->is_dead && !site->is_frozen;
}

static void watch_readers(struct story *story)
{
	for (guint i = 0; i < story->sites->readers->len; i++) {
		const struct reader *reader = story->sites->readers->pdata[i];
		int site = GPOINTER_TO_INT(reader->site->owner);
		int delegate = delegate_of(story, site, reader->context);

		if (is_running(reader->site) && value_is_number(&reader->held))
			assert_true(was_right_within(story, reader, MEMORY));
		story->moves += delegate != story->delegates[site];
		story->delegates[site] = delegate;
	}
}

/* `drift` is added to D at each step, so that an old value is soon wrong. */
static void play_with_drift(struct story *story, nanos duration, double drift)
{
	for (nanos time = 0; time < duration; time += STEP) {
		struct moment next = *(const struct moment *)values_before(story, 0);

		for (int i = 0; i < ITEMS; i++) {
			const char name[] = {(char)('A' + i), 0};
			double step = g_rand_int_range(story->random, -reaches[i], reaches[i] + 1) /
			              100.0;
			char text[G_ASCII_DTOSTR_BUF_SIZE];

			if (!is_running(story->sites->all[site_of_item(name)]))
				continue;
			next.x[i] += step + (i == D ? drift : 0);
			sites_write(story->sites, site_of_item(name), name,
			            g_ascii_formatd(text, sizeof(text), "%.2f", next.x[i]));
		}
		g_array_append_val(story->moments, next);
		sites_run_for(story->sites, STEP);
		watch_readers(story);
	}
}

static void play(struct story *story, nanos duration)
{
	play_with_drift(story, duration, 0);
}

static void assert_ends_right(struct story *story, const struct reader *reader)
{
	sites_run_for(story->sites, SECOND);
	assert_true(was_right_within(story, reader, 0));
}

static double usage_of(enum search_order search, const struct query *query, int readers)
{
	g_autoptr(story_type) story = story_new(search);

	for (int i = 0; i < readers; i++)
		follow(story, R1 + i, query);
	play(story, 120 * SECOND);
	story->sites->usage = story->moves = 0;
	play(story, 300 * SECOND);
	assert_int_equal(story->moves, 0);
	for (int i = 0; i < readers; i++)
		assert_ends_right(story, story->sites->readers->pdata[i]);
	return nanos_to_seconds(story->sites->usage);
}

static void either_search_lowers_the_usage_and_its_plan_stays(void **state)
{
	const struct query *queries[] = {&far_pair, &mixed_basket, &far_ratio};

	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
		double unplanned = usage_of(SEARCH_NONE, queries[i], 1);

		assert_true(usage_of(SEARCH_TOP_DOWN, queries[i], 1) < 0.6 * unplanned);
		assert_true(usage_of(SEARCH_BOTTOM_UP, queries[i], 1) < 0.6 * unplanned);
	}
}

static double variance_in(struct span text)
{
	double variance = 0;

	for (int i = 0; i < ITEMS; i++)
		if (memchr(text.bytes, 'A' + i, text.length))
			variance += reaches[i] * (reaches[i] + 1) / 3.0;
	return variance;
}

/* The optimiser numbers the sites from 1. */
static double planned_delay(void *sites, member_id a, member_id b)
{
	nanos delay = ((struct sites *)sites)->delays[a - 1][b - 1];

	return a == b ? 0 : nanos_to_seconds(delay) + LEAST_PLANNED_DELAY;
}

/* Of the plan that the nodes follow, by the true delays and variances. */
static double cost_at(const struct story *story, int site, struct span expression)
{
	const GPtrArray *parts = parts_at(story, site, expression);
	double cost = 0;

	for (guint i = 0; i < parts->len; i++) {
		struct span name = span_of(((struct part *)parts->pdata[i])->name);
		int delegate = take_delegate(story, &name);
		int from = delegate == NOBODY ? site_of_item(name.bytes) : delegate;

		cost += cbrt(planned_delay(story->sites, from + 1, site + 1) * variance_in(name)) +
		        (delegate == NOBODY ? 0 : cost_at(story, delegate, name));
	}
	return cost;
}

static double least_cost(const struct story *story, int reader)
{
	g_autoptr(hierarchy_type) flat =
		hierarchy_new(&(struct delays){story->sites, planned_delay}, SITES);
	const struct plan_part parts[] = {{SITE_AB + 1, variance_in(span_of("A"))},
	                                  {SITE_C + 1, variance_in(span_of("C"))},
	                                  {SITE_D + 1, variance_in(span_of("D"))}};
	struct plan_request request = {reader + 1, 1, parts, .part_count = G_N_ELEMENTS(parts)};
	struct query_plan plan;

	for (int i = 0; i < SITES; i++)
		hierarchy_add(flat, i + 1);
	query_plan_init(&plan, flat, &request);
	optimise(&plan, SEARCH_TOP_DOWN);
	return query_plan_cost(&plan, request_all_parts(&request));
}

/* Three towns on a line, up to 100 ms apart, with sites up to 3 ms from their centres. */
static void scatter(struct story *story)
{
	int towns[3], town_of[SITES], access[SITES];

	for (int i = 0; i < 3; i++)
		towns[i] = g_rand_int_range(story->random, 0, 100 * MILLISECOND);
	for (int a = 0; a < SITES; a++) {
		town_of[a] = towns[g_rand_int_range(story->random, 0, 3)];
		access[a] = g_rand_int_range(story->random, 0, 3 * MILLISECOND);
		for (int b = 0; b < a; b++)
			story->sites->delays[a][b] = story->sites->delays[b][a] =
				ABS(town_of[a] - town_of[b]) + access[a] + access[b];
	}
}

static void the_plans_of_whole_nodes_are_within_15_percent_of_the_best(void **state)
{
	double worst = 0;

	for (uint32_t seed = 1; seed <= setting("SEEDS", 30); seed++) {
		g_autoptr(story_type) story = story_begin(SEARCH_TOP_DOWN, seed);
		int reader = (int)(seed % SITES);

		scatter(story);
		sites_start_all(story->sites);
		follow(story, reader, &mixed_basket);
		play(story, 60 * SECOND);
		double cost = cost_at(story, reader, span_of(mixed_basket.expression));
		double excess = pow(cost / least_cost(story, reader), 3) - 1;

		worst = fmax(worst, excess);
	}
	print_message("the worst plan uses %.1f%% more than the best\n", 100 * worst);
	assert_true(worst <= 0.15);
}

static void neighbours_share_one_stream_across_the_ocean(void **state)
{
	assert_true(usage_of(SEARCH_TOP_DOWN, &far_pair, 3) <
	            2 * usage_of(SEARCH_TOP_DOWN, &far_pair, 1));
}

static void nothing_moves_where_it_would_not_pay(void **state)
{
	static const struct query too_tight = {"=C+D", "0.01", pair};
	g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);

	follow(story, SITE_D, &far_pair);
	follow(story, R1, &too_tight);
	play(story, 90 * SECOND);
	assert_int_equal(story->moves, 0);
}

static void parts_that_the_node_has_anyway_are_combined_there(void **state)
{
	g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);
	struct site *site = story->sites->all[R1];

	follow(story, R1, &far_pair);
	play(story, 60 * SECOND);
	assert_true(is_far(delegate_of(story, R1, &far_pair)));
	site_enter(site);
	assert_true(federation_want(site->federation, span_of("C@0.1"), NULL));
	assert_true(federation_want(site->federation, span_of("D@0.1"), NULL));
	story->moves = 0;
	play(story, 300 * SECOND);
	assert_int_equal(delegate_of(story, R1, &far_pair), NOBODY);
	assert_int_equal(story->moves, 1);
}

/* Two streams serve all eight expressions, where delegates would send eight. */
static void parts_that_many_expressions_share_are_combined_at_the_node(void **state)
{
	g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);
	struct query queries[8];
	char texts[G_N_ELEMENTS(queries)][sizeof("=C/D+0.000001")];

	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
		g_snprintf(texts[i], sizeof(texts[i]), "=C/D+0.00000%zu", i + 1);
		queries[i] = (struct query){texts[i], "0.001", quotient};
		follow(story, R1, &queries[i]);
		play(story, 40 * SECOND);
		assert_true(i > 0 || is_far(delegate_of(story, R1, &queries[0])));
	}
	play(story, 400 * SECOND);
	for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
		assert_int_equal(delegate_of(story, R1, &queries[i]), NOBODY);
}

static void a_stricter_reader_is_served_through_the_delegate(void **state)
{
	static const struct query tight = {"=C+D", "0.3", pair};
	g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);

	follow(story, R1, &far_pair);
	play(story, 60 * SECOND);
	assert_int_equal(delegate_of(story, R1, &far_pair), SITE_C);
	const struct reader *strict = follow(story, R1, &tight);

	play(story, SECOND);
	assert_ends_right(story, strict);
	assert_null(strstr(strict->received->str, "NaN"));
}

enum fault { DIES, FREEZES, LEAVES, IS_CUT_OFF, FAULTS };

static void inflict(struct story *story, enum fault fault, int index, int reader)
{
	struct site *site = story->sites->all[index];

	if (fault == DIES)
		sites_kill(story->sites, index);
	else if (fault == FREEZES)
		site_set_frozen(site, true);
	else if (fault == IS_CUT_OFF)
		site_set_cut(site, story->sites->all[reader], true);
	else if (site_enter(site))
		federation_leave(site->federation);
}

/* R2 draws on R1, which draws on c. */
static const struct reader *chain_readers(struct story *story)
{
	follow(story, R1, &far_pair);
	play(story, 60 * SECOND);
	const struct reader *reader = follow(story, R2, &far_pair);

	play(story, 60 * SECOND);
	assert_int_equal(delegate_of(story, R1, &far_pair), SITE_C);
	assert_int_equal(delegate_of(story, R2, &far_pair), R1);
	return reader;
}

static void another_node_takes_over_from_a_delegate_with_no_nan(void **state)
{
	for (enum fault fault = DIES; fault < FAULTS; fault++) {
		g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);
		const struct reader *reader = chain_readers(story);

		inflict(story, fault, R1, R2);
		play_with_drift(story, 3 * SECOND, 0.2);
		assert_ends_right(story, reader);
		play(story, 60 * SECOND);
		assert_true(is_far(delegate_of(story, R2, &far_pair)));
		assert_ends_right(story, reader);
		assert_null(strstr(reader->received->str, "NaN"));
	}
}

static void losing_the_planner_spares_what_does_not_read_it(void **state)
{
	for (enum fault fault = DIES; fault <= FREEZES; fault++) {
		g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);
		const struct reader *reader = chain_readers(story);

		inflict(story, fault, SITE_AB, R2);
		play_with_drift(story, 3 * SECOND, 0.2);
		assert_ends_right(story, reader);
		play(story, 90 * SECOND);
		assert_int_not_equal(delegate_of(story, R2, &far_pair), NOBODY);
		assert_ends_right(story, reader);
		assert_null(strstr(reader->received->str, "NaN"));
	}
}

static void a_lost_source_makes_the_result_nan_until_it_is_back(void **state)
{
	for (int lost = SITE_C; lost <= SITE_D; lost++) {
		g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);
		const struct reader *reader = chain_readers(story);

		site_set_frozen(story->sites->all[lost], true);
		play(story, MEMORY);
		assert_string_equal(reader->held.text, "NaN");
		play(story, 5 * SECOND);
		site_set_frozen(story->sites->all[lost], false);
		play(story, 90 * SECOND);
		assert_int_not_equal(delegate_of(story, R2, &far_pair), NOBODY);
		assert_ends_right(story, reader);
	}
}

static void the_work_ends_with_its_last_reader(void **state)
{
	g_autoptr(story_type) story = story_new(SEARCH_TOP_DOWN);

	chain_readers(story);
	g_ptr_array_set_size(story->sites->readers, 0);
	play(story, 40 * SECOND);
	for (int i = 0; i < SITES; i++) {
		assert_int_equal(story->sites->all[i]->node->combiner->items.count, 0);
		assert_int_equal(story->sites->all[i]->node->stats.dependents, 0);
	}
}

/* Gives the site a plan that no source would, in place of the answer to its first request. */
static void mislead(struct story *story, int site, int delegate)
{
	struct node *node = site_enter(story->sites->all[site]);
	struct delegations *all = &((struct combiner *)node->combiner)->delegations;
	struct plan_input input = {all->last_number, first_parts(2),
	                           story->sites->all[delegate]->node->host.id, 0.001F};

	delegations_take_input(all, node_route(node, span_of("A"), NULL), &input);
}

static void no_plan_makes_a_result_rest_on_itself(void **state)
{
	static const int rings[][2] = {{R1, R2}, {SITE_C, SITE_D}, {R1, SITE_C}};

	for (size_t i = 0; i < G_N_ELEMENTS(rings); i++) {
		g_autoptr(story_type) story = story_new(SEARCH_NONE);
		const int *ring = rings[i];
		const struct reader *reader = follow(story, ring[0], &far_pair);

		follow(story, ring[1], &far_pair);
		for (int end = 0; end < 2; end++)
			story->sites->delays[ring[end]][SITE_AB] = 100 * MILLISECOND;
		for (int step = 0; step < 1000; step++) {
			mislead(story, ring[0], ring[1]);
			mislead(story, ring[1], ring[0]);
			play_with_drift(story, STEP, 0.02);
			assert_true(story->delegates[ring[0]] == NOBODY ||
			            story->delegates[ring[1]] == NOBODY);
		}
		assert_true(story->sites->delegations > 0);
		assert_ends_right(story, reader);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(either_search_lowers_the_usage_and_its_plan_stays),
		cmocka_unit_test(the_plans_of_whole_nodes_are_within_15_percent_of_the_best),
		cmocka_unit_test(neighbours_share_one_stream_across_the_ocean),
		cmocka_unit_test(nothing_moves_where_it_would_not_pay),
		cmocka_unit_test(parts_that_the_node_has_anyway_are_combined_there),
		cmocka_unit_test(parts_that_many_expressions_share_are_combined_at_the_node),
		cmocka_unit_test(a_stricter_reader_is_served_through_the_delegate),
		cmocka_unit_test(another_node_takes_over_from_a_delegate_with_no_nan),
		cmocka_unit_test(losing_the_planner_spares_what_does_not_read_it),
		cmocka_unit_test(a_lost_source_makes_the_result_nan_until_it_is_back),
		cmocka_unit_test(the_work_ends_with_its_last_reader),
		cmocka_unit_test(no_plan_makes_a_result_rest_on_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
