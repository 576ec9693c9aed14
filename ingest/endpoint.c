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
	char *condition;    /* an If-None-Match header for `kept`, or NULL */
	bool is_end_marked; /* of `kept` */
	bool marks_ends;    /* the last good answer had its end marked */
};

struct endpoint *endpoint_new(const struct endpoint_options *options)
{
	struct endpoint *endpoint = g_new(struct endpoint, 1);

	*endpoint = (struct endpoint){
		.headers = options->headers,
		.transfer = http_transfer_new(options->url, LARGEST_BODY),
		.multi = curl_multi_init(),
	};
	CURL *curl = endpoint->transfer->curl;
	long timeout_ms = (long)MAX(options->timeout / MILLISECOND, 1);

	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_ms);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 0L);
	if (options->authorities) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, options->authorities);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	/* libcurl would hand a key in a header to whichever host a redirect names. */
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)!*options->headers);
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
	const char *tag = http_transfer_header(endpoint->transfer, "ETag");

	free(endpoint->kept.bytes);
	endpoint->kept = endpoint->arriving;
	endpoint->arriving.bytes = NULL;
	g_clear_pointer(&endpoint->condition, g_free);
	if (tag)
		endpoint->condition = g_strconcat("If-None-Match: ", tag, NULL);
}

/*
 * HTTP cannot show whether a body that runs until the connection closes is whole. Small devices
 * answer so, and are believed, unless they have shown that they mark the end of their answers.
 */
static bool check_whole(struct endpoint *endpoint, long status, GError **error)
{
	const struct body *body = &endpoint->arriving;
	bool is_marked = http_transfer_has_marked_end(endpoint->transfer) ||
	                 (body->length > 0 && strchr("\r\n]}", body->bytes[body->length - 1]));

	if (status == 206)
		return error_set(error,
		                 "the server sent only a part of the answer, with status 206");
	if (endpoint->marks_ends && !is_marked)
		return error_set(error, "the connection closed in the middle of the answer");
	endpoint->is_end_marked = is_marked;
	return true;
}

void endpoint_accept(struct endpoint *endpoint)
{
	endpoint->marks_ends = endpoint->is_end_marked;
}

void endpoint_judge(struct endpoint_answer *answer, long status)
{
	answer->is_rate_limited = status == 429;
	answer->is_permanent =
		status < 500 && status != 408 && status != 429 && !answer->retry_after;
}

static void take_answer(struct endpoint *endpoint, struct endpoint_answer *answer)
{
	curl_off_t seconds = 0;
	long status = 0;

	curl_easy_getinfo(endpoint->transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(endpoint->transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
	answer->retry_after = CLAMP(seconds, 0, LONGEST_RETRY_SECONDS) * SECOND;
	if (status / 100 == 2) {
		if (!check_whole(endpoint, status, &answer->error))
			return;
		keep_body(endpoint);
	}
	if (status / 100 == 2 || (status == 304 && endpoint->condition)) {
		answer->body = (struct span){endpoint->kept.bytes, endpoint->kept.length};
		return;
	}
	endpoint_judge(answer, status);
	error_set(&answer->error, "the server answered with status %ld%s", status,
	          status / 100 == 3 ? "; with --header, give the URL that it redirects to" : "");
}

/* libcurl keeps an HTTP/2 connection when a request on it fails, even if it has gone dead. */
static void close_connections(struct endpoint *endpoint)
{
	curl_multi_cleanup(endpoint->multi);
	endpoint->multi = curl_multi_init();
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
	                        result == CURLE_PEER_FAILED_VERIFICATION ||
	                        result == CURLE_SSL_CACERT_BADFILE,
	};
	if (http_transfer_check(endpoint->transfer, result, &answer->error))
		take_answer(endpoint, answer);
	else
		close_connections(endpoint);
	if (result == CURLE_PEER_FAILED_VERIFICATION) {
		g_autoptr(GError) cause = g_steal_pointer(&answer->error);

		error_set(&answer->error, "%s; for a private authority, pass --endpoint-ca",
		          cause->message);
	}
	return true;
}
