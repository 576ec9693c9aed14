#include "core/clients/clients.h"

#include "common/span_table.h"

struct clients *clients_new(void)
{
	struct clients *clients = g_new(struct clients, 1);

	*clients = (struct clients){.channels = {span_table_new(NULL), span_table_new(NULL)},
	                            .sweep_deadline = NEVER};
	TAILQ_INIT(&clients->doubted);
	return clients;
}

void clients_free(struct clients *clients)
{
	g_hash_table_unref(clients->channels[CHANNEL_ITEM]);
	g_hash_table_unref(clients->channels[CHANNEL_PATTERN]);
	g_free(clients);
}
