/*
 * The shift-and algorithm, which never backtracks: bit n of the state is set while the first n
 * elements of the pattern match what has been read.
 */
#include "core/value/pattern.h"

#include <stdint.h>

enum { WORD_BITS = 64, MAX_WORDS = NAME_MAX_LENGTH / WORD_BITS + 1, BYTES = 256 };

struct pattern {
	size_t elements; /* not counting stars */
	size_t words;
	const char *outline;
	size_t stem_length;
	bool is_prefix;            /* plain bytes and then one star, as most patterns are */
	uint64_t stars[MAX_WORDS]; /* the states that any byte keeps */
	uint64_t advances[];       /* for each byte, the states that it may lead to */
};

static void set_bit(uint64_t *bits, size_t bit)
{
	bits[bit / WORD_BITS] |= UINT64_C(1) << bit % WORD_BITS;
}

static unsigned char read_literal(const char **at, const char *end)
{
	if (**at == '\\' && *at + 1 < end)
		++*at;
	return (unsigned char)*(*at)++;
}

static bool read_class(const char **at, const char *end, bool accepts[BYTES])
{
	bool negated = *at < end && **at == '^';

	*at += negated;
	memset(accepts, negated, BYTES);
	while (*at < end && **at != ']') {
		unsigned char first = read_literal(at, end);
		unsigned char last = first;

		if (end - *at >= 2 && **at == '-' && (*at)[1] != ']') {
			++*at;
			last = read_literal(at, end);
		}
		memset(accepts + MIN(first, last), !negated, (size_t)ABS(last - first) + 1);
	}
	return *at < end && *(*at)++ == ']';
}

static bool read_element(const char **at, const char *end, bool accepts[BYTES], char *outline)
{
	char first = **at;

	memset(accepts, first == '?', BYTES);
	if (first == '?' || first == '[') {
		++*at;
		*outline = PATTERN_GAP;
	} else {
		*outline = (char)read_literal(at, end);
		accepts[(unsigned char)*outline] = true;
	}
	return first != '[' || read_class(at, end, accepts);
}

static bool compile(struct pattern *pattern, const char *at, const char *end, char *outline)
{
	bool accepts[BYTES];

	for (; at < end; outline++) {
		if (*at == '*') {
			set_bit(pattern->stars, pattern->elements);
			*outline = PATTERN_GAP;
			at++;
			continue;
		}
		if (!read_element(&at, end, accepts, outline))
			return false;
		pattern->elements++;
		accepts[PATTERN_GAP] = false;
		for (size_t byte = 0; byte < BYTES; byte++)
			if (accepts[byte])
				set_bit(pattern->advances + byte * pattern->words,
				        pattern->elements);
	}
	return true;
}

/* The limit on length is what keeps a pattern's states within MAX_WORDS. */
static bool check_text(struct span text, GError **error)
{
	if (name_is_expression(text))
		return error_set(error, "%s is an expression, not a pattern",
		                 quote_span(text).text);
	if (text.length > NAME_MAX_LENGTH)
		return error_set(error, "the pattern %s has %zu bytes, and the limit is %d",
		                 quote_span(text).text, text.length, NAME_MAX_LENGTH);
	return name_check(text, error);
}

struct pattern *pattern_new(struct span text, GError **error)
{
	if (!check_text(text, error))
		return NULL;
	size_t words = text.length / WORD_BITS + 1;
	size_t size = sizeof(struct pattern) + BYTES * words * sizeof(uint64_t);
	struct pattern *pattern = g_malloc0(size + text.length + 1);
	char *outline = (char *)pattern + size;

	pattern->words = words;
	if (!compile(pattern, text.bytes, text.bytes + text.length, outline)) {
		pattern_free(pattern);
		error_set(error, "the pattern %s has a [ with no ]", quote_span(text).text);
		return NULL;
	}
	pattern->outline = outline;
	pattern->stem_length = (size_t)(strchrnul(outline, PATTERN_GAP) - outline);
	pattern->is_prefix = pattern->stem_length == pattern->elements &&
	                     strlen(outline) == pattern->elements + 1;
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	g_free(pattern);
}

bool pattern_matches(const struct pattern *pattern, struct span name)
{
	if (pattern->is_prefix)
		return span_starts_with(name, pattern_stem(pattern));
	uint64_t state[MAX_WORDS] = {1};
	uint64_t alive = 1;

	for (size_t i = 0; i < name.length && alive; i++) {
		const uint64_t *advances =
			pattern->advances + (unsigned char)name.bytes[i] * pattern->words;
		uint64_t carry = 0;

		alive = 0;
		for (size_t word = 0; word < pattern->words; word++) {
			uint64_t before = state[word];

			state[word] = ((before << 1 | carry) & advances[word]) |
			              (before & pattern->stars[word]);
			carry = before >> (WORD_BITS - 1);
			alive |= state[word];
		}
	}
	return state[pattern->elements / WORD_BITS] >> pattern->elements % WORD_BITS & 1;
}

const char *pattern_outline(const struct pattern *pattern)
{
	return pattern->outline;
}

struct span pattern_stem(const struct pattern *pattern)
{
	return (struct span){pattern->outline, pattern->stem_length};
}

struct span pattern_prefix(struct span text)
{
	size_t length = 0;

	while (length < text.length && !strchr("*?[\\", text.bytes[length]))
		length++;
	return (struct span){text.bytes, length};
}
