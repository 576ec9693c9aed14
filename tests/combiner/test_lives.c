/* Seeded lives of several sources, whose readers are checked against what was published. */
#include "core/state/node_state.h"
#include "tests/combiner/sites.h"
#include "tests/query/naive.h"
#include "tests/support/testing.h"

#include <math.h>

enum { A, B, C, D, ITEMS };
enum { READERS_AT_A_SITE = 3, RANDOM_EXPRESSIONS = 4, FAULTS = 5 };

#define STEP (20 * MILLISECOND)
/* The default --stale-after, and the time that news of a fault takes to travel. */
#define MEMORY (2500 * MILLISECOND)
#define ABSENT INFINITY

static const char *const names[ITEMS] = {"A", "B", "C", "D"};

/* An expression, and the same in C. It only rises, or only falls, with each of its items. */
struct known {
	const char *channel;
	double (*value)(const double *x);
};

static double item(double x)
{
	return x == ABSENT ? NAN : x;
}

static double count(const double *x)
{
	double matches = 0;

	for (int i = 0; i < ITEMS; i++)
		matches += x[i] == ABSENT ? 0 : 1 + 0 * x[i];
	return matches;
}

static double total(const double *x)
{
	double sum = 0;

	for (int i = 0; i < ITEMS; i++)
		sum += x[i] == ABSENT ? 0 : x[i];
	return count(x) > 0 ? sum : NAN;
}

static double mean(const double *x)
{
	return total(x) / count(x);
}

static double least(const double *x)
{
	return fmin(fmin(x[A], x[B]), fmin(x[C], x[D])) + 0 * total(x);
}

static double book(const double *x)
{
	return (100 * item(x[A]) + 50 * item(x[B])) / item(x[C]);
}

static double basket(const double *x)
{
	return item(x[A]) + 2 * item(x[C]) - item(x[D]);
}

static double far_pair(const double *x)
{
	return item(x[C]) + item(x[D]);
}

static double marked_book(const double *x)
{
	return book(x) + item(x[A]);
}

static double alert(const double *x)
{
	double margin = item(x[A]) + item(x[B]) - item(x[C]) - 0.005;

	return isnan(margin) ? NAN : (double)(margin > 0);
}

static double best_sensor(const double *x)
{
	return isfinite(x[A]) ? x[A] : isfinite(x[C]) ? x[C] : item(x[D]);
}

static double best_quality(const double *x)
{
	return isfinite(x[A]) ? 0.9 : isfinite(x[C]) ? 0.8 : 0.7 + 0 * item(x[D]);
}

#define BOOK "=(100*A+50*B)/C"
#define FUSION "=fuse(sensor(A,0.9),sensor(C,0.8),sensor(D,0.7),keep 1)"

static const char *const definitions[] = {"total", "=sum(\"*\")", "book", BOOK,
                                          "best",  FUSION,        NULL};

static const struct known knowns[] = {
	{"=sum(\"*\")@2", total},         {"=sum(\"*\")", total},     {"=count(\"*\")", count},
	{"=avg(\"*\")@0.1%", mean},       {"=min(\"*\")@0.5", least}, {BOOK "@0.5", book},
	{"=A+2*C-D@3", basket},           {"=A+2*C-D@0.5%", basket},  {"=A+B>C+0.005", alert},
	{FUSION "@0.3", best_sensor},     {"total@1", total},         {"=book+A@0.5", marked_book},
	{"=quality(best)", best_quality},
};

/* Few enough that neighbours have some in common, and loose enough to be worth a plan. */
static const struct known delegable[] = {
	{"=C+D@0.3", far_pair}, {"=C+D@0.4", far_pair},     {"=A+2*C-D@0.6", basket},
	{BOOK "@0.1", book},    {"=sum(\"*\")@0.6", total},
};

/* What an item was until a time. While its source is dead it is NaN. */
struct state {
	double value;
	nanos until;
};

struct life {
	unsigned seed;
	GRand *random;
	struct sites *sites;
	GArray *states[ITEMS];
	int hundredths[ITEMS];
	struct naive *naives[RANDOM_EXPRESSIONS];
	GHashTable *naive_readers;
	bool is_c_retired;
	bool favours_plans;
};

static int pick(struct life *life, int count)
{
	return g_rand_int_range(life->random, 0, count);
}

static struct state *state_at(const struct life *life, int item, guint age)
{
	return &g_array_index(life->states[item], struct state, life->states[item]->len - 1 - age);
}

static void record(struct life *life, int item, double value)
{
	if (life->states[item]->len > 0)
		state_at(life, item, 0)->until = network_now(life->sites->network);
	g_array_append_vals(life->states[item], &(struct state){value, NEVER}, 1);
}

static int owner_of(const struct life *life, int item)
{
	return item == C && life->is_c_retired ? SITE_D : site_of_item(names[item]);
}

static void record_all_of(struct life *life, int site, double value)
{
	for (int i = 0; i < ITEMS; i++)
		if (owner_of(life, i) == site)
			record(life, i, value);
}

static bool is_running(const struct site *site)
{
	return !site->is_dead && !site->is_frozen;
}

static void move_item(struct life *life)
{
	int item = pick(life, ITEMS);
	int owner = owner_of(life, item);
	int luck = pick(life, 3000);
	g_autofree char *number =
		g_strdup_printf("%de-2", life->hundredths[item] += pick(life, 21) - 10);
	const char *text = luck == 0 ? "" : luck == 1 ? "nan" : number;

	if (is_running(life->sites->all[owner]) &&
	    sites_write(life->sites, owner, names[item], text))
		record(life, item, *text ? g_ascii_strtod(text, NULL) : ABSENT);
}

/* The extremes that an item has had lately, with NaN and absence if it has had those. */
struct range {
	double values[4];
	int count;
};

static struct range range_of(const struct life *life, int item, nanos memory)
{
	nanos since = network_now(life->sites->network) - memory;
	double low = NAN, high = NAN;
	bool was_nan = false, was_absent = false;
	struct range range = {0};

	for (guint age = 0;
	     age < life->states[item]->len && state_at(life, item, age)->until > since; age++) {
		double value = state_at(life, item, age)->value;

		was_nan |= isnan(value);
		was_absent |= value == ABSENT;
		low = fmin(low, value == ABSENT ? NAN : value);
		high = fmax(high, value == ABSENT ? NAN : value);
	}
	if (!isnan(low))
		range = (struct range){{low, high}, 2};
	if (was_nan)
		range.values[range.count++] = NAN;
	if (was_absent)
		range.values[range.count++] = ABSENT;
	return range;
}

/* Both are NaN if no mix of the items' values gives a number. */
static void find_extremes(const struct known *known, const struct range *ranges, double *extremes)
{
	int mixes = ranges[A].count * ranges[B].count * ranges[C].count * ranges[D].count;

	extremes[0] = extremes[1] = NAN;
	for (int mix = 0; mix < mixes; mix++) {
		double x[ITEMS];

		for (int i = 0, rest = mix; i < ITEMS; rest /= ranges[i++].count)
			x[i] = ranges[i].values[rest % ranges[i].count];
		extremes[0] = fmin(extremes[0], known->value(x));
		extremes[1] = fmax(extremes[1], known->value(x));
	}
}

/* While an item comes or goes, a source's average may still be weighted by its old count. */
static void allow_old_weights(const struct range *ranges, double *extremes)
{
	bool is_changing = false;

	for (int i = 0; i < ITEMS; i++)
		is_changing |=
			ranges[i].count > 1 && ranges[i].values[ranges[i].count - 1] == ABSENT;
	for (int i = 0; is_changing && i < ITEMS; i++)
		for (int j = 0; j < ranges[i].count; j++) {
			extremes[0] = fmin(extremes[0], item(ranges[i].values[j]));
			extremes[1] = fmax(extremes[1], item(ranges[i].values[j]));
		}
}

static double naive_truth(const struct life *life, struct naive *naive)
{
	struct naive_event history[ITEMS];

	for (int i = 0; i < ITEMS; i++) {
		double value = state_at(life, i, 0)->value;

		history[i] = (struct naive_event){.item = value == ABSENT ? -1 : i};
		if (isfinite(value))
			g_snprintf(history[i].value, sizeof(history[i].value), "%lde-2",
			           lround(value * 100));
	}
	return naive_value(naive, history, ITEMS - 1);
}

static void check_reader(const struct life *life, const struct reader *reader, const char *text,
                         const double *extremes, bool may_be_nan)
{
	bool is_number = value_is_number(&reader->held);
	double held = is_number ? g_ascii_strtod(reader->held.text, NULL) : NAN;
	double room = fixed_to_double(tolerance_radius(&reader->tolerance, &reader->held)) +
	              1e-12 * (1 + fabs(held));

	if (is_number ? held >= extremes[0] - room && held <= extremes[1] + room
	              : may_be_nan || (isnan(extremes[0]) && reader->held.kind == VALUE_NAN))
		return;
	fail_msg("seed %u, at %.3f s: %s at %s is \"%s\", and not from %.10g to %.10g", life->seed,
	         nanos_to_seconds(network_now(life->sites->network)), text, reader->site->address,
	         reader->held.text, extremes[0], extremes[1]);
}

/* A cut can leave a fusion without a sensor that is sound. */
static bool does_without_items(const struct known *known)
{
	return known->value == best_sensor || known->value == best_quality;
}

/* With no `memory`, each reader must be right now. Else it may be NaN, or as old as that. */
static void check_readers(const struct life *life, nanos memory, const struct reader *only)
{
	struct range ranges[2][ITEMS];

	for (int i = 0; i < ITEMS; i++) {
		ranges[0][i] = ranges[1][i] = range_of(life, i, memory);
		if (memory > 0 && ranges[1][i].count < 4)
			ranges[1][i].values[ranges[1][i].count++] = NAN;
	}
	for (guint i = 0; i < life->sites->readers->len; i++) {
		const struct reader *reader = life->sites->readers->pdata[i];
		struct naive *naive = g_hash_table_lookup(life->naive_readers, reader);
		const struct known *known = reader->context;
		double extremes[2];

		if (!is_running(reader->site) || (only && reader != only) || (!known && memory > 0))
			continue;
		if (known)
			find_extremes(known, ranges[does_without_items(known)], extremes);
		else
			extremes[0] = extremes[1] = naive_truth(life, naive);
		if (known && known->value == mean)
			allow_old_weights(ranges[0], extremes);
		check_reader(life, reader, known ? known->channel : naive_text(naive), extremes,
		             memory > 0);
	}
}

static void run_for(struct life *life, nanos duration, bool moves)
{
	for (nanos time = 0; time < duration; time += STEP) {
		if (moves)
			move_item(life);
		nanos end = network_now(life->sites->network) + STEP;

		while (network_step(life->sites->network, end))
			if (life->sites->latest)
				check_readers(life, MEMORY, g_steal_pointer(&life->sites->latest));
		check_readers(life, MEMORY, NULL);
	}
}

static void add_reader(struct life *life, int site, const struct known *known)
{
	sites_read(life->sites, site, known->channel, NULL)->context = known;
}

static void add_readers(struct life *life, int site)
{
	static const char *const tolerances[] = {"0", "0.3", "5", "0.2%"};

	if (life->favours_plans) {
		add_reader(life, site, &delegable[pick(life, G_N_ELEMENTS(delegable))]);
		return;
	}
	struct naive *naive = life->naives[pick(life, RANDOM_EXPRESSIONS)];
	g_autofree char *text = g_strdup_printf("=%s@%s", naive_text(naive),
	                                        tolerances[pick(life, G_N_ELEMENTS(tolerances))]);

	g_hash_table_insert(life->naive_readers, sites_read(life->sites, site, text, NULL), naive);
	for (int i = 0; i < READERS_AT_A_SITE; i++)
		add_reader(life, site, &knowns[pick(life, G_N_ELEMENTS(knowns))]);
}

static void start(struct life *life, int site)
{
	if (site == SITE_C)
		life->is_c_retired = false;
	sites_start(life->sites, site);
	record_all_of(life, site, ABSENT);
	add_readers(life, site);
}

static void kill_site(struct life *life, int site)
{
	sites_kill(life->sites, site);
	record_all_of(life, site, NAN);
}

static void retire_c(struct life *life)
{
	struct site *site = life->sites->all[FIRST_REPOSITORY];

	kill_site(life, SITE_C);
	run_for(life, 3 * SECOND, true);
	site_enter(site);
	assert_true(federation_retire(site->federation, span_of("c"), NULL));
	life->is_c_retired = true;
	record(life, C, ABSENT);
}

enum fault { KILL, FREEZE, ISOLATE, CUT, RESET, RETIRE, FAULT_KINDS };

static void suffer_fault(struct life *life)
{
	enum fault fault = pick(life, FAULT_KINDS);
	int index = fault == RETIRE ? SITE_C : pick(life, SITES);
	struct site *site = life->sites->all[index];
	struct site *other = life->sites->all[(index + 1 + pick(life, SITES - 1)) % SITES];

	if (setting("VERBOSE", 0))
		print_message("%.4f fault %d of %s and %s\n",
		              nanos_to_seconds(network_now(life->sites->network)), fault,
		              site->address, other->address);
	if (fault == KILL)
		kill_site(life, index);
	else if (fault == RETIRE)
		retire_c(life);
	else if (fault == RESET)
		site_reset_links(site, other);
	for (int lasts = 1; lasts >= 0 && !site->is_dead; lasts--) {
		site_set_frozen(site, lasts && fault == FREEZE);
		site_set_side(site, lasts && fault == ISOLATE);
		site_set_cut(site, other, lasts && fault == CUT);
		run_for(life, lasts * pick(life, 5000) * MILLISECOND, true);
	}
	if (site->is_dead) {
		run_for(life, pick(life, 5000) * MILLISECOND, true);
		start(life, index);
	}
}

/* Two sources are far from the repositories, and in most lives the third is with them. */
static int region_far_from_readers(struct life *life, int site)
{
	return site >= FIRST_REPOSITORY || (site == SITE_AB && pick(life, 3) == 0) ? 2 : 0;
}

/* The sites are in three regions. Some lives have deep trees, and some the smallest of slices. */
static struct life life_begin(unsigned seed, bool favours_plans)
{
	struct life life = {seed,
	                    g_rand_new_with_seed(seed),
	                    sites_new(),
	                    .hundredths = {10000, 20000, 30000, 70000},
	                    .naive_readers = g_hash_table_new(NULL, NULL),
	                    .favours_plans = favours_plans};
	int regions[SITES];

	life.sites->definitions = favours_plans ? NULL : definitions;
	life.sites->query_search = seed % 3 ? SEARCH_TOP_DOWN : SEARCH_BOTTOM_UP;
	if (seed % 3 == 0)
		life.sites->degree = 2;
	life.sites->work_budget = seed % 2 * 100;
	for (int i = 0; i < SITES; i++) {
		regions[i] = favours_plans ? region_far_from_readers(&life, i) : pick(&life, 3);
		for (int j = 0; j < i; j++)
			life.sites->delays[i][j] = life.sites->delays[j][i] =
				MILLISECOND / 4 + 20 * MILLISECOND * ABS(regions[i] - regions[j]);
	}
	for (int i = 0; i < ITEMS; i++) {
		life.states[i] = g_array_new(false, false, sizeof(struct state));
		record(&life, i, ABSENT);
	}
	for (int i = 0; i < RANDOM_EXPRESSIONS; i++)
		life.naives[i] = naive_new_with(life.random, 2, false);
	sites_start_all(life.sites);
	for (int i = 0; i < SITES; i++)
		add_readers(&life, i);
	return life;
}

static void life_end(struct life *life)
{
	sites_free(life->sites);
	for (int i = 0; i < ITEMS; i++)
		g_array_unref(life->states[i]);
	for (int i = 0; i < RANDOM_EXPRESSIONS; i++)
		naive_free(life->naives[i]);
	g_hash_table_unref(life->naive_readers);
	g_rand_free(life->random);
}

/* Returns how often delegates were asked for their results, in a life on average. */
static unsigned live_lives(unsigned seeds, bool favours_plans)
{
	unsigned first = setting("FIRST_SEED", 0);
	unsigned delegations = 0;

	for (unsigned seed = first; seed < first + seeds; seed++) {
		struct life life = life_begin(seed, favours_plans);

		for (int i = 0; i <= FAULTS; i++) {
			if (i > 0)
				suffer_fault(&life);
			run_for(&life, (favours_plans ? 30 : 4) * SECOND, true);
			run_for(&life, SECOND, false);
			check_readers(&life, 0, NULL);
		}
		delegations += life.sites->delegations;
		life_end(&life);
	}
	return delegations / seeds;
}

static void no_fault_shows_a_partial_or_old_result_and_all_are_right_after_it(void **state)
{
	live_lives(setting("SEEDS", 20), false);
}

static void no_fault_shows_a_wrong_result_while_delegates_combine(void **state)
{
	assert_true(live_lives(setting("SEEDS", 8), true) >= 10);
}

/*
 * Windows go by arrival. Each step is later in its second than the one before, by more than a
 * sample takes to arrive, so that the delay moves none across the edge of a window.
 */
static struct naive_event next_event(struct sites *sites, GRand *random, int step)
{
	static const char *const values[] = {"0", "1", "2", "3", "0.5", "-1", "1.25", "nan"};
	nanos now = site_enter(sites->all[SITE_D])->since_1970;
	struct naive_event event = {
		(now / SECOND + g_rand_boolean(random)) * SECOND + (step + 1) * 15 * MILLISECOND,
		.item = g_rand_int_range(random, step > NAIVE_ITEMS ? -1 : 0, NAIVE_ITEMS)};

	g_strlcpy(event.value, values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
	          sizeof(event.value));
	sites_run_for(sites, event.time - now);
	if (event.item >= 0)
		sites_write(sites, site_of_item(names[event.item]), names[event.item], event.value);
	sites_run_for(sites, 12 * MILLISECOND);
	return event;
}

/* Returns false if the expression is refused, for sampling an item twice. */
static bool check_history(unsigned seed, GRand *random, struct naive *naive)
{
	g_autoptr(sites_type) sites = sites_new();
	g_autofree char *text = g_strconcat("=", naive_text(naive), NULL);
	struct naive_event history[NAIVE_STEPS];
	g_autoptr(GError) error = NULL;
	int site = (int)(seed % SITES);

	sites->definitions = (const char *[]){"defined", text, NULL};
	sites_start_all(sites);
	const struct reader *readers[] = {sites_read(sites, site, text, &error),
	                                  sites_read(sites, site, "defined", NULL)};

	if (error) {
		assert_contains(error->message, "would sample an item twice");
		return false;
	}
	sites_run_for(sites, SECOND);
	history[0] = (struct naive_event){site_enter(sites->all[SITE_D])->since_1970, .item = -1};
	for (int step = 0; step < NAIVE_STEPS; step++) {
		if (step > 0)
			history[step] = next_event(sites, random, step);
		for (unsigned i = 0; i < G_N_ELEMENTS(readers); i++)
			if (!naive_agrees(naive, history, step, readers[i]->held.text))
				fail_msg("seed %u, step %d, reader %u: %s gave %s, and not %g",
				         seed, step, i, text, readers[i]->received->str,
				         naive_value(naive, history, step));
	}
	return true;
}

static void windows_take_every_sample_at_any_node_and_under_a_name(void **state)
{
	unsigned first = setting("FIRST_SEED", 0);
	unsigned seeds = 5 * setting("SEEDS", 20);
	unsigned checked = 0;

	for (unsigned seed = first; seed < first + seeds; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct naive *naive = naive_new_with(random, 1 + (int)(seed % 3), true);

		/*
		 * Skip windows that depend on the exact moments at which they start and samples
		 * arrive.
		 */
		if (!g_regex_match_simple("twavg|twm.*every", naive_text(naive), 0, 0))
			checked += check_history(seed, random, naive);
		naive_free(naive);
	}
	assert_true(checked > seeds / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(windows_take_every_sample_at_any_node_and_under_a_name),
		cmocka_unit_test(no_fault_shows_a_partial_or_old_result_and_all_are_right_after_it),
		cmocka_unit_test(no_fault_shows_a_wrong_result_while_delegates_combine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
