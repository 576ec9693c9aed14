#include "cluster/etcd_client.h"

#include "cluster/keys.h"
#include "common/worker.h"

struct etcd_client {
	struct worker *worker;
	etcd_client_callback *on_answer; /* NULL while it is being freed */
	void *context;

	/* Only the worker's thread may use these while a request is under way. */
	struct gateway *gateway;
	const char *name;
	struct etcd_request request;
	struct etcd_answer answer;
};

static bool ask(void *context, void *request, GError **error)
{
	struct etcd_client *client = context;

	return keys_ask(client->gateway, client->name, request, &client->answer, error);
}

static void on_finished(void *context, const GError *failure)
{
	struct etcd_client *client = context;

	if (client->on_answer)
		client->on_answer(client->context, failure ? NULL : &client->answer, failure);
}

struct etcd_client *etcd_client_new(const struct gateway_options *options, const char *name,
                                    struct event_base *events, etcd_client_callback *on_answer,
                                    void *context, GError **error)
{
	static const struct worker_kind kind = {"election", ask, on_finished};
	struct etcd_client *client = g_new(struct etcd_client, 1);

	*client = (struct etcd_client){worker_new(&kind, client, events, error), on_answer, context,
	                               gateway_new(options), .name = name};
	if (!client->worker)
		g_clear_pointer(&client, etcd_client_free);
	return client;
}

void etcd_client_free(struct etcd_client *client)
{
	client->on_answer = NULL;
	g_clear_pointer(&client->worker, worker_free);
	gateway_free(client->gateway);
	g_free(client);
}

void etcd_client_ask(struct etcd_client *client, const struct etcd_request *request)
{
	client->request = *request;
	worker_start(client->worker, &client->request);
}
