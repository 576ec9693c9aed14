/* What all the clients of one node share. */
#pragma once

#include "core/clients/subscriber.h"

struct clients {
	GHashTable *channels[CHANNEL_PATTERN + 1];
	size_t channels_taking_repeats;
	struct subscription_list doubted;
	nanos doubt_deadline;
	nanos sweep_deadline; /* for taking deleted items out of watches */

	struct delivery delivery; /* the latest, which the next subscriber may share */
	fixed delivery_radius;
	struct interval delivery_tolerated;
};

struct clients *clients_new(void);
void clients_free(struct clients *clients);

/* Call when something that the latest delivery points to has changed or gone. */
static inline void clients_forget_delivery(struct clients *clients)
{
	clients->delivery.reading = NULL;
}
