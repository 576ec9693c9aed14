/* An expression as a tree, and the words that it is written in. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

enum {
	EXPRESSION_MAX_NESTING = 100,
	EXPRESSION_MAX_PATTERNS = 100,
	WINDOW_MAX_SAMPLES = 1000000,
	FUSION_MAX_SENSORS = 64,
	FUSION_MAX_COMBINATIONS = 20000,
};

enum operation {
	OPERATION_NUMBER,
	OPERATION_ITEM,
	OPERATION_OR,
	OPERATION_AND,
	OPERATION_NOT,
	OPERATION_LESS,
	OPERATION_AT_MOST,
	OPERATION_GREATER,
	OPERATION_AT_LEAST,
	OPERATION_EQUAL,
	OPERATION_UNEQUAL,
	OPERATION_ADD, /* a - b is a + -b */
	OPERATION_MULTIPLY,
	OPERATION_DIVIDE,
	OPERATION_NEGATE,
	OPERATION_TUPLE,  /* only ever the root */
	OPERATION_STREAM, /* users never write a stream or a definition */
	OPERATION_DEFINITION,
	OPERATION_ABS,
	OPERATION_CHANGE,
	OPERATION_SUM,
	OPERATION_AVG,
	OPERATION_MIN,
	OPERATION_MAX,
	OPERATION_COUNT,
	OPERATION_WAVG,
	OPERATION_TWAVG,
	OPERATION_TWMIN,
	OPERATION_TWMAX,
	OPERATION_ESTIMATE,
	OPERATION_HYSTERESIS,
	OPERATION_AGE,
	OPERATION_SENSOR,
	OPERATION_FUSE,
	OPERATION_FUSE_MIN,
	OPERATION_QUALITY,
	OPERATION_CONFIDENCE,
	OPERATIONS,
};

/* From the loosest to the tightest. */
enum binding {
	BINDING_OR,
	BINDING_AND,
	BINDING_NOT,
	BINDING_COMPARISON,
	BINDING_SUM,
	BINDING_PRODUCT,
	BINDING_SIGN,
	BINDING_CALL,
	BINDING_LEAF,
};

struct notation {
	const char *symbol;
	enum binding binding;
	/* For a function: how many operands it takes, and a call to show in messages. */
	unsigned fewest;
	unsigned most;
	const char *example;
};

extern const struct notation notations[OPERATIONS];

/* How much a window holds. */
struct window_size {
	int64_t length; /* 0 where there is no window */
	bool by_count;  /* otherwise in nanoseconds */
	bool tumbles;
};

/* What a fusion is asked for. A setting that was left out is 0 or NULL. */
struct goal {
	int64_t keep;
	char *target;
	char *confidence;
};

/* A sensor's operands. */
enum { SENSOR_READING, SENSOR_MEAN, SENSOR_VARIANCE };

enum { HYSTERESIS_VALUE, HYSTERESIS_LOW, HYSTERESIS_HIGH, HYSTERESIS_OPERANDS };

struct expression {
	enum operation operation;
	GPtrArray *operands;
	char *text; /* a number, an item's name, or the pattern that an aggregate ranges over */
	struct window_size window;
	struct goal goal;
	char *tolerance; /* of an estimate: a number, which may have "%" after it */
	unsigned height;
	const char *place; /* where it starts in what was parsed */
};

/* `text` starts with "=", and must outlive the tree. An error gives the column. */
struct expression *expression_parse(struct span text, GError **error);

struct expression *expression_new(enum operation operation, const char *place);
/* A copy with no operands. */
struct expression *expression_copy_root(const struct expression *expression);
/* Returns a new root whose one operand is `operand`. */
struct expression *expression_wrap(struct expression *operand, enum operation operation);
void expression_append(struct expression *expression, struct expression *operand);
void expression_free(struct expression *expression);

typedef struct expression expression_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(expression_tree, expression_free)

/* Writes the tree out, "=" included, as expression_canonical() does. The caller frees the text. */
char *expression_spell(const struct expression *expression);

/* Appends the window, goal or tolerance, as it is written after a function's operands. */
void expression_spell_settings(const struct expression *expression, GString *out);

static inline struct expression *expression_operand(const struct expression *expression,
                                                    unsigned index)
{
	return g_ptr_array_index(expression->operands, index);
}

/* Whether the operator takes any number of operands, as in a + b + c. */
static inline bool operation_chains(enum operation operation)
{
	return operation == OPERATION_ADD || operation == OPERATION_AND ||
	       operation == OPERATION_OR;
}

static inline bool operation_aggregates(enum operation operation)
{
	return operation >= OPERATION_SUM && operation <= OPERATION_COUNT;
}

static inline bool operation_weighs_time(enum operation operation)
{
	return operation >= OPERATION_TWAVG && operation <= OPERATION_TWMAX;
}

static inline bool operation_needs_window(enum operation operation)
{
	return operation == OPERATION_WAVG || operation_weighs_time(operation);
}

static inline bool operation_fuses(enum operation operation)
{
	return operation == OPERATION_FUSE || operation == OPERATION_FUSE_MIN;
}

static inline bool operation_is_fusion_metric(enum operation operation)
{
	return operation == OPERATION_QUALITY || operation == OPERATION_CONFIDENCE;
}
