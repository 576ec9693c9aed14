/* What nodes say to each other. A link carries messages in order, or breaks. */
#pragma once

#include "core/protocol/terms.h"
#include "core/value/name.h"
#include "core/value/reading.h"

/* Names a node for one stay in the overlay. A repository that joins again gets a new one. */
typedef uint64_t member_id;

enum { MEMBER_NONE, MEMBER_SOURCE };

/* Each comment lists the fields that the kind uses. */
enum message_kind {
	/* From a repository to the source. */
	MESSAGE_JOIN,     /* name, address, number: its degree, duration: its send cost */
	MESSAGE_DELAY,    /* member, duration: one way to it, or NEVER if it is out of reach */
	MESSAGE_NEED,     /* name, radius: what its own clients need, or UNBOUNDED for nothing */
	MESSAGE_SETTLED,  /* name, number: no provider from before that assignment is still used */
	MESSAGE_RESYNC,   /* name, radius, reading.sequence: what it holds, if it is fed; tag */
	MESSAGE_WATCH,    /* name: PATTERN@TOLERANCE, whose items it wants to hear of */
	MESSAGE_UNWATCH,  /* name */
	MESSAGE_LOAD,     /* load */
	MESSAGE_OVERLOAD, /* duration: how far behind it is, for its own lack of capacity */
	MESSAGE_LEAVE,

	/* From the source to a repository. */
	MESSAGE_WELCOME, /* member, epoch, number: the tagging, duration: --stale-after */
	MESSAGE_REFUSE,  /* name: the reason */
	MESSAGE_PROBE,   /* member, address: measure the delay to it */
	MESSAGE_PLACED,
	MESSAGE_ASSIGN, /* name, number, member: the provider or MEMBER_NONE, address, terms */
	MESSAGE_ITEM,   /* name: an item, address: the watch that matches it */

	/* From a dependent to a provider, which may be the source. */
	MESSAGE_HELLO, /* epoch, member: the provider that it expects */
	MESSAGE_WANT,  /* name, number, radius, terms, reading.sequence: what it holds, floor */
	MESSAGE_DROP,  /* name */
	MESSAGE_PING,  /* number */

	/* From a provider to a dependent. */
	MESSAGE_UPDATE, /* name, number: the WANT's, reading, radius: the bound, duration, tag */
	MESSAGE_VOUCH,  /* the same, about the reading that the dependent already has */
	MESSAGE_PONG,   /* number: the PING's, duration: how long the oldest update has waited */

	MESSAGE_KINDS
};

/* How busy a node is. The counts run from its start. */
struct load {
	nanos send_cost;  /* the time that one update to one dependent takes */
	nanos lag;        /* how long its oldest waiting update has waited */
	uint64_t backlog; /* subscriptions and feeds that are due, and not yet written */
	uint64_t subscriptions;
	uint64_t updates_in;
	uint64_t updates_out; /* to dependents */
	uint64_t deliveries;  /* to clients */
	uint64_t filtered;    /* updates that a client or a dependent did not need */
};

/* Fields that a kind does not use are zero. The names are borrowed. */
struct message {
	enum message_kind kind;
	struct span name;
	struct span address;
	member_id member;
	uint64_t epoch;
	uint64_t number;
	uint64_t floor; /* the oldest sequence that is of use */
	nanos duration; /* of an update: its waits so far, or how long it has been UNBOUNDED */
	fixed radius;
	fixed tag; /* under source-based tagging, feeds of a smaller radius get the update */
	struct terms terms;
	struct reading reading;
	const struct load *load;
};

enum { MESSAGE_MAX_SIZE = EXPRESSION_MAX_LENGTH + 1024 };

/* At least as many bytes as message_encode() will write, and at most MESSAGE_MAX_SIZE. */
size_t message_size_bound(const struct message *message);

/* Writes the same bytes on every machine, and returns how many. */
size_t message_encode(const struct message *message, char *out);

/* A decoded message. It points into itself and into the bytes that it came from. */
struct decoded_message {
	struct message message;
	struct load load;
};

bool message_decode(struct decoded_message *decoded, const char *bytes, size_t length,
                    GError **error);
