/* A provider's dealings with its dependents: their requests, and their places within the degree. */
#pragma once

#include "core/forwarding/sender.h"

/* Lets the other end of the link ask for items. The link owns the dependent. */
void dependent_attach(struct link *link, nanos stale_after);

/* Returns false unless the message is a valid one from a dependent to its provider. */
bool dependent_receive(struct dependent *dependent, const struct message *message);

/* Sets the lag, and leaves dependents whose links are broken out of the counts. */
void dependents_complete_stats(const struct node *node, struct node_stats *stats);
