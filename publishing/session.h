/*
 * A publisher's connection to a node, whatever protocol it speaks. Each of its requests is made
 * here or passed on to the owner of its items, and the replies come in the order of the requests.
 */
#pragma once

#include "publishing/publishing.h"
#include "publishing/record.h"
#include "publishing/wait.h"

/* Past these, a session takes no more requests until some have been answered. */
enum {
	MAX_UNANSWERED_REQUESTS = 65536,
	MAX_UNANSWERED_BYTES = 1024 * 1024,
	MAX_UNANSWERED_BYTES_IN_ALL = 64 * 1024 * 1024,
};

/* Only replied() and silent() may call back into the node. */
struct session_kind {
	/*
	 * Called once for each request: within session_submit() if it is the only one and is made
	 * here, and otherwise later. It must not close the session. The reply is NULL if the
	 * session is being closed, and lasts until the next call into the node.
	 */
	void (*replied)(void *user, void *tag, const struct write_reply *reply);
	/* A request that was not taken is worth submitting again. */
	void (*ready)(void *user);

	/* These two are only for a publisher with an identity. */
	void (*unheld)(void *user, struct span item); /* as in struct holder_kind */
	/* An owner is back in touch, and may have lost what the publisher held. */
	void (*should_restore)(void *user);

	/* The publisher's pings have stopped. This must call session_close() or session_hear(). */
	void (*silent)(void *user);
};

/* The members are private. */
struct session {
	struct holder *shortcut; /* see session_direct() */
	struct publishing *publishing;
	const struct session_kind *kind;
	void *user;
	struct publisher_settings settings;
	struct scope *scope; /* what its token lets it publish */
	GPtrArray *outlets;
	LIST_ENTRY(session) among_all;

	struct buffer awaited; /* a struct awaited for each reply that is yet to be given */
	size_t unanswered_bytes;
	struct reply_log own_replies; /* the replies that this node gives itself */
	struct sum *sum;              /* of a request that has gone to several owners */
	bool is_full;
	bool is_due;
	TAILQ_ENTRY(session) among_due;
	struct wait wait;

	struct heap_entry silence;
	nanos heard_at;
	bool is_suspect;
	bool has_fallen_silent;
};

struct session *session_open(struct publishing *publishing, const struct session_kind *kind,
                             void *user);
/* Opens a session that has the same token as `model`. */
struct session *session_open_like(const struct session *model, const struct session_kind *kind,
                                  void *user);
/* The connection has ended. Its requests are still made, and then what it holds goes NaN. */
void session_close(struct session *session);

/* Whether every request has had its reply. */
static inline bool session_is_idle(const struct session *session)
{
	return buffer_length(&session->awaited) == 0;
}

/*
 * A holder with which holder_publish() of the item may stand in for a request, or NULL. If that
 * call fails, submit the request after all.
 */
static inline struct holder *session_direct(const struct session *session, struct span name)
{
	return session->scope && !scope_allows(session->scope, name) ? NULL : session->shortcut;
}

/* Whether session_direct() gives a holder for any item that the token allows. It is then idle. */
static inline bool session_is_direct(const struct session *session)
{
	return session && session->shortcut;
}

/* Whether its token lets it publish only some items. It is then told nothing of other clients. */
static inline bool session_is_scoped(const struct session *session)
{
	return session->scope != NULL;
}

/* Empty if the publisher has shown none. */
static inline struct span session_token(const struct session *session)
{
	return session->settings.token.length > 0 ? session->settings.token : span_of("");
}

/* These three need an idle session. A REQUEST_SETTLE applies a mode to what it has published. */
void session_set_token(struct session *session, struct span token, struct scope *scope);
void session_set_mode(struct session *session, enum hold_mode mode);
void session_identify(struct session *session, uint64_t identity, uint64_t connection);

/*
 * Returns false if the request cannot be taken now, and ready() then follows. A request to write
 * must have at least one write. The session keeps no pointer into it. The tag comes back with the
 * reply, and its size counts against the limits until then.
 */
bool session_submit(struct session *session, const struct write_request *request, void *tag,
                    size_t tag_size);

/* The same for a tag alone, which comes back in order. It is always taken. */
void session_submit_tag(struct session *session, void *tag, size_t tag_size);
/* Whether session_submit() would take a request. If not, ready() follows. */
bool session_has_room(struct session *session);

/* Whether it is this node's own source that has put the latest request off. */
static inline bool session_awaits_source(const struct session *session)
{
	return session->wait.over != NULL;
}

/* As source_expect_writes(), for the writes that will follow that request. */
void session_expect_writes(struct session *session, struct write *writes, size_t count);

/* From now on, silence ends the session if it may hold items. Returns how often it must ping. */
nanos session_expect_pings(struct session *session);
void session_hear(struct session *session);

nanos sessions_deadline(const struct publishing *publishing);
void sessions_run_timers(struct publishing *publishing);
/* The node's own source takes no more writes. */
void sessions_end_direct_writes(struct publishing *publishing);
