#include "bench/links/servers.h"

#include "bench/support/harness.h"
#include "client/nearcast.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

static char *address_of(int number)
{
	return g_strdup_printf("%s:%d", network_host(server_side(number)), FIRST_PORT + number);
}

static void add_options(GStrvBuilder *words, const char *options)
{
	g_auto(GStrv) split = NULL;
	GError *error = NULL;

	if (options && *options && g_shell_parse_argv(options, NULL, &split, &error))
		g_strv_builder_addv(words, (const char **)split);
	harness_check(error);
}

static void add_nearcast(GStrvBuilder *words, const struct plan *plan, int number, const char *name)
{
	g_autofree char *address = address_of(number), *source = address_of(0);
	g_autofree char *http = g_strdup_printf("%s:%d", network_host(NEAR), HTTP_PORT);

	g_strv_builder_add(words, plan->nearcast);
	if (number == 0)
		g_strv_builder_add_many(words, "source", "--open=subscribe,publish,join",
		                        "--data=none", NULL);
	else
		g_strv_builder_add_many(words, "repository", "--open=subscribe,join", "--join",
		                        source, "--name", name, NULL);
	g_strv_builder_add_many(words, "--listen", address, NULL);
	if (plan->streams)
		g_strv_builder_add_many(words, "--http", http, NULL);
	if (plan->stale_after && number > 0)
		g_strv_builder_add_many(words, "--stale-after", plan->stale_after, NULL);
	if (plan->tls)
		g_strv_builder_add_many(words, "--tls-cert", plan->tls, "--tls-ca", plan->tls,
		                        NULL);
	add_options(words, number == 0 ? plan->source_options : plan->repository_options);
}

/* Mosquitto stays root, since a change of user would let it outlive the benchmark. */
static void add_mosquitto(GStrvBuilder *words, const struct plan *plan, int number,
                          const char *name)
{
	int settings = memfd_create("mosquitto.conf", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), settings);
	g_autofree char *source = address_of(0);

	dprintf(settings, "user root\nallow_anonymous true\nlistener %d %s\n", FIRST_PORT + number,
	        network_host(server_side(number)));
	if (plan->tls)
		dprintf(settings, "certfile %s\nkeyfile %s\n", plan->tls, plan->tls);
	if (number > 0)
		dprintf(settings, "connection %s\naddress %s\ntopic # in 0\nrestart_timeout 1\n",
		        name, source);
	if (number > 0 && plan->tls)
		dprintf(settings, "bridge_cafile %s\n", plan->tls);
	g_strv_builder_add_many(words, "mosquitto", "-c", path, NULL);
}

static struct process *start_server(const struct plan *plan, int number)
{
	g_autofree char *name = number ? g_strdup_printf("r%d", number) : g_strdup("source");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (plan->logs) {
		g_autofree char *log =
			g_strdup_printf("%s/%s-%s.log", plan->logs, plan->label, name);

		g_strv_builder_add_many(builder, "sh", "-c", "exec \"$@\" 2>\"$0\"", log, NULL);
	}
	(plan->system == NEARCAST ? add_nearcast : add_mosquitto)(builder, plan, number, name);
	g_auto(GStrv) words = g_strv_builder_end(builder);

	return harness_spawn(name, (const char *const *)words, NULL);
}

GPtrArray *servers_start(const struct plan *plan, const struct network *network)
{
	GPtrArray *servers = g_ptr_array_new();
	GError *error = NULL;

	for (int number = 0; number <= plan->repositories; number++) {
		network_enter(network, server_side(number));
		g_ptr_array_add(servers, start_server(plan, number));
		if (plan->system == NEARCAST)
			process_await_ready(servers->pdata[number], &error);
		harness_check(error);
	}
	return servers;
}

static double reported_loss(const struct plan *plan, int number)
{
	g_autofree char *address = address_of(number);
	struct nearcast *client = nearcast_new(&(struct nearcast_options){
		.servers = address, .only_listed = true, .tls_ca = plan->tls});
	g_autoptr(json_object) status = NULL;
	json_object *loss = NULL;
	const char *text;

	if (client && nearcast_status(client, NULL, &text) == NEARCAST_OK)
		status = json_tokener_parse(text);
	nearcast_free(client);
	json_pointer_get(status, "/nodes/0/load/fidelity_loss_percent", &loss);
	return loss ? json_object_get_double(loss) : NAN;
}

double servers_reported_loss(const struct plan *plan, const struct network *network)
{
	double sum = 0;

	if (plan->system != NEARCAST)
		return NAN;
	network_enter(network, FAR);
	for (int number = 1; number <= plan->repositories; number++)
		sum += reported_loss(plan, number);
	return sum / plan->repositories;
}
