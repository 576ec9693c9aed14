/*
 * A node that this one exchanges claims with. A node keeps in touch with its seeds, which --join
 * names, and with every source, so a claim reaches all in two steps whichever nodes are lost.
 */
#pragma once

#include "federation/state.h"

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
	char *address;             /* unless it is a claimant, or has called directly */
	char *name;                /* of one that is recalled */
	struct claimant *claimant; /* of a source */
	node_id node;              /* that last answered, or 0 */
	node_id expected;          /* by a caller, at the address that it dialled; or 0 */
	struct link *link;         /* or NULL */
	nanos linked_at;
	nanos retry_at; /* NEVER unless it waits to open a link */
	bool is_met;    /* it has told all its claims over this link */
	bool was_tried; /* it has been met, or an attempt has failed */
	bool is_itself;
	bool knows_owners;
	unsigned failures;    /* of attempts since it was last met */
	bool is_told_nothing; /* until it answers, as it probably will not */
	TAILQ_ENTRY(neighbour) entry;

	uint64_t told;       /* the federation's changes that it has been sent */
	GPtrArray *prefixes; /* these two are of the claim that is arriving */
	GPtrArray *standbys;
	GPtrArray *offered;    /* claims that have not been adopted */
	bool is_offering;      /* more of them are on their way */
	GHashTable *sightings; /* of each source, by its name */
	char *rivalry;         /* that was last reported */
};

struct neighbour *neighbour_new(struct federation *federation, enum neighbour_kind kind);
/* Leaves its link, if it has one, to the caller. */
void neighbour_free(struct neighbour *neighbour);

/* Opens a link to it, which for a tunnelled one goes over `trunk`, and tells it the claims. */
void neighbour_open(struct neighbour *neighbour, struct trunk *trunk);
/* Takes the first message of a link that another node opened. NULL if it meant another node. */
struct neighbour *neighbour_accept(struct link *link, const struct message *message);
/* Its link is gone. */
void neighbour_forget_link(struct neighbour *neighbour);

/* It has told its claims, and gets any that were kept back from it. */
void neighbour_note_answer(struct neighbour *neighbour);
/* Sends the claims that have changed since it was last told. */
void neighbour_tell(struct neighbour *neighbour);

/* Takes a claim, or one of the messages before it. Returns false if it is none, or is not sound. */
bool neighbour_take_claim(struct neighbour *neighbour, const struct message *message);

enum distance neighbour_distance(const struct neighbour *neighbour, const struct claim *claim);
