/* A node's membership of another's overlay, in which it keeps copies for clients and dependents. */
#pragma once

#include "core/link/link_status.h"
#include "core/node.h"

struct repository;

struct repository_options {
	const char *overlay; /* the source's name */
	const char *name;
	const char *address; /* where other nodes reach this one */
	uint32_t seed;       /* spreads its attempts to reconnect */
};

/* The node frees the repository. */
struct repository *repository_new(struct node *node, const struct repository_options *options);
struct membership *repository_membership(struct repository *repository);

/* Says where the source is. The node joins at its next deadline, and again after any loss. */
void repository_follow(struct repository *repository, node_id node, const char *address);
/* Call when a trunk to the source has opened, so that the next attempt to join comes at once. */
void repository_hurry(struct repository *repository);
/* Gives up any place in the overlay, and joins again. */
void repository_join_afresh(struct repository *repository, const char *cause);
/* Gives up any place in the overlay, and stays out until the next repository_follow(). */
void repository_stop(struct repository *repository);

/* Why the source refused the latest attempt to join, or NULL. The repository goes on trying. */
const char *repository_refusal(const struct repository *repository);

/* Hands its dependents over. It has left when they have all gone, or after 500 ms. */
void repository_leave(struct repository *repository);
bool repository_has_left(const struct repository *repository);

/*
 * The links that carry the item to or from this node, or all its links if `item` is NULL, as struct
 * link_status. The caller unrefs the array, whose contents last until the next call into the node.
 */
GArray *repository_links(const struct repository *repository, const char *item);

/* The address of the node that feeds this one the item now, or NULL. */
const char *repository_provider(const struct repository *repository, struct span item);
