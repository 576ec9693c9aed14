/*
 * What is left of an expression once its parts have gone to their sources. A part is known only
 * to within a bound, so each formula has a value and a bound too.
 */
#pragma once

#include "core/value/interval.h"
#include "query/decimal.h"
#include "query/expression.h"
#include "query/samples.h"

enum radius_kind {
	RADIUS_VOUCHED, /* the part's bound, which may be UNBOUNDED */
	RADIUS_ASKED,
	RADIUS_PLANNED, /* to be asked for, once all that is asked for now has been granted */
	RADIUS_IGNORED, /* on trial in combiner/slack.h */
	RADIUS_KINDS,
};

/* How a part has moved lately, as combiner/shares.h keeps it. */
struct movement {
	double updates;
	double squares;   /* of their sizes */
	double overshoot; /* the squares of how far each went past the bound */
};

/* An item that a formula reads. */
struct part {
	char *name;
	void *owner;       /* NULL if it reads several sources, and is itself combined */
	bool is_sampled;   /* its item has a reading for each sample, repeats included */
	bool is_delegated; /* another node combines it, and it comes in the overlay `owner` */
	double price;      /* of one update, compared with the other parts'; 1 to start with */

	struct decimal value;
	bool is_measurable;  /* any other value is exact, whatever its bound */
	nanos doubted_since; /* NEVER while it is vouched for */
	bool is_given_up;    /* it has been doubted for so long that a fusion does without it */
	bool is_awaited;     /* it has yet to have a reading */
	bool is_count;       /* of a pattern's matches, which must be exact */
	bool has_slack;      /* moves within its vouched radius are ignored */
	fixed radii[RADIUS_KINDS];
	struct movement movement;
	double all_squares;   /* of its changes, since it was first followed */
	uint64_t all_updates; /* that have come over a link in that time */

	/* What has happened since the formula was last computed. */
	bool has_sample;
	bool has_lost_samples;
};

struct formula {
	const struct expression *expression; /* what it stands for */
	struct part *part;                   /* NULL unless it is a leaf */
	/*
	 * The operands mirror the expression's, with two exceptions. Those of a window or a fusion
	 * are its inputs. And sum, avg, min and max of a pattern have two for each source: that
	 * function of its matches, and their count.
	 */
	GPtrArray *operands;
	struct evaluator *evaluator; /* NULL unless expression_needs_evaluator() */
	bool is_optional;            /* a fusion above it can do without it */
	bool is_reading;             /* of a sensor */

	struct decimal value;
	double size;     /* the value's, or NAN */
	double bound;    /* as formula_bound() last found it */
	double weight;   /* kept by combiner/shares.h */
	bool is_awaited; /* these three are true if any part beneath has them */
	bool has_sample;
	bool has_lost_samples;
};

enum { MATCHES_VALUE, MATCHES_COUNT, MATCHES_OPERANDS };

static inline struct formula *formula_operand(const struct formula *formula, unsigned index)
{
	return g_ptr_array_index(formula->operands, index);
}

static inline enum operation formula_operation(const struct formula *formula)
{
	return formula->expression->operation;
}

/* Whether its operands come in pairs, for the matches of a pattern. */
static inline bool formula_has_matches(const struct formula *formula)
{
	return !formula->part && formula->expression->text && formula->operands->len > 0 &&
	       formula_operation(formula) != OPERATION_COUNT;
}

static inline bool formula_compares(const struct formula *formula)
{
	return !formula->part &&
	       notations[formula_operation(formula)].binding == BINDING_COMPARISON;
}

/* Gives the formula the evaluators that it needs, whose windows keep their samples in `room`. */
bool formula_start(struct formula *formula, struct sample_room *room, GError **error);

/* Works out the values from the parts', with the source's arithmetic. `now` is since 1970. */
void formula_compute(struct formula *formula, nanos now);

/* When a window in the formula next changes by itself, or NEVER. */
nanos formula_deadline(const struct formula *formula);
