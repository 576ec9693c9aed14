/* A repository does not know all the items, so the source matches its clients' patterns for it. */
#pragma once

#include "repository/state.h"

/* The repository's hooks in struct membership_kind. */
void patterns_watch(struct membership *membership, struct watch *watch);
void patterns_unwatch(struct membership *membership, struct watch *watch);
bool patterns_has_all_matches(const struct membership *membership, const struct watch *watch);

/* These take MESSAGE_MATCH and MESSAGE_ALL_MATCHED. */
void patterns_take_match(struct repository *repository, const struct match *match);
void patterns_take_all_matched(struct repository *repository, struct span text, uint64_t number);
