/* What a source that is short of memory refuses its repositories, and how it tells them. */
#pragma once

#include "source/member.h"

/* If `error` is for want of memory, tells the member to ask for nothing new, and returns true. */
bool shortage_announce(struct member *member, const GError *error);
/* Once there is room again, tells those members that they may ask again. */
void shortage_check(struct source *source);
