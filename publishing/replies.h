/* Gives a session its replies in the order of its requests, whichever owner answers first. */
#pragma once

#include "publishing/session.h"

enum awaited_kind {
	AWAITED_WHOLE,
	AWAITED_PART,      /* of a reply that several owners give */
	AWAITED_LAST_PART, /* which has the tag */
	AWAITED_RESTORE,   /* no reply, but the place for a call of should_restore() */
};

/* A place in a session's queue of replies. */
struct awaited {
	struct reply_log *log; /* where the reply will be */
	void *tag;
	uint32_t size; /* counts against the session's limits until then */
	enum awaited_kind kind;
};

void replies_await(struct session *session, struct awaited awaited);
/* Queues a reply that this node gives itself. */
void replies_add_own(struct session *session, struct awaited awaited,
                     const struct write_reply *reply);

/* Whether the session is within the limits on what is unanswered. */
bool replies_have_room(const struct session *session);

/* Has sessions_run_timers() call replies_give(). */
void replies_mark_due(struct session *session);
/* Gives the replies that have come, as far as the first that has not. */
void replies_give(struct session *session);
/* Tells the publisher at once that it no longer holds the item, if it has an identity. */
void replies_tell_unheld(const struct session *session, struct span item);

/* For a session that is closing: gives NULL for each reply that is left. */
void replies_abandon(struct session *session);
/* Frees the queue. Call it once the session's outlets are closed. */
void replies_clear(struct session *session);
