/*
 * Tells members where their expressions over several sources are best combined. The delays are the
 * layout's, and each plan stays advertised until its member withdraws it or goes.
 */
#pragma once

#include "source/member.h"

void planning_init(struct source *source, const struct source_options *options);
void planning_clear(struct source *source);

/* Takes a MESSAGE_PLAN_PART or a MESSAGE_PLAN_REQUEST. Returns false if it is out of place. */
bool planning_take_message(struct member *member, const struct message *message);

/* The member is about to be taken out of the layout. */
void planning_forget_member(struct member *member);

/* Moves a few members to where their present delays put them in the hierarchy. */
void planning_tick(struct source *source);
