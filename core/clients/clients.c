#include "core/clients/clients.h"

struct clients *clients_new(struct node *node)
{
	struct clients *clients = g_new(struct clients, 1);

	*clients = (struct clients){.node = node};
	TAILQ_INIT(&clients->doubted);
	clients->observed = g_hash_table_new(NULL, NULL);
	return clients;
}

void clients_free(struct clients *clients)
{
	g_hash_table_unref(clients->observed);
	g_free(clients);
}

void clients_count_observer(struct item *item, int change)
{
	struct clients *clients = item->node->clients;
	int count = GPOINTER_TO_INT(g_hash_table_lookup(clients->observed, item)) + change;

	clients->observing += (size_t)change;
	item->is_observed = count > 0;
	if (item->is_observed)
		g_hash_table_insert(clients->observed, item, GINT_TO_POINTER(count));
	else
		g_hash_table_remove(clients->observed, item);
}
