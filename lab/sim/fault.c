#include "lab/sim/fault.h"

#include "core/value/duration.h"

#include <string.h>

#define LONGEST_RANDOM_FAULT (10 * SECOND)

enum { LARGEST_RANDOM_PARTITION = 5 };

const char *const fault_names[FAULT_KINDS] = {"kill", "restart", "freeze", "partition"};

static bool parse_times(struct fault *fault, const char *text, GError **error)
{
	const char *plus = strchrnul(text, '+');
	nanos duration = 0;

	if (*plus && fault->kind == FAULT_KILL)
		return error_set(error,
		                 "a kill has no duration; use a restart to bring a node back");
	if (!duration_parse(text, (size_t)(plus - text), &fault->start, error) ||
	    (*plus && !duration_parse(plus + 1, strlen(plus + 1), &duration, error)))
		return false;
	fault->end = *plus || fault->kind == FAULT_RESTART ? fault->start + duration : NEVER;
	return true;
}

bool faults_parse(GArray *faults, enum fault_kind kind, const char *text,
                  const struct scenario *scenario, GError **error)
{
	struct fault fault = {kind, .side = faults->len + 1};
	const char *at = strrchr(text, '@');

	if (!at || at == text)
		return error_set(error, "%s does not say where and when; write it like r7@30s",
		                 quote(text).text);
	if (!parse_times(&fault, at + 1, error))
		return false;
	g_autofree char *list = g_strndup(text, (size_t)(at - text));
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	for (char **name = names; scenario && *name; name++) {
		if (!scenario_find(scenario, g_strstrip(*name), &fault.node))
			return error_set(
				error, "the scenario has no node %s; its last is %s",
				quote(*name).text,
				quote(scenario->names->pdata[scenario->names->len - 1]).text);
		g_array_append_val(faults, fault);
	}
	return true;
}

void faults_add_random(GArray *faults, unsigned count, const struct scenario *scenario,
                       nanos length, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	for (unsigned i = 0; i < count; i++) {
		nanos duration =
			(nanos)(g_rand_double(random) * (double)MIN(LONGEST_RANDOM_FAULT, length));
		struct fault fault = {.side = faults->len + 1};
		int nodes = 1;

		fault.kind = (enum fault_kind)g_rand_int_range(random, FAULT_RESTART, FAULT_KINDS);
		fault.start = (nanos)(g_rand_double(random) * (double)(length - duration));
		fault.end = fault.start + duration;
		if (fault.kind == FAULT_PARTITION)
			nodes += g_rand_int_range(random, 0, LARGEST_RANDOM_PARTITION);
		while (nodes-- > 0) {
			fault.node = (unsigned)g_rand_int_range(
				random, (int)scenario_source_count(scenario),
				(int)scenario->names->len);
			g_array_append_val(faults, fault);
		}
	}
}
