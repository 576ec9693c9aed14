#include "common/http_client.h"

#include "common/text.h"

#include <string.h>

enum { CONNECT_SECONDS = 10, SILENT_SECONDS = 30, TOTAL_SECONDS = 3600, MOST_REDIRECTS = 5 };
enum { ANY_HEADER = MAX_WBITS + 32 }; /* has zlib accept its own header, or gzip's */

bool http_is_url(const char *location)
{
	const char *scheme = g_uri_peek_scheme(location);

	return scheme && g_str_has_prefix(location + strlen(scheme), "://");
}

char *http_display_url(const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED, NULL);

	if (!uri)
		return g_strdup("the URL");
	return g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY |
	                                            G_URI_HIDE_FRAGMENT);
}

const char *http_transfer_header(const struct http_transfer *transfer, const char *name)
{
	struct curl_header *header;

	return curl_easy_header(transfer->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
	               ? header->value
	               : NULL;
}

static bool refuse_size(const struct http_transfer *transfer, GError **error)
{
	g_autofree char *limit = g_format_size_full(transfer->limit, G_FORMAT_SIZE_IEC_UNITS);

	return error_set(error, "the answer is larger than the limit of %s", limit);
}

static bool store(struct http_transfer *transfer, const void *bytes, size_t count)
{
	if (count > transfer->room)
		return refuse_size(transfer, &transfer->fault);
	transfer->room -= count;
	return fwrite(bytes, 1, count, transfer->body) == count;
}

/* Some servers send "deflate" without the zlib header that it should have. */
static bool choose_decoding(struct http_transfer *transfer, unsigned char first_byte)
{
	enum { UNSUPPORTED, GZIP, X_GZIP, DEFLATE, IDENTITY, NONE };
	const char *encoding = http_transfer_header(transfer, "Content-Encoding");
	unsigned choice = text_one_of(span_of(encoding && *encoding ? encoding : "none"),
	                              "gzip|x-gzip|deflate|identity|none");
	bool is_raw = choice == DEFLATE && (first_byte & 0x0f) != Z_DEFLATED;

	if (choice == UNSUPPORTED)
		return error_set(&transfer->fault, "the answer is packed as %s; only gzip is read",
		                 quote(encoding).text);
	transfer->decoding = choice >= IDENTITY ? DECODING_NONE : DECODING_UNFINISHED;
	return inflateReset2(&transfer->inflater, is_raw ? -MAX_WBITS : ANY_HEADER) == Z_OK;
}

/* libcurl can unpack a body itself, but does not notice if the packed stream ends early. */
static bool unpack(struct http_transfer *transfer, char *bytes, size_t count)
{
	z_stream *inflater = &transfer->inflater;
	unsigned char unpacked[1 << 14];

	inflater->next_in = (unsigned char *)bytes;
	inflater->avail_in = (unsigned)count;
	do {
		/* gzip allows one stream to follow another. */
		if (transfer->decoding == DECODING_FINISHED)
			inflateReset(inflater);
		inflater->next_out = unpacked;
		inflater->avail_out = sizeof(unpacked);
		int result = inflate(inflater, Z_NO_FLUSH);

		if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
			return error_set(&transfer->fault, "the packed answer is damaged");
		transfer->decoding =
			result == Z_STREAM_END ? DECODING_FINISHED : DECODING_UNFINISHED;
		if (!store(transfer, unpacked, sizeof(unpacked) - inflater->avail_out))
			return false;
	} while (inflater->avail_in > 0 ||
	         (inflater->avail_out == 0 && transfer->decoding == DECODING_UNFINISHED));
	return true;
}

static size_t take_body(char *bytes, G_GNUC_UNUSED size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;

	if (count == 0 || (transfer->decoding == DECODING_UNKNOWN &&
	                   !choose_decoding(transfer, (unsigned char)bytes[0])))
		return 0;
	bool is_taken = transfer->decoding == DECODING_NONE ? store(transfer, bytes, count)
	                                                    : unpack(transfer, bytes, count);

	return is_taken ? count : 0;
}

struct http_transfer *http_transfer_new(const char *url, uint64_t limit)
{
	struct http_transfer *transfer = g_new0(struct http_transfer, 1);
	CURL *curl = curl_easy_init();

	transfer->curl = curl;
	transfer->limit = limit;
	abort_unless_allocated(inflateInit(&transfer->inflater) == Z_OK);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR,
	                 g_strcmp0(g_uri_peek_scheme(url), "https") ? "http,https" : "https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)limit);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
	curl_easy_setopt(curl, CURLOPT_HTTP_CONTENT_DECODING, 0L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "nearcast/" NEARCAST_VERSION);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->cause);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	return transfer;
}

void http_transfer_free(struct http_transfer *transfer)
{
	curl_easy_cleanup(transfer->curl);
	inflateEnd(&transfer->inflater);
	g_clear_error(&transfer->fault);
	g_free(transfer);
}

void http_transfer_begin(struct http_transfer *transfer, FILE *body)
{
	transfer->body = body;
	transfer->room = transfer->limit;
	transfer->decoding = DECODING_UNKNOWN;
	g_clear_error(&transfer->fault);
	transfer->cause[0] = '\0';
}

bool http_transfer_check(const struct http_transfer *transfer, CURLcode result, GError **error)
{
	if (transfer->fault)
		return error_set(error, "%s", transfer->fault->message);
	if (result == CURLE_OK)
		return transfer->decoding != DECODING_UNFINISHED ||
		       error_set(error, "the packed answer ends too soon");
	if (result == CURLE_UNSUPPORTED_PROTOCOL)
		return error_set(error, "only http and https are followed, and never from https "
		                        "to http");
	if (result == CURLE_FILESIZE_EXCEEDED)
		return refuse_size(transfer, error);
	return error_set(error, "%s",
	                 transfer->cause[0] ? transfer->cause : curl_easy_strerror(result));
}

bool http_transfer_has_marked_end(const struct http_transfer *transfer)
{
	long version = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_HTTP_VERSION, &version);
	return version >= CURL_HTTP_VERSION_2_0 || transfer->decoding == DECODING_FINISHED ||
	       http_transfer_header(transfer, "Content-Length") ||
	       http_transfer_header(transfer, "Transfer-Encoding");
}

bool http_download(const char *url, uint64_t limit, FILE *body, GError **error)
{
	struct http_transfer *transfer = http_transfer_new(url, limit);
	long status = 0;

	http_transfer_begin(transfer, body);
	bool is_complete = http_transfer_check(transfer, curl_easy_perform(transfer->curl), error);

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	http_transfer_free(transfer);
	if (is_complete && status != 200)
		return error_set(error, "the server answered with status %ld", status);
	return is_complete;
}
