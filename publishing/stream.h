/*
 * A stream carries one publisher's requests over a link, and their replies back. The streams of a
 * link take turns, and use only the room that its updates and other messages leave. At most one
 * small piece waits among those messages, so the backlog stays here.
 */
#pragma once

#include "publishing/state.h"

/* In bytes. The smallest is what streams get of each packet on a link that updates fill. */
enum { SMALLEST_PIECE = 128, LARGEST_PIECE = 16 * 1024 };

enum stream_side { SIDE_PUBLISHER, SIDE_OWNER, SIDES };

enum stream_cut {
	STREAM_BROKEN,  /* the link may be mended. Requests on their way are lost; replies are not.
	                 */
	STREAM_CLOSED,  /* the link is gone */
	STREAM_STOPPED, /* the owner has done nothing that it has not answered, and never will */
};

struct stream;

struct stream_kind {
	enum stream_side side;
	/* Sends one message, of about so many bytes. Returns whether it has more. */
	bool (*send)(struct stream *stream, size_t size);
	/* Unless the link is only broken, the stream has been detached. `heard_at` is the link's.
	 */
	void (*cut)(struct stream *stream, enum stream_cut how, nanos heard_at);
};

/* One end, to be embedded in its owner. All zeros is one that is detached. */
struct stream {
	const struct stream_kind *kind;
	struct link *link;
	struct passage *passage;
	uint64_t number;
	bool is_sending;
	TAILQ_ENTRY(stream) among_sending;
};

/* The publisher's node chooses the number. */
void stream_attach(struct publishing *publishing, struct stream *stream,
                   const struct stream_kind *kind, struct link *link, uint64_t number);
void stream_detach(struct stream *stream);
struct stream *stream_find(const struct publishing *publishing, const struct link *link,
                           enum stream_side side, uint64_t number);

/* Has send() called when there is room. */
void stream_offer(struct stream *stream);

void streams_init(struct publishing *publishing);
/* Cuts them all, as if their links had closed. */
void streams_clear(struct publishing *publishing);

void streams_cut(struct publishing *publishing, struct link *link, enum stream_cut how);
/* Whether the node at the other end has said that it takes no more writes. */
bool streams_are_stopped(const struct publishing *publishing, const struct link *link);

nanos streams_deadline(const struct publishing *publishing);
void streams_send(struct publishing *publishing);
