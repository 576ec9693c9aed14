/* The CSV files of a scenario's folder, as both reading and writing know them. */
#pragma once

#include "lab/scenario/scenario.h"

/* In sources.csv, for the empty prefix. */
#define THE_REST "*"

enum { MOST_COLUMNS = 3 };

struct file_format {
	const char *name;
	const char *columns[MOST_COLUMNS + 1]; /* the last has the numbers */
};

extern const struct file_format sources_format, delays_format, interests_format, uplinks_format;

static inline const char *node_name(const struct scenario *scenario, unsigned node)
{
	return scenario->names->pdata[node];
}
