/*
 * A node's place among several sources. It learns who owns which names, is a repository in the
 * overlay of every source but its own, and gives each client's item to the owner's membership.
 */
#pragma once

#include "core/node.h"
#include "federation/claim.h"

struct federation;
struct replica;
struct source;

struct federation_options {
	const char *name;        /* as a member of overlays; NULL to go by its address */
	const char *address;     /* where others reach it */
	const char *const *join; /* addresses of any nodes, ending in NULL; or NULL */
	uint32_t seed;           /* spreads its attempts to reconnect */
};

/* `source` is the node's own, or NULL. The node frees the federation. */
struct federation *federation_new(struct node *node, struct source *source,
                                  const struct federation_options *options);

/* Claims the prefixes for the node's own source. With none, it owns all names that are left. */
void federation_claim(struct federation *federation, const char *const *prefixes);

/* Call if the node's own source is a replica. Its claim then counts only while it leads. */
void federation_set_replica(struct federation *federation, struct replica *replica);

/* `save`, unless NULL, gets a text of all the claims once they are known, and at each change. */
void federation_save_with(struct federation *federation,
                          void (*save)(void *context, const char *text), void *context);
/* Gives a source such a text from before its restart, after federation_claim(). */
bool federation_restore(struct federation *federation, const char *saved, GError **error);
/*
 * Gives a repository such a text. It believes none of it, as another overlay may have come since,
 * but tries those sources if no seed answers.
 */
void federation_recall(struct federation *federation, const char *saved);

/* Until it knows them, the node takes no writes and its clients wait. */
bool federation_knows_owners(const struct federation *federation);
/* Whether it knows the owners, and has joined those that it can reach. This stays true. */
bool federation_has_started(const struct federation *federation);

/* Why its latest attempt to join or to claim was turned away, or NULL. It goes on trying. */
const char *federation_refusal(const struct federation *federation);
/* Whether a later source has taken its name. It then owns nothing, and should be stopped. */
bool federation_is_superseded(const struct federation *federation);

/* Ends the claim of a source that is away. Its names go to whoever has a shorter prefix. */
bool federation_retire(struct federation *federation, struct span name, GError **error);

/* Keeps ITEM@TOLERANCE, or all that a pattern matches, flowing with or without clients. */
bool federation_want(struct federation *federation, struct span subscription, GError **error);

/* Hands its dependents in the overlays of other sources over. That takes 500 ms at most. */
void federation_leave(struct federation *federation);
bool federation_has_left(const struct federation *federation);

/* A source as this node knows it. It lasts as long as the node, even if its claim is retired. */
struct claimant {
	struct claim *claim;
	struct membership *membership;
	struct repository *repository; /* NULL for the node's own source */
	const char *address;           /* at which this node dials it */
	enum distance distance;

	/* Private. */
	uint64_t changed; /* see `changes` in struct federation */
	nanos awaited_until;
	struct neighbour *direct, *tunnelled;
	GPtrArray *standbys; /* a neighbour for each; or NULL */
};

/* The claimants that are not retired, oldest first, in an array that the caller unrefs. */
GPtrArray *federation_sources(const struct federation *federation);
/* NULL if there is no such source, or it is retired. */
const struct claimant *federation_source_named(const struct federation *federation,
                                               const char *name);

/* Replicas share their source's name, so in other overlays each goes by NAME@ADDRESS. */
char *federation_name_replica(const char *source, const char *address);
/* The source of which a member with that name is a replica, or NULL. */
const struct claimant *federation_source_of_replica(const struct federation *federation,
                                                    const char *name);

/* The lineages of the known sources, as an array of uint64_t that the caller unrefs. */
GArray *federation_lineages(const struct federation *federation);
