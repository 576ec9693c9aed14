/* What goes wrong in a simulation, where and when. */
#pragma once

#include "lab/scenario/scenario.h"

enum fault_kind { FAULT_KILL, FAULT_RESTART, FAULT_FREEZE, FAULT_PARTITION, FAULT_KINDS };

/* A schedule is a GArray of these, in no order. */
struct fault {
	enum fault_kind kind;
	unsigned node;
	unsigned side; /* a partition leaves the nodes of one side in touch with each other */
	nanos start;   /* since the run began */
	nanos end;     /* or NEVER */
};

extern const char *const fault_names[FAULT_KINDS];

/*
 * Adds the faults of "NODE[,NODE...]@TIME[+DURATION]". Without a duration, a restart is immediate
 * and the other kinds last for good. With a NULL scenario, this only checks the form.
 */
bool faults_parse(GArray *faults, enum fault_kind kind, const char *text,
                  const struct scenario *scenario, GError **error);

/* Adds restarts, freezes and partitions of repositories, which are all over within `length`. */
void faults_add_random(GArray *faults, unsigned count, const struct scenario *scenario,
                       nanos length, uint32_t seed);
