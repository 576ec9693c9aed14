/* A node that keeps copies for its clients and its dependents. */
#pragma once

#include "core/node.h"

struct repository;

struct repository_options {
	struct node_options node;
	const char *name;    /* NULL to go by its address */
	const char *address; /* where others reach it */
	const char *source_address;
	uint32_t seed; /* spreads its attempts to reconnect */
};

/* It joins at its first deadline, and again whenever it loses the source. node_free() frees it. */
struct repository *repository_new(const struct repository_options *options,
                                  const struct node_host *host);
struct node *repository_node(struct repository *repository);

/* Keeps ITEM@TOLERANCE, or all that a pattern matches, flowing with or without clients. */
bool repository_want(struct repository *repository, struct span subscription, GError **error);

/* Why the source turned its latest attempt to join away, or NULL. It goes on trying. */
const char *repository_refusal(const struct repository *repository);

/* Hands its dependents over. It has left when they have all gone, or after 500 ms. */
void repository_leave(struct repository *repository);
bool repository_has_left(const struct repository *repository);

/* The address of the node whose updates of the item it takes now, or NULL. */
const char *repository_provider(const struct repository *repository, struct span item);
