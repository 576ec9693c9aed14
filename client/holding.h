/* A publisher's dealings with the source: who it is, what it holds, and restoring that. */
#pragma once

#include "client/client.h"

/* Call before each change is sent. It does something only for a connection's first. */
bool holding_introduce(struct nearcast *client);

/* The client has a new node, and has sent it nothing yet that changes an item. */
bool holding_resume(struct nearcast *client);
/* The same after a farewell, when commands that have waited are still to be answered. */
bool holding_move(struct nearcast *client);

/* Each takes the push that it is named after. */
bool holding_take_restore(struct nearcast *client);
bool holding_take_clock(struct nearcast *client, const struct answer *push);
bool holding_take_unheld(struct nearcast *client, const struct answer *push);

/* Whether the answer says that an owner is away. If so, the client restores once that is back. */
bool holding_meets_absence(struct nearcast *client, const struct answer *answer);

/* A monotonic clock that is cheap enough to read for every value. It may lag by some ms. */
int64_t holding_own_clock(void);

/* Whether the client sends every value again that the source may lack. */
static inline bool holding_covers_all(const struct nearcast *client)
{
	return client->holding.restores_as == HOLD_ALL;
}

static inline bool holding_awaits_answer(const struct nearcast *client)
{
	return client->holding.unanswered_modes > 0 || client->holding.unanswered_restores > 0;
}

/* Pings the source if that is due. Returns false only for want of memory. */
bool holding_keep_alive(struct nearcast *client, int64_t now_ms);

/* Says goodbye, so that the values stand, and waits until the source has heard it. */
void holding_release(struct nearcast *client);
