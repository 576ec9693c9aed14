/* Requests that the source has put off until its store, expressions or holds have caught up. */
#pragma once

#include "base/nanos.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/queue.h>

struct publishing;

/* To be embedded in its user. All zeros means not waiting. */
struct wait {
	void (*over)(struct wait *wait);
	bool is_for_jobs;
	uint64_t outcomes; /* of the store, when it began */
	TAILQ_ENTRY(wait) among_waits;
};

/* Whether the error says that the request has done nothing, and is to be tried again. */
bool wait_is_needed(const GError *error);

/* Calls `over` when the request is worth trying again. It may then be put off once more. */
void wait_start(struct publishing *publishing, struct wait *wait, void (*over)(struct wait *wait));
void wait_cancel(struct publishing *publishing, struct wait *wait);

nanos waits_deadline(const struct publishing *publishing);
/* Ends the waits that are over, oldest first. */
void waits_run(struct publishing *publishing);
