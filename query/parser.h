/* What the parser's files share: parser.c reads operators, and call.c reads functions' calls. */
#pragma once

#include "query/expression.h"
#include "query/scanner.h"

struct parser {
	struct span text;
	struct token token; /* the next one to be taken */
	struct token previous;
	unsigned depth;
	unsigned patterns;
	GError **error;
};

struct token parser_peek(const struct parser *parser);
struct token parser_take(struct parser *parser);
bool parser_accept(struct parser *parser, const char *text);

/* These set the error, and return false. */
bool parser_fail(struct parser *parser, const char *place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
bool parser_expected(struct parser *parser, const char *what);

/* What the writer of an unexpected token probably meant, or NULL. */
const char *advice_for(struct token previous, struct token found);

/* Takes a number, and returns its shortest spelling, which the caller frees. */
char *parse_number(struct parser *parser);
/* Takes an expression whose operators bind at least as tightly as `loosest`. */
struct expression *parse_expression(struct parser *parser, enum binding loosest);
/* Takes a function's name and its arguments in brackets. */
struct expression *parse_call(struct parser *parser);
/* Whether a call's arguments suit its function. */
bool check_call(struct parser *parser, const struct expression *call);
