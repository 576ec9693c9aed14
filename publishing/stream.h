/*
 * A stream carries one publisher's requests over a link, and their replies back. The streams of a
 * link take turns, and use only the room that its updates and other messages leave. At most one
 * small piece waits among those messages, so the backlog stays here.
 */
#pragma once

#include "publishing/state.h"

/* In bytes. Even on a link that updates fill, streams get the smallest piece of each packet. */
enum { SMALLEST_PIECE = 128, LARGEST_PIECE = 16 * 1024 };

enum stream_side { SIDE_PUBLISHER, SIDE_OWNER, SIDES };

enum stream_cut {
	STREAM_BROKEN,  /* the link may be mended; requests on the way are lost, but no replies */
	STREAM_CLOSED,  /* the link is gone */
	STREAM_STOPPED, /* the owner has done nothing that it has not answered, and never will */
};

struct stream;

struct stream_kind {
	enum stream_side side;
	/* Sends one message, of about so many bytes. Returns whether it has more. */
	bool (*send)(struct stream *stream, size_t size);
	/* The stream has been detached, unless it is STREAM_BROKEN. `heard_at` is the link's. */
	void (*cut)(struct stream *stream, enum stream_cut how, nanos heard_at);
};

/* One end of a stream, to be embedded in its user. All zeros means detached. */
struct stream {
	const struct stream_kind *kind;
	struct link *link;
	struct stream_set *set;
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

/* Asks for a call of send() when the link has room. */
void stream_offer(struct stream *stream);

void streams_init(struct publishing *publishing);
/* Cuts them all, as if their links had closed. */
void streams_clear(struct publishing *publishing);

void streams_cut(struct publishing *publishing, struct link *link, enum stream_cut how);
/* Whether the node at the other end has said that it takes no more writes. */
bool streams_are_stopped(const struct publishing *publishing, const struct link *link);

nanos streams_deadline(const struct publishing *publishing);
void streams_send(struct publishing *publishing);
