/* What a report says about simulations. */
#pragma once

#include "lab/report/report.h"
#include "lab/sim/simulation.h"

/* A paragraph on the trace and the scenario. */
void report_workload(struct report *report, const struct workload *workload);

/* Drawings of the whole overlay, and of the tree of one item. */
void report_overlay(struct report *report, const struct simulation *simulation);

/* Plots against the first setting that is a number, with lines for the others; and the table. */
void report_sweep(struct report *report, json_object *results, size_t settings);
