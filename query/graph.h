/*
 * The expressions being evaluated, as one graph in which equal subexpressions are one term. A
 * change climbs it in order of height, so a term is computed once, after all that it reads.
 */
#pragma once

#include "common/table.h"
#include "core/value/interval.h"
#include "query/decimal.h"
#include "query/expression.h"
#include "query/pattern_index.h"
#include "query/query.h"
#include "query/samples.h"

#include <sys/queue.h>

enum {
	GRAPH_MAX_HEIGHT = 1000,
	GRAPH_MAX_EDGES = 4000000,
	GRAPH_MAX_PATTERNS = 10000,
	GRAPH_MAX_QUERIES = 1000000,
	GRAPH_MAX_RANKED = 16000000,
};

/* The work of computing a term, or of reporting one result. */
enum { WORK_TERM = 3 * WORK_LOOK };

struct term;

/* One term reads another. */
struct edge {
	struct term *reader;
	struct term *operand;
	LIST_ENTRY(edge) among_readers;
	bool is_muted;
	bool observes; /* a sample of the operand counts as one of the reader */
};

/* What a kind of term does. Any of these may be NULL. */
struct behaviour {
	/*
	 * Called once the operands are connected. If it fails, stop() is called unless `state` is
	 * NULL.
	 */
	bool (*start)(struct term *term, const struct expression *expression, GError **error);
	void (*stop)(struct term *term);
	/* An operand has a new value, and the term will be computed. */
	void (*take)(struct edge *edge, const struct decimal *before);
	void (*compute)(struct term *term, struct decimal *result);
	/* A term with a history (query/history.h) has these three. A stream has only the last. */
	bool (*save)(const struct term *term, GString *out);
	bool (*resume)(struct term *term, const char *saved);
	void (*lose)(struct term *term);
	/*
	 * The readers also use the term's operands or state, so they are told even of an unchanged
	 * value.
	 */
	bool reports_repeats;
};

TAILQ_HEAD(query_list, query);
STAILQ_HEAD(event_queue, queued_event);

struct query {
	struct term *term; /* NULL while it waits, and if it was refused after that */
	void *owner;
	LIST_ENTRY(query) among_queries; /* of its term */
	struct query_list *list;
	TAILQ_ENTRY(query) in_list;

	/* `text` and `patterns` are NULL once the query runs. */
	char *text;
	GPtrArray *patterns; /* the terms that it waits for */
};

struct term {
	/*
	 * An alert that flips touches only the first five members, so they are adjacent for the
	 * cache.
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
	STAILQ_ENTRY(term) among_unreported;
	bool is_due;
	bool is_unreported;
	bool is_constant;
	bool is_observable; /* an item, a pattern or a name, whose readers hear of repeats too */
	bool is_detached;   /* its values come from the host: see query/relay.h */
	bool has_history;   /* true if any term beneath it has one too */
	bool is_tuple;      /* it is a tuple, or a definition of one */
	bool keeps_digits;  /* an item that a tuple has read */
	enum operation operation;
	unsigned height;
	unsigned references;
	unsigned edge_count;
	uint64_t observed_in; /* the latest step in which an item that it observes was published */
	struct edge **edges;  /* to its operands */
	char *key;
};

struct graph {
	struct query_host host;
	struct work *work; /* the host's, or else endless_work */
	struct work endless_work;
	struct table terms;          /* by key */
	GHashTable *definitions;     /* terms by name */
	GHashTable *definition_keys; /* by name; see query/history.h */
	GHashTable *histories;       /* the terms of definitions that have one, by its key */
	struct pattern_index *patterns;
	struct heap timers;          /* see query/timer.h */
	struct sample_room *samples; /* the host's, or else own_samples */
	struct sample_room own_samples;
	size_t pattern_count;
	size_t edges;
	size_t ranked; /* the matches of patterns in min and max */
	nanos now;
	uint64_t step;
	bool is_in_instant;
	bool is_stepping; /* the terms that are due are to be computed now */

	/* The work that remains from the latest term_update(). */
	struct edge *untold;   /* the first reader that has yet to hear of it */
	struct term *crossing; /* the term, while its alerts have yet to flip */
	struct decimal spare;  /* its value before; scratch space once all have heard */
	nanos published_at;    /* if it is an item, as in struct item_change */

	STAILQ_HEAD(, term) unreported; /* their queries are told when the instant ends */
	size_t due_count;
	unsigned lowest_due;
	struct term *due[GRAPH_MAX_HEIGHT + 1];
};

struct queries {
	struct graph graph;
	struct event_queue events;
	bool is_behind;
	struct job job;
	struct query_list running;
	struct query_list waiting;
	struct query_list removed;
	GSList *detached; /* the terms that query/relay.h holds */
	size_t count;     /* of those that run or wait */
};

/* The graph must be all zeros before graph_init(), and have no terms before graph_clear(). */
void graph_init(struct graph *graph, const struct query_host *host);
void graph_clear(struct graph *graph);

/*
 * Finds or makes the term, and returns a reference for term_unref(). Both are only for a graph
 * that has caught up, and is between instants.
 */
struct term *term_obtain(struct graph *graph, struct span text, const struct expression *expression,
                         GError **error);
void term_unref(struct term *term);

bool graph_follows(const struct graph *graph, const char *item);

/* Makes `reader` hold a reference to `operand`, and hear of its changes. */
struct edge *term_connect(struct term *reader, struct term *operand, GError **error);
/* From now on `reader` is observed whenever an item beneath `operand` is published. */
bool term_listen_beneath(struct term *reader, struct term *operand, GError **error);
/* The reader will no longer hear of changes through this edge. */
void edge_mute(struct edge *edge);

/* Has the term computed in the next step. */
void term_schedule(struct term *term);
/* Gives the term's value as a result. A tuple lasts until the term is next computed. */
void term_read(const struct term *term, struct value *result);
/*
 * These give the term's queries a result: the one passed, the term's present value, or the value
 * that it has when the instant ends.
 */
void term_report(struct term *term, const struct value *result);
void term_report_value(struct term *term);
void term_report_after_instant(struct term *term);

/*
 * Gives the term the rounded value in the graph's `spare`, which gets the old value.
 * graph_catch_up() then tells the readers.
 */
void term_update(struct term *term);
/*
 * Finishes the update and the step that are under way. Returns false if the turn's budget ends
 * first.
 */
bool graph_catch_up(struct graph *graph);

static inline bool term_is_observed(const struct term *term)
{
	return term->observed_in == term->graph->step;
}

static inline struct edge *term_edge(const struct term *term, unsigned index)
{
	return term->edges[index];
}

static inline struct term *term_operand(const struct term *term, unsigned index)
{
	return term_edge(term, index)->operand;
}
