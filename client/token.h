/* The client's token, and its renewal on a connection that is open. */
#pragma once

#include "client/client.h"

/* Asks the program for its present token, if a second has passed or `is_urgent`. */
bool token_refresh(struct nearcast *client, bool is_urgent);

/* Whether the node is closing the connection for a limit of its token. If so, sets the failure. */
bool token_ends_connection(struct nearcast *client, const struct answer *answer);
