/* A repository's dealings with the source: joining, being told where to draw from, leaving. */
#pragma once

#include "repository/state.h"

/* Returns false if it is not a message from the source to a repository. */
bool membership_receive(struct repository *repository, const struct message *message);

/*
 * The source will plan as if this node had died, so it drops all its links and starts afresh.
 * Nothing that it draws on or feeds can then form a cycle that the layout does not know of.
 */
void membership_lose(struct repository *repository, const char *cause);

void membership_report_load(struct repository *repository);
void membership_report_overload(struct node *node, nanos lag);

/* The repository's hooks in struct node_kind. */
void membership_watch(struct node *node, struct watch *watch);
void membership_unwatch(struct node *node, struct watch *watch);
