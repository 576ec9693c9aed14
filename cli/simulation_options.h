/* The options that describe a simulation, and the plan that follows from them. */
#pragma once

#include "cli/node_options.h"
#include "cli/trace_options.h"
#include "lab/sim/simulation.h"

/* --seed and --send-cost. */
extern const struct command_option model_options[];
extern const struct command_option filter_options[];
extern const struct command_option given_scenario_options[];
/* What generates a scenario, and a trace, where none is named. */
extern const struct command_option generated_scenario_options[];
extern const struct command_option synthetic_options[];
extern const struct command_option fault_options[];

/* Every list that a plan is read from, for a command's table. */
#define SIMULATION_OPTION_LISTS                                                        \
	model_options, overlay_option_list, node_option_list, filter_options,          \
		given_scenario_options, generated_scenario_options, synthetic_options, \
		fault_options, trace_options

/* The same lists; ends with NULL. */
extern const struct command_option *const simulation_option_lists[];

/* Exits if one of them was given: an option that is ignored would seem to have been measured. */
void options_reject_unused(const struct arguments *arguments, const struct command_option *options,
                           const char *reason);

/* The given options of the lists, as "--NAME=TEXT" or "--SWITCH". The caller frees them. */
char **options_given(const struct arguments *arguments, const struct command_option *const *lists);

/* Reads each trace and scenario once, however many plans use it. */
struct planner;

struct planner *planner_new(void);
void planner_free(struct planner *planner);

typedef struct planner planner_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(planner_type, planner_free)

/* The plan borrows from the planner and the arguments. */
bool planner_plan(struct planner *planner, const struct arguments *arguments,
                  struct simulation_plan *plan, GError **error);
