/* The messages that repositories send to their source. */
#pragma once

#include "source/state.h"

/* The `receive` hook of struct membership_kind. Returns false if the message is out of place. */
bool source_receive(struct link *link, const struct message *message);
