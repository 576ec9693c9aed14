/* A repository that draws on this node: its feeds, its place within the degree, its turn. */
#pragma once

#include "core/link.h"

struct dependent {
	struct link *link;
	GHashTable *feeds; /* by the item's name */
	bool is_admitted;  /* it has feeds, and counts toward the degree */
	struct send_queue own_queue;
	TAILQ_ENTRY(dependent) parked; /* while it has feeds and is not admitted */
};

/* Lets the other end of the link ask for items. The link owns the dependent. */
void dependent_attach(struct link *link);
void dependent_free(struct dependent *dependent);

/* Returns false if it is not a message from a dependent to its provider. */
bool dependent_receive(struct dependent *dependent, const struct message *message);

/* Sends what waited while its link was paused. */
void dependent_resume(struct dependent *dependent);

/* Where its feeds wait. */
static inline struct send_queue *dependent_queue(struct dependent *dependent)
{
	struct node *node = dependent->link->node;

	return node->options.send_cost ? &node->queue : &dependent->own_queue;
}

/* Under a send cost: starts the next send if the last has ended. */
void dependents_send_paced(struct node *node);
nanos dependents_send_deadline(const struct node *node);

/* How long the oldest update for any dependent has waited. */
nanos dependents_lag(const struct node *node);
