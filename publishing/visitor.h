/* A publisher that is connected to another node, as the owner of its items knows it. */
#pragma once

#include "publishing/state.h"

/* Takes MESSAGE_OPEN_STREAM, MESSAGE_REQUESTS or MESSAGE_CLOSE_STREAM. False if out of place. */
bool visitors_receive(struct publishing *publishing, struct link *link,
                      const struct message *message);

/* Sends the last replies, ends all visitors, and tells each link that no more writes are taken. */
void visitors_dismiss(struct publishing *publishing);

void visitors_review_tokens(struct publishing *publishing);
