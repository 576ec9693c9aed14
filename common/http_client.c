#include "common/http_client.h"

#include <string.h>

enum { CONNECT_SECONDS = 10, SILENT_SECONDS = 30, TOTAL_SECONDS = 3600, MOST_REDIRECTS = 5 };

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

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;

	if (count > transfer->room) {
		transfer->room = 0;
		return 0;
	}
	transfer->room -= count;
	return fwrite(bytes, size, count, transfer->body);
}

struct http_transfer *http_transfer_new(const char *url, uint64_t limit)
{
	struct http_transfer *transfer = g_new0(struct http_transfer, 1);
	CURL *curl = curl_easy_init();

	transfer->curl = curl;
	transfer->limit = limit;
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
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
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
	g_free(transfer);
}

void http_transfer_begin(struct http_transfer *transfer, FILE *body)
{
	transfer->body = body;
	transfer->room = transfer->limit;
	transfer->cause[0] = '\0';
}

bool http_transfer_check(const struct http_transfer *transfer, CURLcode result, GError **error)
{
	if (result == CURLE_OK)
		return true;
	if (result == CURLE_UNSUPPORTED_PROTOCOL)
		return error_set(error, "only http and https are followed, and never from https "
		                        "to http");
	if (result == CURLE_FILESIZE_EXCEEDED || (result == CURLE_WRITE_ERROR && !transfer->room)) {
		g_autofree char *limit =
			g_format_size_full(transfer->limit, G_FORMAT_SIZE_IEC_UNITS);

		return error_set(error, "the answer is larger than the limit of %s", limit);
	}
	return error_set(error, "%s",
	                 transfer->cause[0] ? transfer->cause : curl_easy_strerror(result));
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
