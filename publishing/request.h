/* What a publisher asks of an owner, and what it gets back, in any protocol and at any node. */
#pragma once

#include "core/value/scope.h"
#include "source/publish.h"
#include "source/restore.h"

/* Who publishes on a connection, and how. */
struct publisher_settings {
	uint64_t key;        /* not 0, and different for each connection in the overlay */
	uint64_t identity;   /* as for holder_identify(), or 0 */
	uint64_t connection; /* likewise */
	bool has_mode;       /* or else the owner chooses */
	enum hold_mode mode;
	struct span token; /* the publisher's own; empty if it has shown none */
};

enum write_request_kind {
	REQUEST_WRITE,   /* all of the writes or none, as one instant */
	REQUEST_RESTORE, /* its outcome is how many were taken */
	REQUEST_SETTLE,  /* only puts the settings into effect */
	/* As REQUEST_WRITE, but a refused write is left out, and its refusal is the reply. */
	REQUEST_WRITE_SOME,
	REQUEST_VOID, /* its writes are as for source_void() */
	REQUEST_KINDS
};

struct write_request {
	enum write_request_kind kind;
	size_t count;
	union {
		struct write *writes;
		struct restoration *restorations;
	};
	/* Writes of several owners may be made apart, and their outcomes added. */
	bool is_divisible;
};

/* Whether the scope allows all the request's items. */
static inline bool request_is_within(const struct write_request *request, const struct scope *scope,
                                     GError **error)
{
	for (size_t i = 0; scope && i < request->count; i++) {
		struct span name = request->kind == REQUEST_RESTORE ? request->restorations[i].name
		                                                    : request->writes[i].name;

		if (!scope_allows(scope, name))
			return scope_refuse("publish", name, error);
	}
	return true;
}

/* From the best to the gravest. */
enum write_status {
	WRITE_DONE,
	WRITE_LATE, /* ignored, as an item has a value of a later own time */
	/* The rest come with an error. */
	WRITE_INVALID,
	WRITE_FORBIDDEN,   /* the publisher's token does not allow it */
	WRITE_NOT_STORED,  /* the owner's store cannot be written, or its memory is full */
	WRITE_UNAVAILABLE, /* the owner is away; the error says whether it may have been done */
	WRITE_STATUSES
};

static inline bool write_may_succeed_later(enum write_status status)
{
	return status == WRITE_NOT_STORED || status == WRITE_UNAVAILABLE;
}

struct write_reply {
	enum write_status status;
	struct span error;
	size_t count;
	const unsigned *outcomes; /* if it was done: one for each write, as in struct write */
	/* The owner's clock since 1970 and its source_history(); 0 unless an owner replied. */
	nanos time;
	uint64_t history;
};

static inline uint64_t write_reply_sum(const struct write_reply *reply)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < reply->count; i++)
		sum += reply->outcomes[i];
	return sum;
}
