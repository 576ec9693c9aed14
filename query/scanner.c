#include "query/scanner.h"

static const char *skip_word(const char *at, const char *end)
{
	for (; at < end; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (!g_unichar_isalnum(character) && !g_unichar_ismark(character) && *at != '_' &&
		    *at != '.')
			break;
	}
	return at;
}

static const char *skip_numeral(const char *at, const char *end)
{
	at = skip_word(at, end);
	bool has_signed_exponent =
		at < end && g_ascii_tolower(at[-1]) == 'e' && (*at == '-' || *at == '+');

	return has_signed_exponent ? skip_word(at + 1, end) : at;
}

static bool is_escape(const char *at, const char *end)
{
	return *at == '\\' && at + 1 < end && strchr(ESCAPED, at[1]);
}

static const char *find_unescaped(const char *at, const char *end, const char *characters)
{
	while (at < end && !strchr(characters, *at))
		at += 1 + is_escape(at, end);
	return at;
}

static struct token token_between(enum token_kind kind, const char *start, const char *end)
{
	return (struct token){kind, {start, (size_t)(end - start)}};
}

struct token token_scan(const char *at, const char *end)
{
	while (at < end && g_unichar_isspace(g_utf8_get_char(at)))
		at = g_utf8_next_char(at);
	if (at == end)
		return token_between(TOKEN_END, at, at);
	const char *next = g_utf8_next_char(at);

	if (g_ascii_isdigit(*at) || *at == '.')
		return token_between(TOKEN_NUMERAL, at, skip_numeral(at, end));
	if (g_unichar_isalpha(g_utf8_get_char(at)) || *at == '_' ||
	    (*at == '^' && next < end && g_ascii_isalpha(*next)))
		return token_between(TOKEN_WORD, at, skip_word(next, end));
	if (*at == '"') {
		next = find_unescaped(next, end, "\"");
		return next < end ? token_between(TOKEN_QUOTED, at, next + 1)
		                  : token_between(TOKEN_UNCLOSED, at, end);
	}
	next += next < end &&
	        (*next == '=' ? strchr("<>=!", *at) != NULL : *at == '<' && *next == '>');
	return token_between(TOKEN_SYMBOL, at, next);
}

bool token_is(struct token token, const char *text)
{
	return token.text.length == strlen(text) &&
	       !g_ascii_strncasecmp(token.text.bytes, text, token.text.length);
}

bool token_is_keyword(struct token token)
{
	return token_is(token, "and") || token_is(token, "or") || token_is(token, "not");
}

bool token_has_unescaped(struct token token, const char *characters)
{
	const char *end = token.text.bytes + token.text.length;

	return token.kind == TOKEN_QUOTED &&
	       find_unescaped(token.text.bytes, end, characters) < end;
}

char *token_name(struct token token)
{
	bool is_quoted = token.kind == TOKEN_QUOTED;
	const char *end = token.text.bytes + token.text.length - is_quoted;
	GString *name = g_string_sized_new(token.text.length);

	for (const char *at = token.text.bytes + is_quoted; at < end; at++) {
		at += is_escape(at, end);
		g_string_append_c(name, *at);
	}
	return g_string_free(name, false);
}

void error_point_at(GError **error, struct span expression, const char *place)
{
	g_prefix_error(error, "%s, column %ld: ", quote_span(expression).text,
	               g_utf8_pointer_to_offset(expression.bytes, place) + 1);
}
