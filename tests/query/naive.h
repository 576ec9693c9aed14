/* Random expressions, and an evaluator that works each result out from the whole history. */
#pragma once

#include "base/nanos.h"

#include <glib.h>

#include <gmp.h>

enum { NAIVE_ITEMS = 4, NAIVE_STEPS = 60 };

/* Items are called A to D. In the first event only time passes. */
struct naive_event {
	nanos time;
	int item;       /* -1 if only time passes */
	char value[32]; /* empty if the item expires */
};

struct naive;

struct naive *naive_new(GRand *random, int depth);
/* A random expression whose value depends on the past if `has_history`, and otherwise does not. */
struct naive *naive_new_with(GRand *random, int depth, bool has_history);
void naive_free(struct naive *naive);
const char *naive_text(const struct naive *naive);

/* Call this for each step in turn, from 0. Returns whether the result is that text. */
bool naive_agrees(struct naive *naive, const struct naive_event *history, int step,
                  const char *text);
/* The result itself. Only an expression with a history needs the earlier steps first. */
double naive_value(struct naive *naive, const struct naive_event *history, int step);

/* Whether the copy is the value, or less than the tolerance from it. NaN is near only NaN. */
bool naive_is_near(const char *copy, const char *value, const char *tolerance);
