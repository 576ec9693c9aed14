/*
 * What one connection with a signed token may read, and how much of its limits it has used. Every
 * function takes NULL for a connection that may read anything.
 */
#pragma once

#include "core/clients/account.h"
#include "core/clients/subscriber.h"

struct allowance {
	struct scope *scope;
	struct account *account; /* which is charged too */
	struct quota limits;
	struct quota used;
	struct table charges; /* one for each channel that it has open */
	uint64_t new_names;   /* that a repository has had to ask for, since `counted_from` */
	nanos counted_from;
};

/* Call allowance_renew() next. */
struct allowance *allowance_new(void);
struct allowance *allowance_ref(struct allowance *allowance);
void allowance_unref(struct allowance *allowance);

/*
 * Puts the allowance under another token. It keeps its account while it has a channel open. Returns
 * whether the scope has changed.
 */
bool allowance_renew(struct allowance *allowance, struct scope *scope, const struct quota *limits,
                     struct account *account);

/* Whether ITEM@TOLERANCE may be read. The answer never depends on which items exist. */
bool allowance_check(const struct allowance *allowance, struct node *node, struct span text,
                     GError **error);

/* As channel_open(), channel_open_to_read() and channel_unref(), within the allowance. */
struct channel *allowance_open(struct allowance *allowance, struct node *node,
                               enum channel_kind kind, struct span text, GError **error);
struct channel *allowance_open_to_read(struct allowance *allowance, struct node *node,
                                       struct span text, GError **error);
void allowance_close(struct allowance *allowance, struct node *node, struct channel *channel);

/* These three do not take a NULL allowance. `channel` is as for account_has_room(). */
bool allowance_has_room(const struct allowance *allowance, const struct channel *channel,
                        const struct quota *cost, GError **error);
void allowance_charge(struct allowance *allowance, const struct channel *channel,
                      const struct quota *cost);
void allowance_refund(struct allowance *allowance, const struct channel *channel,
                      const struct quota *cost);

/* As channel_ref(). Fails unless the channel is open within the allowance. */
bool allowance_share(struct allowance *allowance, struct channel *channel);

/* As channel_peek(). */
static inline bool allowance_peek(const struct allowance *allowance, struct node *node,
                                  struct span text, struct span *name, struct reading *reading)
{
	if (allowance &&
	    (name_is_expression(text) || !allowance_check(allowance, node, text, NULL)))
		return false;
	return channel_peek(node, text, name, reading);
}
