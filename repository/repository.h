/* A node's membership of another's overlay, in which it keeps copies for clients and dependents. */
#pragma once

#include "core/link/link_status.h"
#include "core/node.h"

struct repository;

struct repository_options {
	const char *overlay; /* the source's name */
	const char *name;
	const char *address; /* where others reach it */
	uint32_t seed;       /* spreads its attempts to reconnect */
};

/* The node frees it. */
struct repository *repository_new(struct node *node, const struct repository_options *options);
struct membership *repository_membership(struct repository *repository);

/* Says where the source is. It joins at its next deadline, and again whenever it loses the source.
 */
void repository_follow(struct repository *repository, node_id node, const char *address);
/* There is now a trunk to the source, so it need not wait to try again. */
void repository_hurry(struct repository *repository);
/* Gives up its place in the overlay, if it has one. */
void repository_join_afresh(struct repository *repository, const char *cause);
/* The same, until the next repository_follow(). */
void repository_stop(struct repository *repository);

/* Why the source turned its latest attempt to join away, or NULL. It goes on trying. */
const char *repository_refusal(const struct repository *repository);

/* Hands its dependents over. It has left when they have all gone, or after 500 ms. */
void repository_leave(struct repository *repository);
bool repository_has_left(const struct repository *repository);

/*
 * Who feeds it and whom it feeds, with one item or (NULL) with any, as struct link_status. The
 * caller unrefs the array, and its contents last until the next call into the node.
 */
GArray *repository_links(const struct repository *repository, const char *item);

/* The address of the node whose updates of the item it takes now, or NULL. */
const char *repository_provider(const struct repository *repository, struct span item);
