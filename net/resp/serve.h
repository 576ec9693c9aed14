/* Runs a client's commands as they come, from the start of its connection to the end. */
#pragma once

#include "net/resp/client.h"

/* The client lives as long as it has the connection. */
void resp_client_start(struct resp_shared *shared, struct connection *connection);
