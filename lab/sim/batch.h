/* Runs many simulations, on all cores. The results do not depend on the number of cores. */
#pragma once

#include "lab/sim/simulation.h"

/* Adds each plan's figures to the row of `results` at the same place. Stops at a failure. */
bool batch_run(const struct simulation_plan *plans, json_object *results,
               void (*progress)(double done), GError **error);
