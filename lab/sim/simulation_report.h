/* What a report says about simulations. */
#pragma once

#include "lab/report/report.h"
#include "lab/sim/simulation.h"

/* A paragraph on the trace and the scenario. */
void report_workload(struct report *report, const struct workload *workload);

/* Drawings of the whole overlay, and of the tree of one item. */
void report_overlay(struct report *report, const struct simulation *simulation);

/*
 * Adds plots and the table of a sweep, whose rows begin with so many `settings`. The first numeric
 * setting is the x axis, and the others give the lines.
 */
void report_sweep(struct report *report, json_object *results, size_t settings);
