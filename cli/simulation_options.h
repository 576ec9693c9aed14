/* The options that describe a simulation, and the plan that follows from them. */
#pragma once

#include "cli/node_options.h"
#include "cli/trace_options.h"
#include "lab/sim/simulation.h"

/* --seed, --send-cost and --heartbeats. */
extern const struct command_option model_options[];
/* Techniques that can be turned off, to measure what each is worth. */
extern const struct command_option technique_options[];
/* --scenario. */
extern const struct command_option given_scenario_options[];
/* What generates a scenario, and a trace, where none is named. */
extern const struct command_option generated_scenario_options[];
extern const struct command_option synthetic_options[];
extern const struct command_option fault_options[];

/* Every list that a plan is read from, for a command's table. */
#define SIMULATION_OPTION_LISTS                                                        \
	model_options, overlay_option_list, node_option_list, technique_options,       \
		given_scenario_options, generated_scenario_options, synthetic_options, \
		fault_options, trace_options

/* The same lists; ends with NULL. */
extern const struct command_option *const simulation_option_lists[];

/* The traces and scenarios that have been read, so that many plans can share each. */
struct simulation_inputs;

struct simulation_inputs *simulation_inputs_new(void);
void simulation_inputs_free(struct simulation_inputs *inputs);

typedef struct simulation_inputs simulation_inputs_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(simulation_inputs_type, simulation_inputs_free)

/* The plan borrows from the inputs and the arguments. */
bool simulation_options_read(struct simulation_inputs *inputs, const struct arguments *arguments,
                             struct simulation_plan *plan, GError **error);
