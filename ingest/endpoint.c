#include "ingest/endpoint.h"

#include "common/http_client.h"

#include <stdlib.h>

enum { LARGEST_BODY = 16 << 20, WAIT_MILLISECONDS = 20, LONGEST_RETRY_SECONDS = 86400 };

struct body {
	char *bytes;
	size_t length;
};

struct endpoint {
	const char *const *headers;
	struct http_transfer *transfer;
	CURLM *multi;
	struct curl_slist *sent_headers;
	FILE *stream; /* to `arriving`, while a request is under way */
	struct body arriving;
	struct body kept;
	char *condition; /* an If-None-Match header for `kept`, or NULL */
};

struct endpoint *endpoint_new(const char *url, const char *const *headers, nanos timeout)
{
	struct endpoint *endpoint = g_new(struct endpoint, 1);

	*endpoint = (struct endpoint){
		.headers = headers,
		.transfer = http_transfer_new(url, LARGEST_BODY),
		.multi = curl_multi_init(),
	};
	curl_easy_setopt(endpoint->transfer->curl, CURLOPT_TIMEOUT_MS,
	                 (long)MAX(timeout / MILLISECOND, 1));
	/* libcurl would hand a key in a header to whichever host a redirect names. */
	curl_easy_setopt(endpoint->transfer->curl, CURLOPT_FOLLOWLOCATION, (long)!*headers);
	return endpoint;
}

static void end_request(struct endpoint *endpoint)
{
	curl_multi_remove_handle(endpoint->multi, endpoint->transfer->curl);
	g_clear_pointer(&endpoint->sent_headers, curl_slist_free_all);
	g_clear_pointer(&endpoint->stream, fclose);
}

void endpoint_free(struct endpoint *endpoint)
{
	end_request(endpoint);
	http_transfer_free(endpoint->transfer);
	curl_multi_cleanup(endpoint->multi);
	free(endpoint->arriving.bytes);
	free(endpoint->kept.bytes);
	g_free(endpoint->condition);
	g_free(endpoint);
}

void endpoint_ask(struct endpoint *endpoint)
{
	for (const char *const *header = endpoint->headers; *header; header++)
		endpoint->sent_headers = curl_slist_append(endpoint->sent_headers, *header);
	if (endpoint->condition)
		endpoint->sent_headers =
			curl_slist_append(endpoint->sent_headers, endpoint->condition);
	curl_easy_setopt(endpoint->transfer->curl, CURLOPT_HTTPHEADER, endpoint->sent_headers);
	g_clear_pointer(&endpoint->arriving.bytes, free);
	endpoint->stream = open_memstream(&endpoint->arriving.bytes, &endpoint->arriving.length);
	http_transfer_begin(endpoint->transfer, endpoint->stream);
	curl_multi_add_handle(endpoint->multi, endpoint->transfer->curl);
}

static void keep_body(struct endpoint *endpoint)
{
	struct curl_header *tag;

	free(endpoint->kept.bytes);
	endpoint->kept = endpoint->arriving;
	endpoint->arriving.bytes = NULL;
	g_clear_pointer(&endpoint->condition, g_free);
	if (curl_easy_header(endpoint->transfer->curl, "ETag", 0, CURLH_HEADER, -1, &tag) ==
	    CURLHE_OK)
		endpoint->condition = g_strconcat("If-None-Match: ", tag->value, NULL);
}

static void judge_status(struct endpoint *endpoint, struct endpoint_answer *answer)
{
	curl_off_t seconds = 0;
	long status = 0;

	curl_easy_getinfo(endpoint->transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(endpoint->transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
	if (status / 100 == 2)
		keep_body(endpoint);
	if (status / 100 == 2 || (status == 304 && endpoint->condition)) {
		answer->body = (struct span){endpoint->kept.bytes, endpoint->kept.length};
		return;
	}
	answer->retry_after = CLAMP(seconds, 0, LONGEST_RETRY_SECONDS) * SECOND;
	answer->is_rate_limited = status == 429;
	answer->is_permanent =
		status < 500 && status != 408 && status != 429 && !answer->retry_after;
	error_set(&answer->error, "the server answered with status %ld%s", status,
	          status / 100 == 3 ? "; with --header, give the URL that it redirects to" : "");
}

bool endpoint_await(struct endpoint *endpoint, struct endpoint_answer *answer)
{
	int count;

	curl_multi_poll(endpoint->multi, NULL, 0, WAIT_MILLISECONDS, NULL);
	curl_multi_perform(endpoint->multi, &count);
	const CURLMsg *done = curl_multi_info_read(endpoint->multi, &count);

	if (!done)
		return false;
	CURLcode result = done->data.result;

	end_request(endpoint);
	*answer = (struct endpoint_answer){
		.is_permanent = result == CURLE_URL_MALFORMAT ||
	                        result == CURLE_UNSUPPORTED_PROTOCOL ||
	                        result == CURLE_PEER_FAILED_VERIFICATION,
	};
	if (http_transfer_check(endpoint->transfer, result, &answer->error))
		judge_status(endpoint, answer);
	return true;
}
