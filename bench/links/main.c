/* Measures nearcast beside bridged Mosquittos, over links that cannot carry every update. */
#include "bench/links/cases.h"
#include "bench/support/harness.h"
#include "cli/command.h"
#include "cli/terminal.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const struct trace_recipe market = {
	.items = 100, .duration = 10000 * SECOND, .rate = 0.36, .seed = 1};

struct bench {
	struct plan plan; /* what all trials have in common */
	char *trace;
	char *only;
	double rates[MAX_RATES + 1];
	int most_jobs;
	int running;
	GArray *jobs;
};

/* A trial in a process of its own. */
struct job {
	const struct link_case *link_case;
	char *label;
	int rows; /* a file in memory, which stays empty if the trial fails */
};

static void await_a_job(struct bench *bench)
{
	wait(NULL);
	bench->running--;
}

static void start_job(struct bench *bench, const struct link_case *link_case,
                      const struct contender *contender, const double *rates)
{
	struct job job = {link_case,
	                  g_strdup_printf("%s-%g-%s", link_case->name, rates[0], contender->name),
	                  memfd_create("rows", MFD_CLOEXEC)};
	struct plan plan = bench->plan;

	plan.label = job.label;
	plan.system = contender->system;
	plan.variant = contender->name;
	plan.rates = link_case->has_phases ? rates : (const double[]){rates[0], 0};
	plan.seconds = plan.seconds > 0 ? plan.seconds : link_case->seconds;
	if (bench->running == bench->most_jobs)
		await_a_job(bench);
	pid_t process = fork();

	harness_require(process >= 0 && job.rows >= 0, "cannot start a trial");
	if (process == 0) {
		json_object *rows = json_object_new_array();

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		link_case->run(&plan, rows);
		_exit(json_object_to_fd(job.rows, rows, JSON_C_TO_STRING_PLAIN) != 0);
	}
	bench->running++;
	g_array_append_val(bench->jobs, job);
}

static void start_case(struct bench *bench, const struct link_case *link_case)
{
	const double *rates = bench->rates[0] > 0 ? bench->rates : link_case->rates;

	do {
		for (size_t i = 0; i < CONTENDERS; i++) {
			const struct contender *contender = &link_case->contenders[i];
			const char *system =
				contender->system == NEARCAST ? "nearcast" : "mosquitto";

			if (!bench->only || !strcmp(bench->only, system))
				start_job(bench, link_case, contender, rates);
		}
	} while (!link_case->has_phases && *++rates > 0);
}

/* Returns whether all of the case's trials ran to their end. */
static bool print_case(const struct bench *bench, const struct link_case *link_case)
{
	g_autoptr(json_object) table = json_object_new_array();
	bool has_passed = true;

	for (guint i = 0; i < bench->jobs->len; i++) {
		const struct job *job = &g_array_index(bench->jobs, struct job, i);

		if (job->link_case != link_case)
			continue;
		lseek(job->rows, 0, SEEK_SET);
		g_autoptr(json_object) rows = json_object_from_fd(job->rows);

		if (!rows) {
			terminal_note("the trial %s failed", job->label);
			has_passed = false;
		}
		for (size_t row = 0; rows && row < json_object_array_length(rows); row++)
			json_object_array_add(
				table, json_object_get(json_object_array_get_idx(rows, row)));
	}
	if (json_object_array_length(table) > 0) {
		printf("\n%s: %s\n", link_case->name, link_case->summary);
		cases_add_ratios(table);
		harness_print(table);
	}
	return has_passed;
}

static const struct link_case *case_named(const char *name)
{
	for (const struct link_case *link_case = link_cases; link_case->name; link_case++)
		if (!strcmp(link_case->name, name))
			return link_case;
	terminal_note("there is no case %s; these are the cases:", quote(name).text);
	for (const struct link_case *link_case = link_cases; link_case->name; link_case++)
		fprintf(stderr, "  %-10s%s\n", link_case->name, link_case->summary);
	_Exit(EXIT_USAGE);
}

static int run_cases(struct bench *bench, char **names)
{
	bool has_passed = true;

	for (char **name = names; *name; name++)
		case_named(*name);
	for (const struct link_case *link_case = link_cases; link_case->name; link_case++)
		if (!names[0] || g_strv_contains((const char *const *)names, link_case->name))
			start_case(bench, link_case);
	while (bench->running > 0)
		await_a_job(bench);
	printf("The trace is %s.\n", bench->trace ? bench->trace : "synthetic");
	for (const struct link_case *link_case = link_cases; link_case->name; link_case++)
		has_passed &= print_case(bench, link_case);
	return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void parse_rates(const char *list, double *rates)
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);

	for (size_t i = 0; words[i]; i++) {
		char *end;
		double rate = g_ascii_strtod(words[i], &end);

		harness_require(i < MAX_RATES && !*end && rate >= 1 && rate <= 1e7,
		                "--rates takes up to 16 numbers from 1 to 10000000, like 64,32");
		rates[i] = rate;
	}
}

static void check_options(const struct bench *bench)
{
	const struct plan *plan = &bench->plan;

	harness_require(plan->nearcast, "needs --nearcast");
	harness_require(plan->delay_ms >= 0 && plan->delay_ms <= 5000, "--delay is from 0 to 5000");
	harness_require(plan->seconds >= 0 && plan->seconds <= 3600, "--seconds is up to 3600");
	harness_require(plan->speed > 0 && plan->speed <= 1e6, "--speed is above 0, up to 1000000");
	harness_require(plan->scale >= 1 && plan->scale <= 1000, "--scale is from 1 to 1000");
	harness_require(plan->tolerances[0], "--tolerances needs at least one");
	harness_require(bench->most_jobs >= 1, "--jobs is at least 1");
	harness_require(!bench->only || !strcmp(bench->only, "nearcast") ||
	                        !strcmp(bench->only, "mosquitto"),
	                "--only is nearcast or mosquitto");
	harness_require(!plan->logs || g_mkdir_with_parents(plan->logs, 0777) == 0,
	                "cannot make the folder for --logs");
}

/* Leaves the names of the cases in `words`. */
static void parse_options(struct bench *bench, int *count, char ***words)
{
	struct plan *plan = &bench->plan;
	g_autofree char *rates = NULL, *tolerances = NULL;
	const GOptionArg text = G_OPTION_ARG_FILENAME;
	const GOptionEntry options[] = {
		{"nearcast", 0, 0, text, &plan->nearcast, "the program", "FILE"},
		{"only", 0, 0, text, &bench->only, "nearcast or mosquitto", "SYSTEM"},
		{"rates", 0, 0, text, &rates, "of the link, in kbit/s", "N,..."},
		{"fast-start", 0, 0, G_OPTION_ARG_NONE, &plan->starts_fast,
	         "limit the link only once the first values have arrived", NULL},
		{"delay", 0, 0, G_OPTION_ARG_INT, &plan->delay_ms, "each way", "MS"},
		{"congestion", 0, 0, text, &plan->congestion, "such as cubic or bbr", "NAME"},
		{"tls", 0, 0, text, &plan->tls, "has a key and its certificate", "FILE"},
		{"trace", 0, 0, text, &bench->trace, "instead of a synthetic one", "FILE"},
		{"tolerances", 0, 0, text, &tolerances, "for its items, in turn", "T,..."},
		{"speed", 0, 0, G_OPTION_ARG_DOUBLE, &plan->speed, "of the trace (20)", "X"},
		{"scale", 0, 0, G_OPTION_ARG_INT, &plan->scale, "times the load", "N"},
		{"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &plan->seconds, "of a run, phase or cut",
	         "X"},
		{"source", 0, 0, text, &plan->source_options, "for the source", "OPTIONS"},
		{"repository", 0, 0, text, &plan->repository_options, "for each one", "OPTIONS"},
		{"logs", 0, 0, text, &plan->logs, "keep the servers' logs here", "DIR"},
		{"jobs", 0, 0, G_OPTION_ARG_INT, &bench->most_jobs, "trials at a time (20)", "N"},
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GOptionContext) parser = g_option_context_new("[CASE]...");
	GError *error = NULL;

	g_option_context_add_main_entries(parser, options, NULL);
	g_option_context_parse(parser, count, words, &error);
	harness_check(error);
	if (rates)
		parse_rates(rates, bench->rates);
	plan->tolerances = g_strsplit(tolerances ? tolerances : "0.01,0.02,0.05,0.1", ",", -1);
	check_options(bench);
}

int main(int count, char **words)
{
	static struct bench bench = {.plan = {.speed = 20, .scale = 1, .repositories = 1},
	                             .most_jobs = 20};
	GError *error = NULL;

	parse_options(&bench, &count, &words);
	bench.plan.trace = recording_new(harness_open_trace(bench.trace, &market), &error);
	harness_check(error);
	bench.jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
	signal(SIGPIPE, SIG_IGN);
	return run_cases(&bench, words + 1);
}
