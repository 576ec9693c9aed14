#include "tests/conversation/grammar.h"

#include "core/value/name.h"
#include "core/value/value.h"
#include "net/http/request.h"
#include "net/io/limits.h"
#include "query/expression.h"

enum { MOST_DEPTH = 3, MOST_JUNK = 24, ROOM_FOR_HEADERS = 2048 };

/* The limit or a neighbour, or somewhat less, as what surrounds a text may count too. */
static size_t near(struct script *script, size_t limit)
{
	if (script_one_in(script, 2))
		return limit - script_choose(script, MIN(limit, 256));
	return limit + 2 - script_choose(script, 5);
}

static size_t near_any_limit(struct script *script)
{
	static const size_t limits[] = {
		VALUE_MAX_LENGTH,    NAME_MAX_LENGTH,       MAX_TOKEN_LENGTH, REQUEST_MAX_BODY,
		MAX_STRANGER_BUFFER, EXPRESSION_MAX_LENGTH, REQUEST_MAX_HEAD, MAX_WORD_SIZE,
	};

	return near(script, script_pick(script, limits));
}

/* Repeats the filler for as long as `out` stays within `length`. */
static void pad(GString *out, const char *filler, size_t length)
{
	size_t size = strlen(filler);
	size_t at = out->len;

	if (at < length)
		g_string_set_size(out, length - (length - at) % size);
	for (size_t i = 0; at < out->len; at++, i = i + 1 < size ? i + 1 : 0)
		out->str[at] = filler[i];
}

void grammar_junk(struct script *script, GString *out)
{
	for (unsigned count = script_choose(script, MOST_JUNK); count > 0; count--)
		g_string_append_c(out, (char)script_choose(script, 256));
}

void grammar_text(struct script *script, GString *out)
{
	pad(out, "x", out->len + (script_one_in(script, 2) ? near_any_limit(script) : 3));
}

static const char *signed_token(struct script *script)
{
	static const char *const grants[] = {
		"'exp':9e9,'subscribe':['A','room/*'],'publish':['A','room/?']",
		"'exp':9e9,'subscribe':['[^B]*'],'publish':['*']",
		"'exp':9e9,'subscribe':['room/1']",
		("'exp':9e9,'subscribe':['A','r*'],"
	         "'limits':{'subscriptions':3,'names':2,'samples':3}"),
		"'exp':9e9,'publish':['A']",
		"'exp':1,'subscribe':['*']",
		"'subscribe':['*']",
	};
	g_autofree char *claims = g_strconcat("{", script_pick(script, grants), "}", NULL);

	return token_forge(HS256_HEADER, claims, G_CHECKSUM_SHA256,
	                   script_one_in(script, 8) ? GRAMMAR_OTHER_SECRET : SIGNING_SECRET);
}

void grammar_token(struct script *script, GString *out)
{
	if (script_one_in(script, 4))
		grammar_text(script, out);
	else if (script->has_only_customers || script_one_in(script, 4))
		g_string_append(out, signed_token(script));
	else
		g_string_append(out, GRAMMAR_TOKEN);
}

void grammar_pace(struct script *script, GString *out)
{
	if (script_one_in(script, 4))
		grammar_value(script, out);
	g_string_append(out, script_word(script, "1ms", "250ms", "60s", "ms", "0", "off"));
}

void grammar_item(struct script *script, GString *out)
{
	size_t start = out->len;

	g_string_append(out, script_word(script, "A", "A", "B", "room/1", "room/é \"\\"));
	if (script_one_in(script, 8))
		pad(out, script_word(script, "n", "\"", "é"),
		    start + near(script, NAME_MAX_LENGTH));
	else if (script_one_in(script, 16))
		grammar_junk(script, out);
}

void grammar_value(struct script *script, GString *out)
{
	size_t start = out->len;

	if (!script_one_in(script, 3)) {
		g_string_append_printf(out, "%u", script_choose(script, 256));
		return;
	}
	g_string_append(out, script_word(script, "-.5", "0.", "+00", "9", "1e-300", "-1e308", "nan",
	                                 "99999999999999999999.", ""));
	if (script_one_in(script, 2))
		pad(out, script_word(script, "0", "9", "12"),
		    start + near(script, VALUE_MAX_LENGTH));
	else if (script_one_in(script, 8))
		grammar_text(script, out);
}

static void append_tolerance(struct script *script, GString *out)
{
	grammar_value(script, out);
	if (script_one_in(script, 4))
		g_string_append_c(out, '%');
}

static void append_term(struct script *script, GString *out, int depth)
{
	switch (script_choose(script, depth < MOST_DEPTH ? 7 : 4)) {
	case 0:
		g_string_append(out, script_word(script, "A", "B", "1", "sum(\"room/*\")"));
		break;
	case 1:
		grammar_value(script, out);
		break;
	case 2:
		g_string_append_c(out, '"');
		grammar_item(script, out);
		g_string_append_c(out, '"');
		break;
	case 3:
		g_string_append(out, script_word(script, "avg(A,last 3)", "max(B,1s)", "change(A)",
		                                 "count(A,every 2)", "wavg(A,B,2s)", "twavg(A,2s)",
		                                 "twmax(B,every 1s)", "estimate(A,0.5)",
		                                 "hysteresis(A,1,2)", "age(B)"));
		break;
	case 4:
		g_string_append(out, script_word(script, "abs(", "-(", "min(A,", "(not "));
		append_term(script, out, depth + 1);
		g_string_append_c(out, ')');
		break;
	default:
		append_term(script, out, depth + 1);
		g_string_append(out, script_word(script, "+", "-", "*", "/", ">", " and "));
		append_term(script, out, depth + 1);
	}
}

static void append_tuple(struct script *script, GString *out)
{
	g_string_append_c(out, '[');
	for (size_t others = script_choose(script, TUPLE_MAX_PARTS + 1); others > 0; others--)
		g_string_append(out, script_word(script, "A,", "B,", "1,"));
	append_term(script, out, 0);
	g_string_append_c(out, ']');
}

static void append_expression(struct script *script, GString *out)
{
	size_t start = out->len;
	size_t nesting = script_one_in(script, 16) ? near(script, EXPRESSION_MAX_NESTING) : 0;

	g_string_append_c(out, '=');
	if (script_one_in(script, 6)) {
		append_tuple(script, out);
		return;
	}
	pad(out, "(", out->len + nesting);
	append_term(script, out, 0);
	pad(out, ")", out->len + nesting);
	if (script_one_in(script, 8))
		pad(out, script_word(script, " ", " ", " ", "+A"),
		    start + near(script, EXPRESSION_MAX_LENGTH));
}

/* Spaces after the @ count toward no limit but the protocol's own. */
static void append_padded_channel(struct script *script, GString *out)
{
	size_t start = out->len;

	g_string_append(out, script_word(script, "=1+1@", "=A@"));
	if (script_one_in(script, 4))
		pad(out, " ", start + REQUEST_MAX_HEAD - ROOM_FOR_HEADERS);
	else
		pad(out, " ", start + near_any_limit(script) - 1);
	g_string_append_c(out, '1');
}

void grammar_channel(struct script *script, GString *out)
{
	if (script_one_in(script, 6)) {
		append_padded_channel(script, out);
		return;
	}
	(script_one_in(script, 3) ? append_expression : grammar_item)(script, out);
	if (script_one_in(script, 2))
		append_tolerance(script, g_string_append_c(out, '@'));
}

void grammar_pattern(struct script *script, GString *out)
{
	size_t start = out->len;

	g_string_append(out, script_word(script, "*", "room/*", "[A-B]", "?", "[^a]*", "A", "[\\"));
	if (script_one_in(script, 6))
		pad(out, script_word(script, "*", "?", "n"), start + near(script, NAME_MAX_LENGTH));
	else if (script_one_in(script, 16))
		grammar_junk(script, out);
	if (script_one_in(script, 2))
		append_tolerance(script, g_string_append_c(out, '@'));
}
