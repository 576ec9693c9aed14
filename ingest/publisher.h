/* A command's connection to the source, which tells what goes wrong and outlasts any outage. */
#pragma once

#include "base/nanos.h"
#include "client/nearcast.h"
#include "common/error.h"
#include "common/prefix_map.h"

#include <poll.h>
#include <signal.h>

/* Shows the user one line. */
typedef void note_function(const char *format, ...) G_GNUC_PRINTF(1, 2);

struct publisher {
	struct nearcast *client;
	note_function *note;
	const volatile sig_atomic_t *stop; /* once it is set, an outage is a failure; or NULL */
	/* Unless NULL, it hears of each refusal. It returns true if the values will go again. */
	bool (*retry)(void *context, uint64_t ordinal);
	void *retry_context;

	/* The rest is private. */
	bool has_connected;
	bool is_holding;
	bool has_failed; /* a value was refused */
	nanos patience;  /* see publisher_hold() */
	nanos lost_at;   /* when it last lost the source */
	uint64_t published;
	uint64_t *lines;          /* of the unconfirmed values */
	struct prefix_map owners; /* empty unless there are several sources */
	nanos owners_asked_at;
	bool are_owners_known;
	unsigned first_owner; /* of a value that it has sent */
	bool has_several_owners;
	GError *refusal; /* why nothing can be published */
};

/* Fails if no node answers. */
struct publisher *publisher_new(const struct nearcast_options *options, note_function *note,
                                GError **error);
/* What it still holds goes NaN. */
void publisher_free(struct publisher *publisher);

typedef struct publisher publisher_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(publisher_type, publisher_free)

nanos publisher_clock(void);

/*
 * From now on it holds every item that it publishes, and restores them after an outage. Sending
 * waits out the first `patience` of one, which may be NEVER, so that no sample is lost. After that
 * only each item's latest value is kept.
 */
void publisher_hold(struct publisher *publisher, nanos patience);

/*
 * Sends what is waiting, until `other` is ready, the deadline or a signal comes, or the node has
 * said something. `other` may be NULL. Fails once the node is known to take no value at all.
 */
bool publisher_wait(struct publisher *publisher, struct pollfd *other, nanos deadline,
                    GError **error);

/*
 * Publishes values as one instant, once there is room. `time` is their own, or 0. A refusal names
 * `line`, if that is not 0.
 */
bool publisher_send(struct publisher *publisher, const struct nearcast_pair *pairs, size_t count,
                    nanos time, uint64_t line, GError **error);

/* The same for values that may have several owners. Each owner's are one instant. */
bool publisher_send_by_owner(struct publisher *publisher, const struct nearcast_pair *pairs,
                             size_t count, GError **error);

/*
 * Asks the node who owns what, unless that is known since the last connection and refusal. That
 * takes a round trip, in which the node's events are handled.
 */
void publisher_learn_owners(struct publisher *publisher);
/* A number that is the same for items that may share a batch. */
unsigned publisher_owner(const struct publisher *publisher, const char *item);

/*
 * Releases all but `kept`, and waits for confirmation. A publisher that holds its items
 * waits for the source without limit. Fails unless every value was taken.
 */
bool publisher_finish(struct publisher *publisher, enum nearcast_hold kept, GError **error);
