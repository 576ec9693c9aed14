/* What a source that is short of memory refuses its repositories, and how it tells them. */
#pragma once

#include "source/member.h"

/* Tells the member to ask for nothing new, if `error` is a refusal for want of memory. */
bool shortage_announce(struct member *member, const GError *error);
/* Once there is room again, has those members ask anew. */
void shortage_check(struct source *source);
