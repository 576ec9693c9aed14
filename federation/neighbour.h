/*
 * A node that this one exchanges claims with. A node keeps in touch with its seeds, which --join
 * names, and with every source, so a claim reaches all in two steps whichever nodes are lost.
 */
#pragma once

#include "federation/state.h"

/* A dial that has not connected after so long gets a tunnel beside it. */
#define HEAD_START (200 * MILLISECOND)

enum neighbour_kind {
	NEIGHBOUR_SEED,
	NEIGHBOUR_RECALLED, /* a source from before a restart, until the owners are known */
	NEIGHBOUR_SOURCE,
	NEIGHBOUR_TUNNELLED,   /* a source again, while it cannot be dialled */
	NEIGHBOUR_REPLICA,     /* another source's standby, or the leader of the node's own */
	NEIGHBOUR_CALLED_BACK, /* it came by a tunnel, whose relay has been lost */
	NEIGHBOUR_CALLER,      /* it opened the link, and is forgotten when that ends */
};

struct neighbour {
	struct federation *federation;
	enum neighbour_kind kind;
	char *address;             /* NULL for a claimant, or a caller with no tunnel */
	char *name;                /* of a recalled source */
	struct claimant *claimant; /* of a source */
	node_id node;              /* the node that last answered there, or 0 */
	node_id expected;          /* the node that a caller meant to reach, or 0 */
	struct link *link;         /* or NULL */
	nanos linked_at;
	nanos retry_at; /* NEVER unless it waits to open a link */
	bool is_met;    /* it has told all its claims over this link */
	bool was_tried; /* it has been met, or an attempt has failed */
	bool is_itself; /* a seed whose address leads back to this node */
	bool knows_owners;
	unsigned failures;    /* of attempts since it was last met */
	bool is_told_nothing; /* it is long away, so claims wait until it answers */
	TAILQ_ENTRY(neighbour) entry;

	uint64_t told;       /* the federation's changes that it has been sent */
	GPtrArray *prefixes; /* these two are of the claim that is arriving */
	GPtrArray *standbys;
	GPtrArray *offered;    /* claims that have not been adopted */
	bool is_offering;      /* more of them are on their way */
	GHashTable *sightings; /* of each source, by its name */
	char *rivalry;         /* the error that was last logged about its claims */
};

/* Visits the neighbours that this node dials. They come before all callers in the list. */
#define FOR_EACH_SOUGHT(neighbour, federation)                     \
	for ((neighbour) = TAILQ_FIRST(&(federation)->neighbours); \
	     (neighbour) && (neighbour)->kind != NEIGHBOUR_CALLER; \
	     (neighbour) = TAILQ_NEXT(neighbour, entry))

struct neighbour *neighbour_new(struct federation *federation, enum neighbour_kind kind);
/* Does not close its link. */
void neighbour_free(struct neighbour *neighbour);
/* Closes its link, if it has one, and frees it. */
void neighbour_close(struct neighbour *neighbour);

/* Has reach_run_timers() open a link by then, unless there is one already. */
void neighbour_dial_at(struct neighbour *neighbour, nanos time);

/* Opens a link and tells the claims. `trunk` is a tunnel to use, or NULL to dial. */
void neighbour_open(struct neighbour *neighbour, struct trunk *trunk);
/* Takes the first message of a link that another node opened. NULL if it is refused. */
struct neighbour *neighbour_accept(struct link *link, const struct message *message);
/* Forgets all that came over its link, which is gone. */
void neighbour_forget_link(struct neighbour *neighbour);

/* Call when the neighbour has answered. It is sent any claims that were kept back. */
void neighbour_note_answer(struct neighbour *neighbour);
/* Sends the claims that have changed since it was last told. */
void neighbour_tell(struct neighbour *neighbour);

/* Takes a claim, or one of its prefixes or standbys. Returns false for any other or a bad one. */
bool neighbour_take_claim(struct neighbour *neighbour, const struct message *message);

enum distance neighbour_distance(const struct neighbour *neighbour, const struct claim *claim);
