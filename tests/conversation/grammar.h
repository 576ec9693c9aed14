/*
 * What clients of any protocol talk about. Most of it is valid and names the same few items, so
 * that values get delivered. The rest has a length near one of the limits, or is arbitrary bytes.
 */
#pragma once

#include "tests/conversation/script.h"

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
