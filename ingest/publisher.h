/* A command's connection to the source, which tells what goes wrong and rides out a restart. */
#pragma once

#include "base/nanos.h"
#include "client/nearcast.h"
#include "common/error.h"

#include <poll.h>

/* Tells the user a line. */
typedef void note_function(const char *format, ...) G_GNUC_PRINTF(1, 2);

struct publisher {
	struct nearcast *client;
	note_function *note;
	unsigned connections; /* so far */

	/* The rest is private. */
	uint64_t published;
	uint64_t *lines; /* of the unconfirmed values */
	GError *refusal; /* why nothing can be published */
};

/* Fails if no node answers. */
struct publisher *publisher_new(const struct nearcast_options *options, note_function *note,
                                GError **error);
void publisher_free(struct publisher *publisher);

typedef struct publisher publisher_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(publisher_type, publisher_free)

nanos publisher_clock(void);

/*
 * Sends what is waiting, until `other` is ready, the deadline or a signal comes, or the node has
 * said something. `other` may be NULL. Fails once the node is known to take no value at all.
 */
bool publisher_wait(struct publisher *publisher, struct pollfd *other, nanos deadline,
                    GError **error);

/* Waits for room, or a while for the source to come back. A refusal names `line`, if not 0. */
bool publisher_send(struct publisher *publisher, const char *item, const char *value, uint64_t line,
                    GError **error);

/* Waits for confirmation, and fails unless every value was taken. */
bool publisher_finish(struct publisher *publisher, GError **error);
