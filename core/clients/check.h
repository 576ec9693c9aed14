/*
 * Applies the rule of core/value/interval.h to subscriptions. A client whose copy is not safe gets
 * the node's value if that would make it safe. Otherwise it is in doubt, and gets NaN once the
 * doubt has lasted for --stale-after.
 */
#pragma once

#include "core/clients/subscription.h"

/* Delivers to, queues or doubts a subscription that is not yet in its item's audience. */
void subscription_check(struct subscription *subscription);

/* Serves a subscription that is due. subscriber_catch_up() explains the patience. */
void subscription_take_turn(struct subscription *subscription, nanos patience);
/* Checks some subscriptions of one item, and gives the interval in which all are then calm. */
void subscription_check_each(struct subscription *const *subscriptions, size_t count,
                             struct interval *calm);

/* When subscription_check_doubts() is next needed, to give NaN to those doubted for too long. */
nanos subscription_doubt_deadline(const struct node *node);
void subscription_check_doubts(struct node *node);
