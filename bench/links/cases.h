/* The situations that are measured. Each has a trial for every rate and contender, and a table. */
#pragma once

#include "bench/links/plan.h"
#include "lab/report/results.h"

enum { MAX_RATES = 16, CONTENDERS = 2 };

struct contender {
	const char *name;
	enum system system;
};

struct link_case {
	const char *name;
	const char *summary;
	/* Runs one trial, and adds its rows. */
	void (*run)(struct plan *plan, json_object *rows);
	struct contender contenders[CONTENDERS];
	bool has_phases; /* one trial goes through all the rates */
	/* The command line overrides these. */
	double rates[MAX_RATES + 1];
	double seconds;
};

/* Ends with one that has no name. */
extern const struct link_case link_cases[];

/* Divides each loss of nearcast's by that of Mosquitto in the same place. */
void cases_add_ratios(json_object *rows);
