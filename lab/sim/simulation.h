/* Plays a trace through a scenario's nodes on virtual time, and measures what comes of it. */
#pragma once

#include "lab/fidelity.h"
#include "lab/report/drawing.h"
#include "lab/report/results.h"
#include "lab/sim/workload.h"
#include "source/source.h"

#include <stdio.h>

/* All that a plan points to must outlast the simulation, which changes none of it. */
struct simulation_plan {
	struct workload_recipe workload;
	struct source_options source;  /* its node options hold for the repositories too */
	FILE *deliveries;              /* gets a row for each update; may be NULL */
	void (*progress)(double done); /* may be NULL */
};

/* A run that is over. */
struct simulation;

/* Returns NULL if the workload is not valid, or a node cannot join. */
struct simulation *simulation_run(const struct simulation_plan *plan, GError **error);
void simulation_free(struct simulation *simulation);

typedef struct simulation simulation_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(simulation_type, simulation_free)

void simulation_add_figures(const struct simulation *simulation, json_object *row);
const struct workload *simulation_workload(const struct simulation *simulation);
/* The meter's readers are the scenario's nodes. */
const struct fidelity *simulation_fidelity(const struct simulation *simulation);
/* The overlay as it was left, for one item or (NULL) for all. The caller frees it. */
struct drawing *simulation_draw(const struct simulation *simulation, const char *item);
