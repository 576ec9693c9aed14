/* Tells the source who a publisher is and what it holds, and restores its values after a loss. */
#pragma once

#include "client/client.h"

/* Call before sending a change. It identifies the publisher, once on each connection. */
bool holding_introduce(struct nearcast *client);

/* Introduces the client to the node that it has reached after a loss, and restores its values. */
bool holding_resume(struct nearcast *client);
/* The same after a move, when postponed commands are still to be answered. */
bool holding_move(struct nearcast *client);

/* Each takes the push that it is named after. */
bool holding_take_restore(struct nearcast *client);
bool holding_take_clock(struct nearcast *client, const struct answer *push);
bool holding_take_unheld(struct nearcast *client, const struct answer *push);

/*
 * Returns whether the answer says that an owner is away. If so, the client will restore its values
 * when the owner is back.
 */
bool holding_note_owner_away(struct nearcast *client, const struct answer *answer);

/* A monotonic clock that is cheap enough to read for every value. It may lag by some ms. */
nanos holding_own_clock(void);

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
/* When the next such ping is due, or INT64_MAX. */
int64_t holding_deadline_ms(const struct nearcast *client);

/* Sends QUIT, so that the values stand, and waits until the source has read it or time is up. */
void holding_release(struct nearcast *client, int64_t end_ms);
