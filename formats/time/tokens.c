#include "formats/time/tokens.h"

#include "common/text.h"

static bool is_noise_word(struct span word)
{
	return text_one_of(
		word, "t|d|st|nd|rd|th|at|of|de|uhr|mon|tue|tues|wed|thu|thur|thurs|fri|sat|sun|"
		      "monday|tuesday|wednesday|thursday|friday|saturday|sunday");
}

/* Counts only Latin letters, because the characters in a CJK date separate its fields. */
static size_t letter_width(const char *at, const char *end)
{
	if (at == end || !(*at & 0x80))
		return at < end && g_ascii_isalpha(*at);
	gunichar character = g_utf8_get_char_validated(at, end - at);

	return character >= U'À' && character <= U'ÿ' ? 2 : 0;
}

static const char *scan_token(struct token *token, const char *at, const char *end)
{
	const char *start = at;

	for (; at < end && g_ascii_isdigit(*at); at++)
		if (token->digits++ < MOST_DIGITS)
			token->number = token->number * 10 + (*at - '0');
	while (!token->digits && letter_width(at, end))
		at += letter_width(at, end);
	token->text = span_between(start, at);
	return at;
}

/* The width of a gap: a space of any kind, or the character that follows a field in CJK dates. */
static size_t gap_width(const char *at, const char *end)
{
	gunichar character = g_utf8_get_char_validated(at, end - at);
	bool is_gap = g_unichar_isspace(character) || character == U'年' || character == U'月' ||
	              character == U'日' ||
	              (character < 128 && character && strchr("()[]", (int)character));

	return is_gap ? (size_t)(g_utf8_next_char(at) - at) : 0;
}

/*
 * A span is read as its start, so the "- 10:00" of "09:00 - 10:00" is no offset from UTC. ISO 8601
 * has a slash before the end or the length: "2021-03-04T09:00/2021-03-04T10:00", ".../PT1H".
 */
static const char *end_of_start(struct span text)
{
	const char *end = text.bytes + text.length;
	const char *colon = memchr(text.bytes, ':', text.length);
	const char *dash = colon ? memmem(colon, (size_t)(end - colon), " - ", 3) : NULL;
	const char *slash = text.length > 10 && text.bytes[4] == '-'
	                            ? memchr(text.bytes, '/', text.length)
	                            : NULL;

	if (slash && end - slash > 3 && (slash[1] == 'P' || (end - slash > 5 && slash[5] == '-')))
		return slash;
	return dash && memchr(dash, ':', (size_t)(end - dash)) ? dash : end;
}

static bool ends_offset(const struct token *last)
{
	char sign = (last->before == ':' ? last - 1 : last)->before;

	return last->digits && (sign == '+' || sign == '-');
}

/* Brackets after an offset are ignored, as they repeat it by name: "+0100 (Paris Time)". */
bool tokens_split(struct token tokens[static TOKEN_ROOM], struct span text)
{
	const char *end = end_of_start(text);
	struct token *token = tokens;

	*token = (struct token){0};
	for (const char *at = text.bytes; at < end;) {
		if (*at == 'h' && token > tokens && end - at > 2 && g_ascii_isdigit(at[-1]) &&
		    g_ascii_isdigit(at[1]) && g_ascii_isdigit(at[2])) {
			token->before = ':'; /* as in the French "11h30" */
			at++;
		} else if (g_ascii_isalnum(*at)) {
			if (token == tokens + MOST_TOKENS)
				return false;
			at = scan_token(token, at, end);
			if (token->digits || !is_noise_word(token->text))
				*++token = (struct token){0};
			else
				*token = (struct token){.before = ' '};
		} else if (*at && strchr("-/.:,+_'", *at)) {
			token->before = *at++;
		} else if ((*at == '(' || *at == '[') && token - tokens > 4 &&
		           ends_offset(token - 1)) {
			break;
		} else if (gap_width(at, end)) {
			at += gap_width(at, end);
			token->before = (char)(token->before ? token->before : ' ');
		} else {
			return false;
		}
	}
	token[0] = token[1] = token[2] = (struct token){0};
	return true;
}
