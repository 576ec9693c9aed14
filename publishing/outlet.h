/*
 * One publisher's way to one owner. It keeps each request until the reply comes. Requests are made
 * at most once and in order, and are answered in bounded time even if the owner is away.
 */
#pragma once

#include "publishing/state.h"

struct outlet;
struct owner;

/* These must not call back into the node, nor close the outlet. */
struct outlet_kind {
	void (*has_replies)(void *user);
	void (*unheld)(void *user, struct span item); /* if no reply has to come before it */
	/* The owner is back in touch, and may have lost what the publisher held. */
	void (*resumed)(void *user);
};

struct outlet *outlet_open(struct owner *owner, const struct publisher_settings *settings,
                           const struct outlet_kind *kind, void *user);
/*
 * Its requests still go to the owner, and the user is called no more. `heard_at` is when the
 * publisher was last known to be there.
 */
void outlet_close(struct outlet *outlet, nanos heard_at);

struct owner *outlet_owner(const struct outlet *outlet);

/* Call only while no request is unanswered. */
void outlet_configure(struct outlet *outlet, const struct publisher_settings *settings);

/*
 * Makes the request or passes it on, and returns the bytes that it keeps for that. Its reply goes
 * to outlet_replies(), perhaps at once. Returns -1 instead if `may_put_off`, and this node's own
 * source needs a wait first.
 */
ssize_t outlet_submit(struct outlet *outlet, const struct write_request *request, bool may_put_off);
struct reply_log *outlet_replies(struct outlet *outlet);

/* The publisher's holder at this node's own source, while no request is unanswered; or NULL. */
struct holder *outlet_holder(const struct outlet *outlet);

/* Takes MESSAGE_REPLIES. Returns false if they make no sense. */
bool outlets_receive(struct publishing *publishing, const struct link *link,
                     const struct stream_replies *replies);

/* The node's own source has stopped taking writes, and has answered all that it took. */
void outlets_leave_source(struct publishing *publishing);

/* Fails every request that is on its way to another node, or waits for one. */
void outlets_give_up(struct publishing *publishing);

/* These two deal with owners that have gone or come back. */
nanos outlets_deadline(const struct publishing *publishing);
void outlets_run_timers(struct publishing *publishing);
/* Frees the outlets that are closed but still have unanswered requests. */
void outlets_clear(struct publishing *publishing);
