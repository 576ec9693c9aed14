/*
 * What clients of any protocol talk about. Most of it is valid and names the same few items, so
 * that values get delivered. The rest has a length near one of the limits, or is arbitrary bytes.
 */
#pragma once

#include "tests/conversation/script.h"
#include "tests/support/signing.h"

/* Nodes with tokens take those that one of these has signed, and may change to the other. */
#define GRAMMAR_OTHER_SECRET SIGNING_SECRET " too"

/* A value of the item B, which no signed token names. It is longer than any junk. */
#define GRAMMAR_SECRET_DIGITS "86753098675309867530986753"

/* It grants every role, at a node that has tokens. */
#define GRAMMAR_TOKEN "0123456789abcdef"

/* Each of these appends to `out`. */
typedef void grammar_rule(struct script *script, GString *out);

grammar_rule grammar_item;
grammar_rule grammar_value;
grammar_rule grammar_channel; /* an item or an expression, perhaps with a tolerance */
grammar_rule grammar_pattern; /* likewise perhaps with a tolerance */
grammar_rule grammar_token;
grammar_rule grammar_pace;
grammar_rule grammar_text; /* letters, of any length */
grammar_rule grammar_junk; /* a few bytes straight from the script */
