#include "lab/live/clients.h"

/* The context of one copy's subscription. Its index in the array is the copy's number. */
struct copy_context {
	struct live_clients *clients;
};

struct live_clients {
	struct loop *loop;
	struct fidelity *meter;
	GPtrArray *connections;
	struct copy_context *contexts; /* one for each copy */
	uint64_t deliveries;
};

static void on_update(void *context, const struct nearcast_update *update)
{
	struct copy_context *copy = context;
	struct live_clients *clients = copy->clients;
	struct value value;

	clients->deliveries++;
	if (value_parse(&value, update->value, update->value_length, NULL))
		fidelity_note_copy(clients->meter, (size_t)(copy - clients->contexts), &value,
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
		.connections = g_ptr_array_new_with_free_func((GDestroyNotify)nearcast_free),
		.contexts = g_new(struct copy_context, client_plan->copies->len),
	};
	for (size_t client = 0; client < client_plan->nodes->len && loop_check(loop, NULL);
	     client++)
		g_ptr_array_add(
			clients->connections,
			loop_connect(loop,
		                     cluster_node(cluster, client_plan_node(client_plan, client))));
	for (size_t i = 0; i < client_plan->copies->len && loop_check(loop, NULL); i++) {
		const struct planned_copy *planned = client_plan_copy(client_plan, i);
		struct nearcast *client = clients->connections->pdata[planned->client];

		fidelity_add_copy(meter, planned->client, planned->item, &planned->tolerance);
		clients->contexts[i].clients = clients;
		if (nearcast_subscribe(client, planned->subscription, on_update,
		                       &clients->contexts[i]))
			loop_fail(loop, nearcast_error(client));
	}
	return clients;
}

void live_clients_close(struct live_clients *clients)
{
	g_ptr_array_unref(clients->connections);
	g_free(clients->contexts);
	g_free(clients);
}

uint64_t live_clients_deliveries(const struct live_clients *clients)
{
	return clients->deliveries;
}
