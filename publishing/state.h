/* What the files of publishing/ share. */
#pragma once

#include "core/link/link.h"
#include "publishing/publishing.h"
#include "publishing/record.h"
#include "source/state.h"

/* TAKING_ENDS lasts while the source finishes the writes that it has begun. */
enum taking { TAKING_WRITES, TAKING_ENDS, TAKING_NOTHING };

struct publishing {
	struct node_service service;
	struct node *node;
	nanos started_at;
	bool has_early_sessions; /* see owners_awaited_until() */
	struct source *source;   /* or NULL */
	struct publishing_host host;
	enum taking taking;
	bool is_stopping;
	uint64_t last_number; /* of a session or a stream */
	struct record_parts parts;

	TAILQ_HEAD(, wait) waits;
	GHashTable *stream_sets; /* by their links */
	TAILQ_HEAD(, stream_set) sending;

	LIST_HEAD(, visitor) visitors;
	TAILQ_HEAD(, intake) runnable;
	struct job intake_job;
	size_t busy_intakes; /* how many have whole requests yet to be run */
	GHashTable *unheard; /* the links that have yet to answer MESSAGE_STOPPED */
	nanos unheard_until;

	GPtrArray *owners;
	size_t unanswered_bytes; /* the memory of all outlets' requests */
	LIST_HEAD(, session) sessions;
	TAILQ_HEAD(, session) due; /* the sessions for which replies have come */
	struct heap silences;      /* of sessions that ping */
};
