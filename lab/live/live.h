/* A live run: a trace played through real nodes to real clients, and what came of it. */
#pragma once

#include "lab/fidelity.h"
#include "lab/live/client_plan.h"

#include <json.h>

struct live_plan {
	const char *program; /* the nearcast that each node runs */
	const struct recording *trace;
	const struct client_plan *client_plan;
	double speed;                 /* INFINITY for as fast as the sources take values */
	const struct scenario *nodes; /* has their names, and what the sources own */
	/* Words for the nodes' command lines, which end with NULL. */
	const char *const *source_options;
	const char *const *first_source_options; /* in addition to source_options */
	const char *const *repository_options;
	/*
	 * The scenario, if any, is the same as `nodes`, and gives their wants, delays and uplinks.
	 * These and the send cost are in the trace's time, so they are sped up with the trace.
	 */
	const struct scenario *scenario;
	nanos send_cost;
	bool sends_every_change; /* to the scenario's repositories, whatever they tolerate */
	void (*serves_http)(const char *address);
	void (*progress)(double done);
};

/* The counts leave out each item's first value, which is in place before the clock starts. */
struct live_result {
	struct fidelity *meter; /* has each planned copy, under the same number */
	json_object *overlay;   /* the status at the end, as all sources have it */
	nanos took;
	double reported_loss_percent; /* by the nodes' own meters */
	uint64_t messages;
	uint64_t deliveries;
	size_t settled_violations;
};

/* No process is left when it returns. The result needs clearing even after a failure. */
bool live_run(const struct live_plan *plan, struct live_result *result, GError **error);
void live_result_clear(struct live_result *result);
