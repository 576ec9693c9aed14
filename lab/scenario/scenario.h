/* Who takes part in an experiment: the nodes, the delays between them, and what each one wants. */
#pragma once

#include "base/nanos.h"
#include "common/prefix_map.h"
#include "core/value/tolerance.h"
#include "lab/recording.h"

enum {
	SCENARIO_MAX_SOURCES = 100,
	SCENARIO_MAX_REPOSITORIES = 5000,
	SCENARIO_MAX_INTERESTS = 4000000
};

struct interest {
	unsigned node;
	const char *item;
	const char *tolerance_text;
	struct tolerance tolerance;
};

/* Nodes are numbered: the sources, then the repositories in the order in which they join. */
struct scenario {
	GPtrArray *names;
	GArray *interests; /* of struct interest, in order of node; an item at most once for each */
	GPtrArray *notes;  /* for the user: what was left out of its files */
	/* The rest is private. */
	GHashTable *numbers;
	GPtrArray *prefixes; /* an array of them for each source */
	struct prefix_map owners;
	GArray *delays;
	GArray *uplinks;
	GStringChunk *texts;
};

struct scenario_recipe {
	unsigned repositories;
	nanos mean_delay;
	double interest_percent;  /* the chance that a repository wants an item */
	double stringent_percent; /* of tolerances are 0.010 to 0.099, the rest 0.100 to 0.999 */
	double tolerance_scale;   /* multiplies every tolerance, to suit the trace */
	uint32_t seed;
	unsigned sources; /* 0 stands for 1 */
};

/* The paper's set-up: delays are shortest paths over routers whose links are heavy-tailed. */
struct scenario *scenario_generate(const struct scenario_recipe *recipe, const char *const *items,
                                   size_t item_count);

/*
 * A folder with delays.csv (from,to,ms) and interests.csv (repository,item,tolerance). It may also
 * have uplinks.csv (node,rate), and sources.csv (source,owns) in place of one source named
 * "source".
 */
struct scenario *scenario_read(const char *folder, GError **error);
bool scenario_write(const struct scenario *scenario, const char *folder, GError **error);
/* A scenario with no sources and no interests, from a file like delays.csv. */
struct scenario *scenario_read_delays(const char *path, GError **error);

/* A scenario with no nodes. */
struct scenario *scenario_new(void);
void scenario_free(struct scenario *scenario);

typedef struct scenario scenario_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario_type, scenario_free)

/* Returns the node's number. Its delays to the other nodes are NEVER until they are set. */
unsigned scenario_add_node(struct scenario *scenario, const char *name);
bool scenario_find(const struct scenario *scenario, const char *name, unsigned *node);

/* Sources are added before any other node. */
unsigned scenario_add_source(struct scenario *scenario, const char *name);
/* The longest prefix of a name decides its owner. Returns false if the prefix has one already. */
bool scenario_add_prefix(struct scenario *scenario, unsigned source, const char *prefix);
/* Adds so many sources, with an equal share of the items as prefixes. One alone owns every name. */
void scenario_share_out(struct scenario *scenario, unsigned sources, const char *const *items,
                        size_t count);
/* Checks that the trace has neither too few nor too many items for scenario_share_out(). */
bool scenario_check_sources(unsigned sources, const struct recording *recording, GError **error);

static inline unsigned scenario_source_count(const struct scenario *scenario)
{
	return scenario->prefixes->len;
}

static inline unsigned scenario_repository_count(const struct scenario *scenario)
{
	return scenario->names->len - scenario_source_count(scenario);
}

/* The list ends with NULL. */
const char *const *scenario_prefixes(const struct scenario *scenario, unsigned source);
bool scenario_find_owner(const struct scenario *scenario, const char *item, unsigned *source);
/* The owner of each of the trace's items. The caller frees them. */
unsigned *scenario_owners(const struct scenario *scenario, const struct recording *recording);

bool scenario_add_interest(struct scenario *scenario, unsigned node, const char *item,
                           const char *tolerance, GError **error);
/* Fails if nothing is wanted, if the trace lacks a wanted item, or if an item has no owner. */
bool scenario_check_items(const struct scenario *scenario, const struct recording *recording,
                          GError **error);

/* One way, and the same in both directions. */
nanos scenario_delay(const struct scenario *scenario, unsigned a, unsigned b);
void scenario_set_delay(struct scenario *scenario, unsigned a, unsigned b, nanos delay);

/* In bytes a second, or 0 for no limit. */
double scenario_uplink(const struct scenario *scenario, unsigned node);
void scenario_set_uplink(struct scenario *scenario, unsigned node, double rate);
bool scenario_has_uplinks(const struct scenario *scenario);

static inline const struct interest *scenario_interest(const struct scenario *scenario, size_t i)
{
	return &g_array_index(scenario->interests, struct interest, i);
}
