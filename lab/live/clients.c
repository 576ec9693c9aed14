#include "lab/live/clients.h"

struct seat {
	struct live_clients *clients;
};

struct live_clients {
	struct loop *loop;
	struct fidelity *meter;
	GPtrArray *clients;
	struct seat *seats; /* one for each copy, so that a delivery finds its number */
	uint64_t deliveries;
};

static void on_update(void *context, const struct nearcast_update *update)
{
	struct seat *seat = context;
	struct live_clients *clients = seat->clients;
	struct value value;

	clients->deliveries++;
	if (value_parse(&value, update->value, update->value_length, NULL))
		fidelity_note_copy(clients->meter, (size_t)(seat - clients->seats), &value,
		                   loop_now());
	else
		loop_fail(clients->loop, "a node delivered something that is not a value");
}

struct live_clients *live_clients_open(const struct client_plan *client_plan,
                                       const struct cluster *cluster, struct loop *loop,
                                       struct fidelity *meter)
{
	struct live_clients *clients = g_new(struct live_clients, 1);

	*clients = (struct live_clients){
		.loop = loop,
		.meter = meter,
		.clients = g_ptr_array_new_with_free_func((GDestroyNotify)nearcast_free),
		.seats = g_new(struct seat, client_plan->copies->len),
	};
	for (size_t client = 0; client < client_plan->nodes->len && loop_check(loop, NULL);
	     client++)
		g_ptr_array_add(
			clients->clients,
			loop_connect(loop,
		                     cluster_node(cluster, client_plan_node(client_plan, client))));
	for (size_t i = 0; i < client_plan->copies->len && loop_check(loop, NULL); i++) {
		const struct planned_copy *planned = client_plan_copy(client_plan, i);
		struct nearcast *client = clients->clients->pdata[planned->client];

		fidelity_add_copy(meter, planned->client, planned->item, &planned->tolerance);
		clients->seats[i].clients = clients;
		if (nearcast_subscribe(client, planned->subscription, on_update,
		                       &clients->seats[i]))
			loop_fail(loop, nearcast_error(client));
	}
	return clients;
}

void live_clients_close(struct live_clients *clients)
{
	g_ptr_array_unref(clients->clients);
	g_free(clients->seats);
	g_free(clients);
}

uint64_t live_clients_deliveries(const struct live_clients *clients)
{
	return clients->deliveries;
}
