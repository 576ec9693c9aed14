#include "formats/line.h"

#include "common/text.h"
#include "formats/number.h"

static const char *end_of(struct span text)
{
	return text.bytes + text.length;
}

static bool has(struct span text, char character)
{
	return memchr(text.bytes, character, text.length);
}

/* Spreadsheets leave separators after the last cell. */
static struct span trim_separators(struct span text)
{
	text = text_trim(text);
	while (text.length > 0 && (end_of(text)[-1] == ',' || end_of(text)[-1] == ';'))
		text = text_trim(span_between(text.bytes, end_of(text) - 1));
	return text;
}

static bool is_word(struct span text)
{
	return text.length == 0 || g_ascii_isalpha(text.bytes[0]);
}

static bool is_quoted(struct span text)
{
	return text.length >= 2 && text.bytes[0] == '"' && end_of(text)[-1] == '"';
}

static struct span unquote(struct span text)
{
	return is_quoted(text) ? span_between(text.bytes + 1, end_of(text) - 1) : text;
}

/* Where the last word, or the last quoted cell, starts. */
static const char *last_word(struct span text)
{
	const char *at = end_of(text);

	if (at[-1] == '"' && (at = memrchr(text.bytes, '"', text.length - 1)))
		return at;
	for (at = end_of(text); at > text.bytes && at[-1] != ' ' && at[-1] != ';';)
		at--;
	return at;
}

/* In "temp 21,5" the comma may end the name or belong to the number. */
static bool may_be_one_number(struct span before, struct span word)
{
	struct number_form form;
	struct value number;

	return before.length > 0 && !is_word(word) &&
	       number_examine(&number, &form, word, DECIMAL_UNKNOWN, NULL);
}

/* Where the value starts in a line with no tab, or NULL if that is ambiguous. */
static const char *find_value(struct span text)
{
	struct span word = span_between(last_word(text), end_of(text));
	struct span before = text_trim(span_between(text.bytes, word.bytes));
	const char *comma = is_quoted(word) ? NULL : memrchr(word.bytes, ',', word.length);
	bool is_set_off = is_quoted(before) || trim_separators(before).length < before.length;

	if (comma && !may_be_one_number(before, word)) {
		before = span_between(text.bytes, comma + 1);
		word.bytes = comma + 1;
	} else if (!is_set_off) {
		return comma ? NULL : word.bytes;
	}
	struct span item = trim_separators(before);
	char separator = end_of(before)[-1];

	return !is_quoted(item) && has(item, separator) ? NULL : word.bytes;
}

static bool split(struct span text, struct span *item, struct span *value, GError **error)
{
	const char *tab = memrchr(text.bytes, '\t', text.length);
	const char *start = tab ? tab : find_value(text);

	if (!start)
		return error_set(
			error,
			"in %s it is not clear where the name ends; put a tab after it, or "
			"double quotes around it",
			quote_span(text).text);
	*item = span_between(text.bytes, start);
	*item = unquote(tab ? text_trim(*item) : trim_separators(*item));
	*value = unquote(text_trim(span_between(start, end_of(text))));
	if (item->length > 2 && end_of(*item)[-1] == '=' && end_of(*item)[-2] == ' ')
		*item = text_trim(span_between(item->bytes, end_of(*item) - 1));
	return start > text.bytes ||
	       error_set(error, "%s is not an item and a value, like AAPL 101.10",
	                 quote_span(text).text);
}

static bool read_value(struct value *value, struct span item, struct span text, GError **error)
{
	if (value_parse(value, text.bytes, text.length, NULL))
		return true;
	/* A word like "on" is not read as a value, as it may end a name whose value is missing. */
	if (!is_word(text))
		return number_require(value, text, DECIMAL_UNKNOWN, error);
	*value = (struct value){.kind = VALUE_ABSENT};
	if (text_one_of(item, "item|name|symbol") && text_one_of(text, "value|price"))
		return true;
	return value_parse(value, text.bytes, text.length, error);
}

bool line_check_item(struct span item, GError **error)
{
	if (name_is_expression(item))
		return error_set(error, "%s starts with \"=\", as only expressions do",
		                 quote_span(item).text);
	return name_check(item, error);
}

bool line_parse(struct line *line, struct span text, GError **error)
{
	struct span item = {0};
	struct span value = {0};

	text = trim_separators(text_without_bom(text));
	line->value.kind = VALUE_ABSENT;
	if (text.length == 0 ||
	    (text.bytes[0] == '#' && (text.length == 1 || text.bytes[1] == ' ')))
		return true;
	if (!split(text, &item, &value, error) || !line_check_item(item, error) ||
	    !read_value(&line->value, item, value, error))
		return false;
	*(char *)mempcpy(line->item, item.bytes, MIN(item.length, sizeof(line->item) - 1)) = '\0';
	return true;
}
