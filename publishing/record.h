/*
 * Requests and replies as bytes, in which form they wait and travel. Each is a record: its length,
 * its kind and its contents. A record depends on no other, so it can be sent again to anyone.
 */
#pragma once

#include "base/buffer.h"
#include "publishing/request.h"

/* This is more than any command of a client can give. */
enum { LARGEST_RECORD = 64 * 1024 * 1024 };

/* The size of the record that starts so far into the buffer, or 0 if it is not all there. */
size_t record_size(const struct buffer *records, size_t offset);

/* `total` is as in base/buffer.h. */
void record_put_request(struct buffer *records, const struct write_request *request, size_t *total);

/* Space for the entries of a record that is read. They last until the next is read. */
struct record_parts {
	GArray *writes;
	GArray *restorations;
	GArray *outcomes;
};

void record_parts_init(struct record_parts *parts);
void record_parts_clear(struct record_parts *parts);

/* Returns false if the record is malformed. The names point into it. */
bool record_read_request(struct span record, struct write_request *request,
                         struct record_parts *parts);

/* What an owner has said to one publisher, in order. All zeros is empty. */
struct reply_log {
	struct buffer records;
	/* Replies leave out their time and history, as a record is added when those change. */
	struct log_clock {
		nanos time;
		uint64_t history;
	} put, read;
};

void reply_log_put(struct reply_log *log, const struct write_reply *reply);
void reply_log_put_unheld(struct reply_log *log, struct span item);

/* These return false unless such a record is next. What they give lasts until the log grows. */
bool reply_log_take(struct reply_log *log, struct write_reply *reply, struct record_parts *parts);
bool reply_log_take_unheld(struct reply_log *log, struct span *item);
