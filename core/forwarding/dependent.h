/* A provider's dealings with its dependents: their requests, and their places within the degree. */
#pragma once

#include "core/forwarding/sender.h"

/* Lets the other end of the link ask for items. The link owns the dependent. */
void dependent_attach(struct link *link, nanos stale_after);

/* Returns false if it is not a sound message from a dependent to its provider. */
bool dependent_receive(struct dependent *dependent, const struct message *message);

/* Sends or queues whatever the item's dependents are now owed. */
void dependents_check(struct item *item);

/* How long the oldest update for any dependent has waited. */
nanos dependents_lag(const struct node *node);
