/* A repository's dealings with the source: joining, being told where to draw from, leaving. */
#pragma once

#include "repository/state.h"

/* Returns false if the message is not one that a source sends to a repository. */
bool membership_receive(struct repository *repository, const struct message *message);

/*
 * Ends the membership. The source will plan as if this node had died, so the node drops all its
 * links, which could otherwise form a cycle that the layout does not know of. An attempt to mend
 * the link to the source goes on, as an attempt to join.
 */
void membership_lose(struct repository *repository, const char *cause);

/*
 * The link to the source has broken. The node keeps all that it has, in doubt, and dials again. The
 * source then says whether it is still a member.
 */
void membership_cut_off(void *peer, enum link_break how, const char *cause);
/* Takes the first message on that new link. Returns false if it is no answer. */
bool membership_take_redial_answer(struct repository *repository, const struct message *message);
/* Gives up a link that has been broken for too long. */
void membership_check_break(struct repository *repository);
/* Takes a MESSAGE_DISMISS from any provider. */
void membership_take_dismissal(struct provider *provider, const struct message *message);
