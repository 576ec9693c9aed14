/*
 * The expressions being evaluated, as one graph in which equal subexpressions are one term. A
 * change climbs it in order of height, so a term is computed once, after all that it reads.
 */
#pragma once

#include "core/value/interval.h"
#include "query/decimal.h"
#include "query/expression.h"
#include "query/names.h"
#include "query/query.h"

#include <sys/queue.h>

enum {
	GRAPH_MAX_HEIGHT = 1000,
	GRAPH_MAX_EDGES = 4000000,
	GRAPH_MAX_PATTERNS = 10000,
	GRAPH_MAX_QUERIES = 1000000,
};

struct term;

/* One term reads another. */
struct edge {
	struct term *reader;
	struct term *operand;
	LIST_ENTRY(edge) among_readers;
	GSequenceIter *rank; /* for a reader that keeps its operands' values in order */
	unsigned index;      /* among the reader's edges */
	bool is_muted;
	bool observes; /* an observation of the operand counts as one of the reader */
};

/* What a kind of term does. Any of these may be NULL. */
struct behaviour {
	/* The operands are connected. If it fails, stop() is called unless `state` is NULL. */
	bool (*start)(struct term *term, const struct expression *expression, GError **error);
	void (*stop)(struct term *term);
	/* An operand has a new value, and the term will be computed. */
	void (*take)(struct edge *edge, const struct decimal *before);
	void (*compute)(struct term *term, struct decimal *result);
	/* A term with a history has all three of these. See query/history.h. */
	bool (*save)(const struct term *term, GString *out);
	bool (*resume)(struct term *term, const char *saved);
	void (*lose)(struct term *term);
	/*
	 * Its readers also use its operands or state, so they are told even of an unchanged value.
	 */
	bool reports_repeats;
};

struct query {
	struct term *term;
	void *owner;
	LIST_ENTRY(query) among_queries; /* of its term */
	LIST_ENTRY(query) among_all;
};

struct term {
	/*
	 * An alert that flips touches only these five members, so they are adjacent for the cache.
	 */
	struct decimal value;
	struct graph *graph;
	LIST_HEAD(, edge) readers;
	LIST_HEAD(, query) queries;
	struct thresholds *thresholds; /* the readers that compare it with a constant, or NULL */

	struct interval flip_free; /* the values at which none of those comparisons flips */
	const struct behaviour *behaviour;
	void *state; /* the behaviour's own, freed after stop() */
	struct term *next_due;
	bool is_due;
	bool is_unreported;
	bool is_constant;
	bool is_observable; /* an item or a pattern, whose readers hear of repeats too */
	bool has_history;   /* it, or any term beneath it */
	enum operation operation;
	unsigned height;
	unsigned references;
	uint64_t observed_in; /* the latest step in which an item that it observes was published */
	GPtrArray *edges;     /* to its operands */
	char *key;
};

struct graph {
	struct query_host host;
	GHashTable *terms;           /* by key */
	GHashTable *definitions;     /* terms by name */
	GHashTable *definition_keys; /* by name; see query/history.h */
	GHashTable *histories;       /* the terms of definitions that have one, by its key */
	struct names *published;     /* for new patterns to scan */
	GQueue patterns;             /* the terms that range over one */
	GSequence *timers;           /* windows, by deadline */
	nanos deadline;              /* the earliest of those */
	size_t edges;
	size_t samples;
	nanos now;
	uint64_t step;
	bool is_in_instant;
	GPtrArray *unreported; /* the terms whose queries are told when the instant ends */
	struct decimal spare;
	unsigned highest_due;
	struct term *due[GRAPH_MAX_HEIGHT + 1];
};

struct queries {
	struct graph graph;
	LIST_HEAD(, query) all;
	size_t count;
};

/* Finds or makes the term. Each of these returns a reference, for term_release(). */
struct term *term_acquire(struct graph *graph, struct span text,
                          const struct expression *expression, GError **error);
struct term *term_acquire_item(struct graph *graph, const char *item, GError **error);
void term_release(struct term *term);

bool graph_follows(const struct graph *graph, const char *item);

/* Makes `reader` hold a reference to `operand`, and hear of its changes. */
struct edge *term_connect(struct term *reader, struct term *operand, GError **error);
/* From now on `reader` is observed whenever an item beneath `operand` is published. */
bool term_listen_beneath(struct term *reader, struct term *operand, GError **error);
/* The reader will no longer hear of changes through this edge. */
void edge_mute(struct edge *edge);
/* The reader's last edge takes its place. */
void edge_remove(struct edge *edge);
void edge_free(void *data);

/* Has it computed by the next graph_propagate(). */
void term_schedule(struct term *term);
/* Swaps in a rounded value, and tells the readers and the queries. */
void term_update(struct term *term, struct decimal *value);
/* The same for a comparison, with a short cut for one that only queries read. */
void term_update_truth(struct term *term, bool holds, bool is_nan);
void graph_propagate(struct graph *graph);

/* Propagates a change of an item, unless more of the same instant are to come. */
static inline void graph_settle(struct graph *graph)
{
	if (!graph->is_in_instant)
		graph_propagate(graph);
}

static inline bool term_is_observed(const struct term *term)
{
	return term->observed_in == term->graph->step;
}

static inline struct edge *term_edge(const struct term *term, unsigned index)
{
	return g_ptr_array_index(term->edges, index);
}

static inline struct term *term_operand(const struct term *term, unsigned index)
{
	return term_edge(term, index)->operand;
}
