/*
 * A node's handling of writes: those of its own publishers, which it makes or passes on to their
 * owners, and those that other nodes pass to it. Like the node, it does no I/O and reads no clock.
 *
 * A publisher's connection is a session, which has an outlet to each owner that it writes to. An
 * outlet ends at the owner's intake, directly or by a stream on a link. Each file uses only those
 * before it:
 *
 *   request, record, state, wait, stream    the parts
 *   intake, visitor                         at the owner
 *   owner, outlet                           at the publisher's node: the way to one owner
 *   replies, submit, silence, session       at the publisher's node: one connection
 */
#pragma once

#include "core/value/scope.h"
#include "source/source.h"

struct publishing;

/* What a publisher at another node may publish here, and between which times since 1970. */
struct permit {
	struct scope *scope;
	nanos from;
	nanos until;
};

#define PERMIT_ALL ((struct permit){.from = INT64_MIN, .until = NEVER})

/* The hooks may be NULL. */
struct publishing_host {
	void *context;
	/*
	 * Whether a publisher that showed another node this token, which may be empty, may publish
	 * here. It may narrow the permit, whose scope the caller releases.
	 */
	bool (*may_publish)(void *context, struct span token, struct permit *permit,
	                    GError **error);
	/*
	 * The account that the items which this token creates count against, and the most that it
	 * may have. The caller frees it. It is NULL for a token with no such limit.
	 */
	char *(*account_of)(void *context, struct span token, uint32_t *most_items);
	/*
	 * Writes that were passed on are made between these two. If their readers lag, the host
	 * can hold further writes back by returning true from awaits_readers().
	 */
	void (*begin_input)(void *context);
	void (*end_input)(void *context);
	bool (*awaits_readers)(void *context);
};

/* `source` is the node's own, or NULL. The node frees the result, once all sessions are closed. */
struct publishing *publishing_new(struct node *node, struct source *source,
                                  const struct publishing_host *host);

/* Asks may_publish() again about each publisher at another node. */
void publishing_review_tokens(struct publishing *publishing);

/*
 * The source is to make no more writes. It finishes those that it has begun, and then tells the
 * other nodes so. They, and this one, send the rest to whoever owns the items next.
 */
void publishing_stop_taking(struct publishing *publishing);
/*
 * Also waits, for at most a quarter of --stale-after, until the other nodes have heard. A node that
 * lost its link or learned of a new leader first could not tell which of its writes were made.
 */
bool publishing_has_stopped(const struct publishing *publishing);

/*
 * Fails the writes that are still to be passed on. Call it when their publishers are cut off, as
 * those may already have written newer values at another node.
 */
void publishing_drop_waiting(struct publishing *publishing);
