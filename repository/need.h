/*
 * A repository's need for an item is the tightest of its clients' and its dependents'. It tightens
 * at once, and relaxes when the item is tidied.
 */
#pragma once

#include "repository/copy.h"

/* The repository's hooks in struct membership_kind. */
bool need_init(struct item *item, GError **error);
void need_add_subscription(struct item *item, const struct channel *channel);
void need_add_feed(struct item *item, fixed radius, uint64_t floor);
void need_tidy(struct item *item);

/* Renews the need of clients whose tolerance is a percentage, as the value has changed. */
void need_follow_value(struct copy *copy, enum value_kind before);
