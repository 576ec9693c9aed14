#include "net/resp/parser.h"

#include "base/resp.h"
#include "net/io/limits.h"

enum { TLS_HANDSHAKE_BYTE = 0x16 };

static G_GNUC_NO_INLINE ssize_t unexpected(struct resp_fault fault, GError **error)
{
	/* What follows might be a token, so only one byte is shown. */
	error_set(error, "expected %s, not %s", fault.expected, quote_bytes(fault.found, 1).text);
	return RESP_MALFORMED;
}

static G_GNUC_NO_INLINE ssize_t past_limit(const char *what, int limit, const char *unit,
                                           GError **error)
{
	error_set(error, "%s has at most %d %s", what, limit, unit);
	return RESP_MALFORMED;
}

G_ALWAYS_INLINE static inline ssize_t parse_bulk(struct span *contents, struct span input,
                                                 GError **error)
{
	struct resp_fault fault;
	ssize_t size = resp_read_bulk(contents, input, MAX_WORD_SIZE, &fault);

	if (G_LIKELY(size >= 0))
		return size;
	return size == RESP_TOO_LONG ? past_limit("an argument", MAX_WORD_SIZE, "bytes", error)
	                             : unexpected(fault, error);
}

ssize_t resp_parse_bulk(struct span *contents, struct span input, GError **error)
{
	return parse_bulk(contents, input, error);
}

/* Checks that a long request has arrived whole, before memory is allocated for its words. */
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

static inline ssize_t parse_words(struct span *words, size_t count, struct span input, size_t size,
                                  GError **error)
{
	for (size_t i = 0; i < count; i++) {
		ssize_t word = parse_bulk(&words[i], span_after(input, size), error);

		if (word <= 0)
			return word;
		size += (size_t)word;
	}
	return (ssize_t)size;
}

static G_GNUC_NO_INLINE ssize_t parse_long_array(struct resp_request *request,
                                                 struct resp_progress *progress, struct span input,
                                                 size_t header, GError **error)
{
	if (request->count > MAX_COMMAND_WORDS)
		return past_limit("a command", MAX_COMMAND_WORDS - 1, "arguments", error);
	ssize_t rest = scan_words(progress, request->count, span_after(input, header), error);

	if (rest <= 0)
		return rest;
	request->words = g_new(struct span, request->count);
	return parse_words(request->words, request->count, input, header, error);
}

static ssize_t parse_array(struct resp_request *request, struct resp_progress *progress,
                           struct span input, GError **error)
{
	struct resp_fault fault;
	ssize_t header = resp_read_header(&request->count, input, &fault);

	if (header <= 0)
		return header == RESP_MALFORMED ? unexpected(fault, error) : header;
	if (request->count > FEW_WORDS)
		return parse_long_array(request, progress, input, (size_t)header, error);
	return parse_words(request->few_words, request->count, input, (size_t)header, error);
}

ssize_t resp_parse_line(struct span *line, struct span input, GError **error)
{
	ssize_t size = resp_read_line(line, input, MAX_WORD_SIZE);

	return size == RESP_TOO_LONG ? past_limit("a line", MAX_WORD_SIZE, "bytes", error) : size;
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
			return RESP_MALFORMED;
		}
		while (!is_quoted && next < end && !g_ascii_isspace(*next))
			next++;
		if (count < most)
			words[count] = (struct span){start, (size_t)(next - start)};
		count++;
	}
	return (ssize_t)count;
}

static G_GNUC_NO_INLINE ssize_t parse_inline(struct resp_request *request, struct span input,
                                             GError **error)
{
	struct span line;

	if (input.bytes[0] == TLS_HANDSHAKE_BYTE) {
		error_set(error, "this port does not use TLS");
		return RESP_MALFORMED;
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
		return RESP_INCOMPLETE;
	return input.bytes[0] == '*' ? parse_array(request, progress, input, error)
	                             : parse_inline(request, input, error);
}
