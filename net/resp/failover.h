/* What a client needs to choose another node: which nodes are related, and which are replicas. */
#pragma once

#include "net/resp/client.h"

/* CLIENT FAILOVER. */
void resp_client_failover(struct resp_client *client);

/* For `replicas_changed` in struct protocol. */
void resp_tell_of_replicas(void *owner);
