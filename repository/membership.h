/* A repository's dealings with the source: joining, being told where to draw from, leaving. */
#pragma once

#include "repository/state.h"

/* Returns false if it is not a message from the source to a repository. */
bool membership_receive(struct repository *repository, const struct message *message);

/*
 * The source will plan as if this node had died, so it drops all its links and starts afresh.
 * Nothing that it draws on or feeds can then form a cycle that the layout does not know of. An
 * attempt to mend the link goes on, as one to join.
 */
void membership_lose(struct repository *repository, const char *cause);

/*
 * The link to the source has broken. The node keeps all that it has, in doubt, and dials again. The
 * source then says whether it is still a member.
 */
void membership_cut_off(void *peer, enum link_break how, const char *cause);
/* Returns false if it is not an answer to such an attempt. */
bool membership_take_verdict(struct repository *repository, const struct message *message);
/* Gives up a link that has been broken for too long. */
void membership_check_break(struct repository *repository);
/* Takes a MESSAGE_DISMISS from any provider. */
void membership_take_dismissal(struct provider *provider, const struct message *message);

void membership_report_load(struct repository *repository);
void membership_report_overload(struct membership *membership, nanos lag);

/* The repository's hooks in struct membership_kind. */
void membership_watch(struct membership *membership, struct watch *watch);
void membership_unwatch(struct membership *membership, struct watch *watch);
bool membership_has_all_matches(const struct membership *membership, const struct watch *watch);
