/*
 * A source's definitions. While one reads other sources' items, it is combined exactly and with
 * every sample, and the source's expressions take the results as they would an item's values.
 */
#pragma once

#include "combiner/combination.h"
#include "query/query.h"

struct import;

/* A definition at the source whose membership is `home`. */
struct definition {
	struct membership *home;
	struct queries *queries;
	struct span name;
	struct span expression;
};

/* Adds an import for the definition's value, and one for each of its metrics if it is a fusion. */
void imports_add(GPtrArray *imports, struct combinations *all, const struct definition *definition);
void import_free(struct import *import);

/* Starts, restarts or stops the import, as the owners of its names require. */
void import_follow_owners(struct import *import);
/* Makes a definition that reads other sources NaN until its next result. */
void import_give_up(struct import *import);
