/* Guesses what the writer of a mistake meant. */
#include "core/value/duration.h"
#include "query/parser.h"

#define QUOTE_IT "a name that is not a plain word goes in double quotes"
#define PATTERN "a pattern goes in double quotes, as in sum(\"room/*\")"
#define POWER "there are no powers; for a square, write A*A"
#define OPERATORS_ARE "the operators are + - * / < <= > >= == !="

/* The first row that fits is taken. */
static const struct {
	const char *after; /* the token before, or NULL for any */
	const char *symbols;
	const char *advice;
} mistakes[] = {
	{"*", "*", POWER},
	{"*", ")", PATTERN},
	{"=", "<>", OPERATORS_ARE},
	{NULL, "*?[", PATTERN},
	{NULL, "^", POWER},
	{NULL, "&|!", "the logical operators are and, or and not"},
	{NULL, "−–×÷≤≥≠", OPERATORS_ARE},
	{NULL, "'‘’“”", "a name goes in straight double quotes"},
	{NULL, "%", "write 0.05 for 5%; a tolerance comes last, as in A*B@5%"},
	{NULL, ";", "commas separate arguments"},
	{NULL, "(),+-/<>=]", NULL},
};

static const char *advice_for_symbol(struct token previous, struct token found)
{
	gunichar symbol = g_utf8_get_char(found.text.bytes);

	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
		if ((!mistakes[i].after || token_is(previous, mistakes[i].after)) &&
		    g_utf8_strchr(mistakes[i].symbols, -1, symbol))
			return mistakes[i].advice;
	return QUOTE_IT;
}

static const char *advice_for_numeral(struct span text)
{
	g_autofree char *numeral = g_strndup(text.bytes, text.length);
	nanos duration;

	if (duration_parse(text.bytes, text.length, &duration, NULL))
		return "a window comes last in its function, as in avg(A,10m)";
	if (strspn(numeral, "0123456789.eE+-") == text.length)
		return "a number has one point and 64 characters at most, and lies within the "
		       "range of a double";
	return "write * to multiply; " QUOTE_IT;
}

const char *advice_for(struct token previous, struct token found)
{
	bool follows_operand = token_is(previous, ")") ||
	                       (previous.kind != TOKEN_SYMBOL && !token_is_keyword(previous));
	bool follows_number = previous.kind == TOKEN_NUMERAL;

	if (found.kind == TOKEN_UNCLOSED)
		return "its closing quote is missing";
	if (follows_number && (found.kind == TOKEN_WORD || token_is(found, "(")))
		return "write * to multiply; a duration has no space, as in 10m";
	if (follows_number && token_is(found, ","))
		return "a number has no commas, and its decimal mark is a point";
	if (found.kind == TOKEN_SYMBOL)
		return advice_for_symbol(previous, found);
	if (found.kind == TOKEN_NUMERAL && !follows_operand)
		return advice_for_numeral(found.text);
	return QUOTE_IT;
}
