/* HTTP requests on libcurl. They follow only http and https, and each has a time limit. */
#pragma once

#include "common/error.h"

#include <curl/curl.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

enum decoding { DECODING_UNKNOWN, DECODING_NONE, DECODING_UNFINISHED, DECODING_FINISHED };

/* Set further options on `curl`, and perform it in any way. The other members are private. */
struct http_transfer {
	CURL *curl;
	FILE *body;
	uint64_t limit;
	uint64_t room;
	enum decoding decoding;
	z_stream inflater;
	GError *fault; /* why the body was not taken */
	char cause[CURL_ERROR_SIZE];
};

bool http_is_url(const char *location);

/* The URL as it may be shown: without password and query, where keys are. The caller frees it. */
char *http_display_url(const char *url);

/* A body of more than `limit` bytes, once unpacked, fails. */
struct http_transfer *http_transfer_new(const char *url, uint64_t limit);
void http_transfer_free(struct http_transfer *transfer);

/* Call before each request. open_memstream() gives a `body` in memory. */
void http_transfer_begin(struct http_transfer *transfer, FILE *body);

/* Explains libcurl's result if it is a failure. An HTTP status is for the caller to judge. */
bool http_transfer_check(const struct http_transfer *transfer, CURLcode result, GError **error);

/* A header of the answer, or NULL. It lasts until the next call. */
const char *http_transfer_header(const struct http_transfer *transfer, const char *name);

/* False if the body just ran until the connection closed, so that it may have been cut short. */
bool http_transfer_has_marked_end(const struct http_transfer *transfer);

/* One blocking request, which must be answered with 200. */
bool http_download(const char *url, uint64_t limit, FILE *body, GError **error);
