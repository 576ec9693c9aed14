/* Cuts an expression into tokens. */
#pragma once

#include "core/value/name.h"

/* The characters that make quoted text a pattern, and those that a backslash can escape. */
#define WILDCARDS "*?["
#define ESCAPED "\"\\" WILDCARDS

enum token_kind {
	TOKEN_END,
	TOKEN_NUMERAL, /* starts as a number does: 1.5, 10m, or a mistake such as 7203.T */
	TOKEN_WORD,
	TOKEN_QUOTED,
	TOKEN_UNCLOSED, /* a quote that runs to the end */
	TOKEN_SYMBOL,
};

struct token {
	enum token_kind kind;
	struct span text;
};

/* The first token in valid UTF-8, after any spaces. */
struct token token_scan(const char *at, const char *end);

/* Whether it is that word, in any letter case, or that symbol. */
bool token_is(struct token token, const char *text);
bool token_is_keyword(struct token token);

/* Whether a quoted token has one of these characters with no backslash before it. */
bool token_has_unescaped(struct token token, const char *characters);
/* The name that a word or a quoted token stands for. The caller frees it. */
char *token_name(struct token token);

/* Puts the expression, and the column of `place` in it, before the error's message. */
void error_point_at(GError **error, struct span expression, const char *place);
