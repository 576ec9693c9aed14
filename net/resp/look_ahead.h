/* While one command waits, those that are queued behind it can start their own waits. */
#pragma once

#include "net/resp/client.h"

/* Asks for the items of the GETs at the start of the input, so that they share one round trip. */
void look_ahead_for_gets(const struct resp_client *client, struct span input);

/*
 * Tells the store of the changes at the start of the input, so that they share one commit. Returns
 * how many bytes it went through.
 */
size_t look_ahead_for_changes(const struct resp_client *client, struct span input);
