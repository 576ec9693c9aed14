/* Sorts what comes over a trunk into its links, and ends them when it ends. */
#pragma once

#include "core/link/link.h"

#define OUT_OF_PLACE "it sent a message that was out of place"
#define TRUNK_LEADS_BACK "it is this node itself"

/* Takes a MESSAGE_GREETING, SELECT, OPEN or CLOSE. Any of them may end the trunk. */
void lanes_receive(struct trunk *trunk, const struct message *message);

/* Resets the trunk's transport, and breaks its links. */
void trunk_reset(struct trunk *trunk, enum link_break how, const char *cause);
void trunks_break_silent(struct node *node);
