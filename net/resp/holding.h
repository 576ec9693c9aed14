/* A client as the holder of the items that it publishes. */
#pragma once

#include "net/resp/commands.h"
#include "source/holder.h"

struct holder *resp_holder_open(struct resp_client *client);

/* Only at a source. A client has no holder until it needs one. */
static inline struct holder *resp_holder(struct resp_client *client)
{
	return client->holder ? client->holder : resp_holder_open(client);
}

/* Call when input has come from a client that has sent CLIENT PUBLISHER, before it is run. */
void resp_holder_hear(struct resp_client *client);

/* CLIENT HOLD and CLIENT PUBLISHER. The arguments come without those words. */
resp_command resp_client_hold, resp_client_publisher;
