#include "core/clients/clients.h"

struct clients *clients_new(struct node *node)
{
	struct clients *clients = g_new(struct clients, 1);

	*clients = (struct clients){.node = node};
	TAILQ_INIT(&clients->doubted);
	return clients;
}
