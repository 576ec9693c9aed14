/* Simulates every combination of some options' values. */
#pragma once

#include "cli/simulation_options.h"

/*
 * Each axis is "OPTION=A,B,C", where "1..5" stands for those whole numbers; `axes` ends with NULL,
 * and the last varies fastest. Each row starts with a key for each axis, with "_" for "-".
 */
json_object *sweep_run(struct simulation_inputs *inputs, const struct arguments *arguments,
                       const char *const *axes, void (*progress)(double done), GError **error);
