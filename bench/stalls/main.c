/* Finds the longest turn of each node in large commands and faults. See docs/performance.md. */
#include "bench/stalls/cases.h"
#include "bench/support/harness.h"

#include <stdio.h>
#include <sys/resource.h>

/* Returns how many it ran: those that are named, or all if none is. */
static guint run_cases(struct stage *stage, const struct stall_case *cases, char **names)
{
	guint count = 0;

	for (; cases->name; cases++) {
		if (*names && !g_strv_contains((const char *const *)names, cases->name))
			continue;
		fprintf(stderr, "%s\n", cases->name);
		stage->name = cases->name;
		stage_open(stage, cases->source_options);
		cases->run(stage);
		stage_close(stage);
		count++;
	}
	return count;
}

int main(int count, char **words)
{
	g_autoptr(json_object) results = json_object_new_array();
	struct rlimit files;

	harness_require(count >= 4, "usage: stalls NEARCAST FOLDER SCALE [CASE]...");
	struct stage stage = {words[1], words[2], g_ascii_strtod(words[3], NULL),
	                      .results = results};
	char **names = words + 4;

	harness_require(stage.scale > 0 && stage.scale <= 1, "the scale is above 0, and at most 1");
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	guint run = run_cases(&stage, client_cases, names);

	run += run_cases(&stage, publisher_cases, names);
	run += run_cases(&stage, query_cases, names);
	run += run_cases(&stage, overlay_cases, names);
	harness_print(results);
	harness_require(run >= g_strv_length(names), "there is no such case; see bench/stalls/");
	return EXIT_SUCCESS;
}
