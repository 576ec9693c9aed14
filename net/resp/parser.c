#include "net/resp/parser.h"

#include "net/io/limits.h"

enum { INCOMPLETE = 0, MALFORMED = -1, MOST_DIGITS = 18, TLS_HANDSHAKE_BYTE = 0x16 };

static G_GNUC_NO_INLINE ssize_t unexpected(const char *expected, struct span found, GError **error)
{
	/* What follows might be a token, so only one byte is shown. */
	error_set(error, "expected %s, not %s", expected, quote_bytes(found.bytes, 1).text);
	return MALFORMED;
}

static G_GNUC_NO_INLINE ssize_t past_limit(const char *what, int limit, const char *unit,
                                           GError **error)
{
	error_set(error, "%s has at most %d %s", what, limit, unit);
	return MALFORMED;
}

/* Reads the CR LF that comes after `size` bytes, and returns the size with it. */
static inline ssize_t parse_end(struct span input, size_t size, GError **error)
{
	if (input.length < size + 2)
		return INCOMPLETE;
	if (memcmp(input.bytes + size, "\r\n", 2) != 0)
		return unexpected("CR LF", span_after(input, size + (input.bytes[size] == '\r')),
		                  error);
	return (ssize_t)size + 2;
}

/* Reads the like of "$12\r\n", whose first byte the caller has seen. */
static inline ssize_t parse_header(size_t *number, struct span input, GError **error)
{
	size_t size = 1;

	for (*number = 0; size < input.length && size <= MOST_DIGITS; size++) {
		unsigned digit = (unsigned)input.bytes[size] - '0';

		if (digit > 9)
			break;
		*number = *number * 10 + digit;
	}
	if (size == 1 && input.length > 1)
		return unexpected("a length", span_after(input, 1), error);
	return parse_end(input, size, error);
}

G_ALWAYS_INLINE static inline ssize_t parse_bulk(struct span *contents, struct span input,
                                                 GError **error)
{
	if (input.length == 0)
		return INCOMPLETE;
	if (input.bytes[0] != '$')
		return unexpected("\"$\"", input, error);
	ssize_t header = parse_header(&contents->length, input, error);

	if (header <= 0)
		return header;
	if (contents->length > MAX_WORD_SIZE)
		return past_limit("an argument", MAX_WORD_SIZE, "bytes", error);
	contents->bytes = input.bytes + header;
	return parse_end(input, (size_t)header + contents->length, error);
}

ssize_t resp_parse_bulk(struct span *contents, struct span input, GError **error)
{
	return parse_bulk(contents, input, error);
}

/* Sees a long request to its end, before any memory is spent on it. */
static ssize_t scan_words(struct resp_progress *progress, size_t count, struct span input,
                          GError **error)
{
	for (struct span word; progress->words < count; progress->words++) {
		ssize_t size = parse_bulk(&word, span_after(input, progress->bytes), error);

		if (size <= 0)
			return size;
		progress->bytes += (uint32_t)size;
		if (progress->bytes > MAX_COMMAND_SIZE)
			return past_limit("a command", MAX_COMMAND_SIZE, "bytes", error);
	}
	ssize_t size = progress->bytes;

	*progress = (struct resp_progress){0};
	return size;
}

static ssize_t parse_array(struct resp_request *request, struct resp_progress *progress,
                           struct span input, GError **error)
{
	ssize_t size = parse_header(&request->count, input, error);

	if (size <= 0)
		return size;
	if (request->count > MAX_COMMAND_WORDS)
		return past_limit("a command", MAX_COMMAND_WORDS - 1, "arguments", error);
	if (request->count > FEW_WORDS) {
		ssize_t rest = scan_words(progress, request->count, span_after(input, (size_t)size),
		                          error);

		if (rest <= 0)
			return rest;
		request->words = g_new(struct span, request->count);
	}
	for (size_t i = 0; i < request->count; i++) {
		ssize_t word =
			parse_bulk(&request->words[i], span_after(input, (size_t)size), error);

		if (word <= 0)
			return word;
		size += word;
	}
	return size;
}

ssize_t resp_parse_line(struct span *line, struct span input, GError **error)
{
	const char *end = memchr(input.bytes, '\n', MIN(input.length, MAX_WORD_SIZE));

	if (!end && input.length >= MAX_WORD_SIZE)
		return past_limit("a line", MAX_WORD_SIZE, "bytes", error);
	if (!end)
		return INCOMPLETE;
	*line = (struct span){input.bytes, (size_t)(end - input.bytes)};
	if (line->length > 0 && end[-1] == '\r')
		line->length--;
	return end + 1 - input.bytes;
}

/* Stores the first `most` words. A word that starts with a quote runs to the next of its kind. */
static ssize_t split_words(struct span *words, size_t most, struct span line, GError **error)
{
	const char *end = line.bytes + line.length;
	size_t count = 0;

	for (const char *next = line.bytes; next < end; next++) {
		if (g_ascii_isspace(*next))
			continue;
		bool is_quoted = *next == '"' || *next == '\'';
		const char *start = next + is_quoted;

		if (is_quoted)
			next = memchr(start, *next, (size_t)(end - start));
		if (!next) {
			error_set(error, "a quote is not closed");
			return MALFORMED;
		}
		while (!is_quoted && next < end && !g_ascii_isspace(*next))
			next++;
		if (count < most)
			words[count] = (struct span){start, (size_t)(next - start)};
		count++;
	}
	return (ssize_t)count;
}

static ssize_t parse_inline(struct resp_request *request, struct span input, GError **error)
{
	struct span line;

	if (input.bytes[0] == TLS_HANDSHAKE_BYTE) {
		error_set(error, "this port does not use TLS");
		return MALFORMED;
	}
	ssize_t size = resp_parse_line(&line, input, error);

	if (size <= 0)
		return size;
	ssize_t count = split_words(request->words, FEW_WORDS, line, error);

	if (count < 0)
		return count;
	request->count = (size_t)count;
	if (request->count > FEW_WORDS) {
		request->words = g_new(struct span, request->count);
		split_words(request->words, request->count, line, NULL);
	}
	return size;
}

ssize_t resp_parse_request(struct resp_request *request, struct resp_progress *progress,
                           struct span input, GError **error)
{
	request->words = request->few_words;
	if (input.length == 0)
		return INCOMPLETE;
	return input.bytes[0] == '*' ? parse_array(request, progress, input, error)
	                             : parse_inline(request, input, error);
}
