/* Where one publisher's requests reach the source, wherever that publisher is connected. */
#pragma once

#include "publishing/state.h"
#include "publishing/wait.h"

struct intake;

/* These must not call back into the node, nor close the intake. */
struct intake_kind {
	void (*replied)(void *user, const struct write_reply *reply);
	void (*unheld)(void *user, struct span item); /* as in struct holder_kind */
};

struct intake *intake_open(struct publishing *publishing, const struct intake_kind *kind,
                           void *user);
/* Whole requests that it has been given are still run, but the user is called no more. */
void intake_close(struct intake *intake);

/* The settings apply to the requests that follow. */
void intake_configure(struct intake *intake, const struct publisher_settings *settings);
/* So does the permit, whose scope this takes over. Any `refusal` is the reply to them all. */
void intake_permit(struct intake *intake, struct permit permit, const char *refusal);
/* So does the token's limit on the items that its holder creates. Call this after any permit. */
void intake_limit_items(struct intake *intake, struct span token);

/*
 * Runs a request, and replies. Returns false instead if the source has put it off, and a wait is
 * then needed. Call it only while no request is queued.
 */
bool intake_run(struct intake *intake, const struct write_request *request);

/* Queues records, in any pieces. Returns false if there is more than a sound node would send. */
bool intake_queue(struct intake *intake, struct span bytes);

/*
 * The publisher was last known to be there at `heard_at`. Its items go NaN in due course, unless
 * intake_configure() comes first.
 */
void intake_lose_touch(struct intake *intake, nanos heard_at);

/* NULL until it has been configured, and while it is out of touch. */
struct holder *intake_holder(const struct intake *intake);

nanos intakes_deadline(const struct publishing *publishing);
void intakes_run(struct publishing *publishing);
/* Frees the intakes that are closed but still have requests to run. */
void intakes_clear(struct publishing *publishing);
