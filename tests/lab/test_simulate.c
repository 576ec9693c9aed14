/* `nearcast simulate`, as its users call it. */
#include "tests/lab/scratch.h"

#include <glib/gstdio.h>
#include <stdio.h>

/* source -> P -> Q, where P wants X to 0.3 and Q to 0.5. */
#define CHAIN "trace.csv --scenario . --layout levels --queue fifo --degree 1"
#define SMALL "--repositories 12 --items 6 --duration 40s"
#define THINLY_SHARED "--repositories 20 --interest 5 --duration 30s"
#define LOSS "fidelity_loss_percent"

static void lay_chain(const char *rows)
{
	g_autofree char *trace = g_strconcat("time,item,value\n", rows, NULL);

	scratch_write("trace.csv", trace);
	scratch_write("delays.csv", "from,to,ms\nsource,P,20\nsource,Q,40\nP,Q,30\n");
	scratch_write("interests.csv", "repository,item,tolerance\nP,X,0.3\nQ,X,0.5\n");
}

static void assert_figure(json_object *figures, const char *key, const char *expected)
{
	assert_string_equal(row_text(figures, key), expected);
}

static void assert_between(json_object *figures, const char *key, double least, double most)
{
	if (!(row_number(figures, key) >= least && row_number(figures, key) <= most))
		fail_msg("%s is %s, not from %g to %g", key, row_text(figures, key), least, most);
}

static void one_change_costs_a_send_and_a_delay_at_each_hop(void **state)
{
	lay_chain("1700000000,X,1.0\n1700000010,X,2.00\n1700000100,X,2\n");

	g_autoptr(json_object) figures = scratch_simulate(CHAIN " --deliveries log --dot dot");
	g_autofree char *log = scratch_read("log"), *dot = scratch_read("dot");

	/* P is wrong for 32.5 ms of 100 s, and Q for 75 ms. */
	assert_figure(figures, LOSS, "0.05375");
	assert_figure(figures, "messages", "2");
	assert_figure(figures, "control_messages", "0");
	assert_figure(figures, "source_checks", "1");
	assert_figure(figures, "checks", "2");
	assert_figure(figures, "max_dependents", "1");
	assert_figure(figures, "levels", "2");
	assert_string_equal(log, "sent,arrived,from,to,item,value\n"
	                         "1700000010.000000,1700000010.032500,source,P,X,2.00\n"
	                         "1700000010.032500,1700000010.075000,P,Q,X,2.00\n");
	assert_string_equal(dot,
	                    "digraph overlay {\n\t\"source\" -> \"P\";\n\t\"P\" -> \"Q\";\n}\n");
}

static void heartbeats_are_counted_apart_from_control_messages(void **state)
{
	lay_chain("0,X,1\n100,X,1\n");

	g_autoptr(json_object) figures = scratch_simulate(CHAIN);

	/*
	 * In a second, each of three links has two heartbeats, all answered since the degrees are
	 * used up. There are two load reports, and a ninth of a probe of 13 messages.
	 */
	assert_figure(figures, "heartbeats", "1544");
	assert_figure(figures, "control_messages", "0");
}

static void counted_heartbeats_agree_with_those_that_are_sent(void **state)
{
	static const char *const settings[] = {"", "--stale-after 7s", "--mean-delay 250ms",
	                                       "--layout levels --degree 3", "--sources 4"};

	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		double counted = 0, sent = 0;

		/* The two runs of a seed drift into different layouts, so several are summed. */
		for (int seed = 1; seed <= 3; seed++) {
			g_autoptr(json_object) runs = scratch_simulate(
				"--repositories 20 --items 20 --duration 1m --stringent 80 %s "
				"--seed %d --sweep heartbeats=counted,sent",
				settings[i], seed);

			counted += row_number(json_object_array_get_idx(runs, 0), "heartbeats");
			sent += row_number(json_object_array_get_idx(runs, 1), "heartbeats");
		}
		assert_in_range(counted, 0.95 * sent, 1.05 * sent);
	}
}

static void a_packet_takes_its_time_on_the_senders_uplink(void **state)
{
	lay_chain("0,X,1\n10.2,X,2\n100,X,2\n");
	scratch_write("uplinks.csv", "node,rate\nsource,8kbit\n");

	g_autoptr(json_object) thin = scratch_simulate(CHAIN " --save-scenario thin");
	g_autofree char *saved = scratch_read("thin/uplinks.csv");

	/* At a byte a millisecond, the 66 of the headers and a few more are added to 53.75 ms. */
	assert_between(thin, LOSS, 0.120, 0.135);
	assert_string_equal(saved, "node,rate\nsource,8000bit\n");

	assert_int_equal(remove("uplinks.csv"), 0);
	g_autoptr(json_object) wide = scratch_simulate(CHAIN " --save-scenario thin");

	assert_figure(wide, LOSS, "0.05375");
	assert_false(g_file_test("thin/uplinks.csv", G_FILE_TEST_EXISTS));
}

/* The updates would fit through the source's uplink, but not with a packet's headers for each. */
static void relays_help_although_their_uplinks_are_no_wider_than_the_sources(void **state)
{
	g_autoptr(GString) uplinks = g_string_new("node,rate\nsource,1Mbit\n");

	for (int i = 1; i <= 16; i++)
		g_string_append_printf(uplinks, "r%d,1Mbit\n", i);
	json_object_put(
		scratch_simulate("--repositories 16 --items 100 --duration 1s --interest 100 "
	                         "--stringent 100 --tolerance-scale 0.5 --mean-delay 5ms "
	                         "--save-scenario even"));
	scratch_write("even/uplinks.csv", uplinks->str);
	g_autoptr(json_object) runs = scratch_simulate(
		"--scenario even --items 100 --rate 8 --duration 10s --send-cost 0s "
		"--sweep cooperation=full,controlled");
	double direct = row_number(json_object_array_get_idx(runs, 0), LOSS);

	assert_between(json_object_array_get_idx(runs, 1), LOSS, 0, 0.7 * direct);
}

static void bandwidth_limits_what_a_node_sends(void **state)
{
	g_autoptr(json_object) runs =
		scratch_simulate("--repositories 1 --items 500 --rate 20 --duration 10s "
	                         "--stringent 100 --send-cost 0s "
	                         "--sweep bandwidth=8kbit,10Mbit");
	json_object *thin = json_object_array_get_idx(runs, 0);
	json_object *wide = json_object_array_get_idx(runs, 1);

	/* Ten seconds carry 10,000 bytes, and an update takes at least four. */
	assert_between(thin, "messages", 500, 2500);
	assert_between(wide, "messages", 3000, 20000);
	assert_figure(thin, "settled_violations", "0");
}

static void the_naive_filter_misses_an_update_and_both_taggings_do_not(void **state)
{
	lay_chain("0,X,1\n1,X,1.2\n2,X,1.4\n3,X,1.5\n10,X,1.5\n");

	g_autoptr(json_object) naive = scratch_simulate(CHAIN " --filter naive");
	g_autoptr(json_object) by_repository = scratch_simulate(CHAIN);
	g_autoptr(json_object) by_source = scratch_simulate(CHAIN " --tagging source");

	assert_figure(naive, "settled_violations", "1");
	assert_between(naive, LOSS, 35, 36);
	assert_figure(by_repository, "settled_violations", "0");
	assert_figure(by_repository, "messages", "2");
	assert_figure(by_source, "settled_violations", "0");
	assert_figure(by_source, "messages", "3");
}

static char *log_of_seed(int seed)
{
	json_object_put(
		scratch_simulate(SMALL " --random-faults 3 --deliveries log --seed %d", seed));
	return scratch_read("log");
}

static void the_same_seed_gives_the_same_bytes(void **state)
{
	g_autofree char *first = log_of_seed(5), *again = log_of_seed(5), *other = log_of_seed(6);

	assert_true(g_str_equal(first, again));
	assert_false(g_str_equal(first, other));
}

static void a_saved_scenario_gives_the_same_run(void **state)
{
	g_autoptr(json_object) generated = scratch_simulate(SMALL " --save-scenario saved");
	g_autoptr(json_object) read = scratch_simulate("--items 6 --duration 40s --scenario saved");

	assert_true(json_object_equal(generated, read));
}

static void several_sources_are_saved_with_their_scenario(void **state)
{
	g_autoptr(json_object) generated =
		scratch_simulate(SMALL " --sources 4 --save-scenario several");
	g_autoptr(json_object) read =
		scratch_simulate("--items 6 --duration 40s --scenario several");
	g_autofree char *sources = scratch_read("several/sources.csv");

	assert_true(json_object_equal(generated, read));
	assert_figure(read, "settled_violations", "0");
	assert_string_equal(
		sources,
		"source,owns\ns1,SYN001\ns1,SYN005\ns2,SYN002\ns2,SYN006\ns3,SYN003\ns4,SYN004\n");
}

/* P follows one item of each source, so it loses half of the time for which one is away. */
static void a_lost_source_costs_only_its_own_items(void **state)
{
	g_autoptr(GString) rows = g_string_new("time,item,value\n");

	for (int second = 0; second <= 100; second++)
		g_string_append_printf(rows, "%d,us/A,%d\n%d,fx/B,%d\n", second, second / 10,
		                       second, second / 10);
	g_mkdir("two", 0700);
	scratch_write("two/trace.csv", rows->str);
	scratch_write("two/sources.csv", "source,owns\nnewyork,*\nlondon,fx/\n");
	scratch_write("two/delays.csv",
	              "from,to,ms\nnewyork,london,35\nnewyork,P,5\nlondon,P,30\n");
	scratch_write("two/interests.csv", "repository,item,tolerance\nP,us/A,0.5\nP,fx/B,0.5\n");
	for (const char *const *lost = WORDS("newyork", "london"); *lost; lost++) {
		g_autoptr(json_object) figures = scratch_simulate(
			"two/trace.csv --scenario two --restart %s@39s+21s", *lost);

		assert_between(figures, LOSS, 10, 11.5);
		assert_figure(figures, "settled_violations", "0");
	}
}

/* With a send cost of 12.5 ms, these items use most of one source. */
static void ten_sources_carry_ten_times_the_items(void **state)
{
	g_autoptr(json_object) one = scratch_simulate(THINLY_SHARED " --items 400");
	g_autoptr(json_object) ten = scratch_simulate(THINLY_SHARED " --items 4000 --sources 10");
	g_autoptr(json_object) overloaded = scratch_simulate(THINLY_SHARED " --items 4000");

	assert_between(ten, LOSS, 0, 1.25 * row_number(one, LOSS));
	assert_between(overloaded, LOSS, 10 * row_number(one, LOSS), 100);
}

static void a_sweep_gives_what_single_runs_do_in_the_order_asked(void **state)
{
	g_autoptr(json_object) sweep =
		scratch_simulate(SMALL " --sweep send-cost=1ms,40ms --sweep seed=2..4");
	g_autoptr(json_object) single = scratch_simulate(SMALL " --send-cost 40ms --seed 3");
	json_object *row = json_object_array_get_idx(sweep, 4);

	assert_int_equal(json_object_array_length(sweep), 6);
	assert_figure(row, "send_cost", "40ms");
	assert_figure(row, "seed", "3");
	json_object_object_del(row, "send_cost");
	json_object_object_del(row, "seed");
	assert_true(json_object_equal(row, single));
}

static void a_sweep_prints_a_table_or_csv(void **state)
{
	lay_chain("0,X,1\n10,X,2\n100,X,2\n");

	g_auto(outcome) table = scratch_run("simulate " CHAIN " --sweep send-cost=0s,12.5ms");
	g_auto(outcome) csv = scratch_run("simulate " CHAIN " --sweep send-cost=0s,12.5ms --csv");

	assert_contains(table.output, "send_cost  fidelity_loss_percent  messages");
	assert_contains(table.output, "\n       0s                  0.035         2");
	assert_contains(csv.output, "send_cost,fidelity_loss_percent,messages,");
	assert_contains(csv.output, "\n12.5ms,0.05375,2,");
}

static void loss_against_degree_is_a_u_and_control_makes_it_an_l(void **state)
{
	g_autoptr(json_object) sweep = scratch_simulate(
		"--repositories 40 --items 60 --duration 30s --stringent 100 --layout levels "
		"--queue fifo --sweep cooperation=full,controlled --sweep degree=1,4,40");
	double best = row_number(json_object_array_get_idx(sweep, 1), LOSS);

	assert_between(json_object_array_get_idx(sweep, 0), LOSS, 2 * best, 100);
	assert_between(json_object_array_get_idx(sweep, 2), LOSS, 10 * best, 100);
	assert_between(json_object_array_get_idx(sweep, 5), LOSS, 0, 1.5 * best);
}

#define STEADY_CLIMB "0,X,1\n20,X,2\n40,X,3\n60,X,4\n80,X,5\n100,X,5\n"

static void a_killed_repository_is_lost_and_its_dependent_is_not(void **state)
{
	lay_chain(STEADY_CLIMB);

	g_autoptr(json_object) figures = scratch_simulate(CHAIN " --kill P@50s");

	assert_between(figures, LOSS, 25, 25.5);
	assert_between(figures, "bystander_loss_percent", 0.1, 0.5);
	assert_figure(figures, "repairs", "1");
	assert_figure(figures, "settled_violations", "1");
}

static void every_kind_of_fault_costs_its_length_and_then_heals(void **state)
{
	static const struct {
		const char *fault;
		double least_loss;
	} cases[] = {
		{"--restart Q@39s+11s", 5.5},
		{"--freeze Q@39s+11s", 5},
		{"--partition Q@39s+11s", 5},
		{"--partition P,Q@39s+11s", 10},
		{"--restart source@39s+11s", 10},
		{"--freeze source@39s+11s", 10},
		{"--restart Q@40s+6s --restart Q@42s+8s --freeze Q@41s+1s", 5},
		{"--restart Q@45s", 0.2},
		{"--restart Q@90s+1h", 5},
		{"--freeze Q@79s+1h", 10},
	};

	lay_chain(STEADY_CLIMB);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(json_object) figures = scratch_simulate(CHAIN " %s", cases[i].fault);

		assert_between(figures, LOSS, cases[i].least_loss, cases[i].least_loss + 3);
		assert_figure(figures, "settled_violations", "0");
	}
}

static void random_faults_heal_under_both_taggings_and_layouts(void **state)
{
	g_autoptr(json_object) sweep =
		scratch_simulate(SMALL " --degree 3 --random-faults 6 --sweep layout=items,levels "
	                               "--sweep tagging=repository,source --sweep seed=1..3");

	assert_int_equal(json_object_array_length(sweep), 12);
	for (size_t i = 0; i < 12; i++) {
		json_object *figures = json_object_array_get_idx(sweep, i);

		assert_between(figures, LOSS, 1, 100);
		assert_between(figures, "max_dependents", 1, 3);
		assert_figure(figures, "settled_violations", "0");
	}
}

static void a_sweep_keeps_every_column_and_every_digit(void **state)
{
	g_auto(outcome) run = scratch_run("simulate " SMALL " --csv --sweep random-faults=0,1 "
	                                  "--sweep tolerance-scale=1.0000001");

	assert_contains(run.output,
	                ",settled_violations,samples,repairs,bystander_loss_percent\n0,1.0000001,");
	assert_contains(run.output, ",0,,,\n1,1.0000001,");
}

static void an_output_is_refused_before_it_can_waste_a_run_or_destroy_the_trace(void **state)
{
	static const char *const outputs[] = {
		"simulate --deliveries", "simulate --dot",
		"simulate --report",     "simulate --sweep seed=1 --report",
		"reproduce --report",    "run --report"};

	lay_chain(STEADY_CLIMB);
	for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
		g_autofree char *onto_trace =
			g_strconcat(outputs[i], " ./trace.csv trace.csv", NULL);
		g_autofree char *nowhere = g_strconcat(outputs[i], " no/such trace.csv", NULL);
		g_auto(outcome) first = scratch_run(onto_trace), second = scratch_run(nowhere);
		g_autofree char *trace = scratch_read("trace.csv");

		assert_int_equal(first.status, 1);
		assert_int_equal(second.status, 1);
		assert_contains(first.errors, "would destroy the trace");
		assert_contains(trace, STEADY_CLIMB);
		assert_contains(second.errors, "cannot write \"no/such\": No such file");
		assert_string_equal(second.output, "");
	}
}

static void mistakes_are_named(void **state)
{
	static const struct {
		const char *options;
		int status;
		const char *message;
	} cases[] = {
		{"--sweep degree", 2, "like degree=2,4,8"},
		{"--sweep degre=2", 2, "did you mean --degree"},
		{"--sweep report=a,b", 2, "--report cannot be swept"},
		{"--sweep degree=2,many", 2, "not \"many\""},
		{"--sweep seed=1 --sweep seed=2", 2, "swept twice"},
		{"--sweep seed=0..4000000000", 2, "at most 100000 runs"},
		{"--sweep seed=1 --deliveries log", 2, "--deliveries has no effect in a sweep"},
		{CHAIN " --stringent 80", 2, "--stringent has no effect beside --scenario"},
		{CHAIN " --items 5", 2, "--items has no effect"},
		{"--items 1000000 --duration 10h", 2, "rows"},
		{"--kill r1", 2, "write it like r7@30s"},
		{"--kill r1@1s+2s", 2, "a kill has no duration"},
		{CHAIN " --kill R@1s", 1, "no node \"R\""},
		{CHAIN " --freeze P@2m", 1, "after the trace ends"},
		{CHAIN " --deliveries /dev/full", 1, "cannot write \"/dev/full\""},
		{CHAIN " --dot dot --dot-item Y", 1, "the trace has no \"Y\""},
		{"--scenario .", 1, "a synthetic one was made: \"P\" wants \"X\", which is not in"},
		{"trace.csv --scenario delays.csv", 1, "is a file; name the folder"},
		{CHAIN " --dot -", 1, "name a file"},
		{SMALL " --interest 0", 1, "nothing to measure"},
		{SMALL " --sweep degree=2,0", 1, "\"r1\" cannot join"},
		{"--duration 0s", 1, "same time"},
		{"--items 1 --rate 1e-6 --duration 400d --kill r1@1s", 1, "at most 1000000s"},
		{"centuries.csv", 1, "more than 290 years"},
		{SMALL " --mean-delay 10s --kill r1@1s", 1, "raise --stale-after"},
		{SMALL " --tolerance-scale 1000", 0, "see --tolerance-scale"},
	};

	lay_chain(STEADY_CLIMB);
	scratch_write("centuries.csv", "time,item,value\n1700-01-01,X,1\n2020-01-01,X,2\n");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *line = g_strconcat("simulate ", cases[i].options, NULL);
		g_auto(outcome) run = scratch_run(line);

		assert_contains(run.errors, cases[i].message);
		assert_int_equal(run.status, cases[i].status);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_change_costs_a_send_and_a_delay_at_each_hop),
		cmocka_unit_test(heartbeats_are_counted_apart_from_control_messages),
		cmocka_unit_test(counted_heartbeats_agree_with_those_that_are_sent),
		cmocka_unit_test(a_packet_takes_its_time_on_the_senders_uplink),
		cmocka_unit_test(relays_help_although_their_uplinks_are_no_wider_than_the_sources),
		cmocka_unit_test(bandwidth_limits_what_a_node_sends),
		cmocka_unit_test(the_naive_filter_misses_an_update_and_both_taggings_do_not),
		cmocka_unit_test(the_same_seed_gives_the_same_bytes),
		cmocka_unit_test(a_saved_scenario_gives_the_same_run),
		cmocka_unit_test(several_sources_are_saved_with_their_scenario),
		cmocka_unit_test(a_lost_source_costs_only_its_own_items),
		cmocka_unit_test(ten_sources_carry_ten_times_the_items),
		cmocka_unit_test(a_sweep_gives_what_single_runs_do_in_the_order_asked),
		cmocka_unit_test(a_sweep_prints_a_table_or_csv),
		cmocka_unit_test(loss_against_degree_is_a_u_and_control_makes_it_an_l),
		cmocka_unit_test(a_killed_repository_is_lost_and_its_dependent_is_not),
		cmocka_unit_test(every_kind_of_fault_costs_its_length_and_then_heals),
		cmocka_unit_test(random_faults_heal_under_both_taggings_and_layouts),
		cmocka_unit_test(a_sweep_keeps_every_column_and_every_digit),
		cmocka_unit_test(
			an_output_is_refused_before_it_can_waste_a_run_or_destroy_the_trace),
		cmocka_unit_test(mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
