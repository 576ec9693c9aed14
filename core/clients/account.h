/*
 * What all the connections of one holder of signed tokens use of a node together. Without it, the
 * limits of a connection could be passed by opening more.
 */
#pragma once

#include "core/value/quota.h"

struct account;
struct channel;

/* A table of accounts by their holders, for account_obtain(). The caller unrefs it. */
GHashTable *accounts_new(void);

/* Finds or makes the holder's account, and returns a reference to it. */
struct account *account_obtain(GHashTable *accounts, const char *holder);
struct account *account_ref(struct account *account);
/* Takes NULL. */
void account_unref(struct account *account);

/*
 * The connections that open one channel share its work, so only the first pays for more than a
 * subscription. `channel` is NULL for a cost that is not shared, and is never read. `limits` are
 * those of the token, and the error is SCOPE_OVER_LIMIT.
 */
bool account_has_room(const struct account *account, const struct channel *channel,
                      const struct quota *cost, const struct quota *limits, GError **error);
void account_charge(struct account *account, const struct channel *channel,
                    const struct quota *cost);
void account_refund(struct account *account, const struct channel *channel,
                    const struct quota *cost);
