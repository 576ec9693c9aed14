/* Publishes without waiting, and keeps count of what became of each value. */
#pragma once

#include "client/client.h"

/* After a loss: settles the unconfirmed values, and adds their number to the client's `loss`. */
void publish_abandon_unconfirmed(struct nearcast *client);
