#include "bench/nodes/broker.h"

#include "bench/support/harness.h"

#include <sched.h>

enum { START_ATTEMPTS = 1000, ATTEMPT_MICROSECONDS = 10000 };

/*
 * Pins this process to the first or the last of the cores that it was given. Children that it
 * starts from then on inherit that core.
 */
static void move_to_core(bool is_last)
{
	static cpu_set_t allowed;
	cpu_set_t chosen;

	if (CPU_COUNT(&allowed) == 0)
		sched_getaffinity(0, sizeof(allowed), &allowed);
	size_t core = is_last ? CPU_SETSIZE - 1 : 0;

	while (!CPU_ISSET(core, &allowed))
		core = is_last ? core - 1 : core + 1;
	CPU_ZERO(&chosen);
	CPU_SET(core, &chosen);
	sched_setaffinity(0, sizeof(chosen), &chosen);
}

static bool is_listening(int port)
{
	struct loopback connection;
	bool is_open = loopback_open(&connection, port, NULL, NULL);

	loopback_close(&connection);
	return is_open;
}

static bool start_peer(struct broker *broker, const struct peer *peer, const char *folder,
                       GError **error)
{
	int port = loopback_free_port();
	g_autofree char *port_text = g_strdup_printf("%d", port);
	const char *words[] = {"sh",   "-c", peer->kind->script, peer->program, port_text,
	                       folder, NULL};

	broker->protocol = peer->kind->protocol;
	broker->publish_port = broker->subscribe_port = port;
	broker->peer = process_spawn(peer->label, words, NULL, error);
	if (!broker->peer)
		return false;
	for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
		g_usleep(ATTEMPT_MICROSECONDS);
		if (is_listening(port))
			return true;
	}
	return process_explain_failure(broker->peer, error);
}

/* Its one member keeps nothing from an earlier run. Returns its URL, which the caller frees. */
static char *start_etcd(struct broker *broker, const char *folder)
{
	static const char script[] = "rm -rf \"$0/etcd\"; exec etcd --data-dir \"$0/etcd\" "
				     "--listen-client-urls $1 --advertise-client-urls $1 "
				     "--listen-peer-urls http://127.0.0.1:0";
	char *url = g_strdup_printf("http://127.0.0.1:%d", loopback_free_port());

	broker->etcd = harness_spawn("etcd",
	                             (const char *[]){"sh", "-c", script, folder, url, NULL}, NULL);
	return url;
}

static bool start_standby(struct broker *broker, const char *nearcast, const char *folder,
                          const char *etcd, GError **error)
{
	g_autofree char *data = g_build_filename(folder, "standby", NULL);
	const char *words[] = {nearcast, "source", "--listen", "127.0.0.1:0", "--data",
	                       data,     "--etcd", etcd,       NULL};

	harness_empty_folder(data);
	broker->standby = harness_spawn("the standby", words, NULL);
	return process_await_ready(broker->standby, error);
}

static char **source_words(const struct broker_plan *plan, const char *folder, const char *etcd)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *certificate = g_build_filename(folder, "cert.pem", NULL);
	g_autofree char *key = g_build_filename(folder, "key.pem", NULL);
	g_autofree char *data = g_build_filename(folder, "data", NULL);

	/* A source on port 0 would have no store, and users' sources have one. */
	harness_empty_folder(data);
	g_strv_builder_add_many(words, "--data", plan->has_no_store ? "none" : data, NULL);
	if (etcd)
		g_strv_builder_add_many(words, "--etcd", etcd, NULL);
	if (plan->hops > 1)
		g_strv_builder_add_many(words, "--layout", "levels", "--degree", "1", NULL);
	if (plan->tags_at_source)
		g_strv_builder_add_many(words, "--tagging", "source", NULL);
	if (plan->streams)
		g_strv_builder_add_many(words, "--http", "127.0.0.1:0", NULL);
	if (plan->uses_mqtt)
		g_strv_builder_add_many(words, "--mqtt", "127.0.0.1:0", NULL);
	if (plan->uses_tls)
		g_strv_builder_add_many(words, "--tls-cert", certificate, "--tls-key", key, NULL);
	return g_strv_builder_end(words);
}

/* A degree of 1 leaves the layout no choice but a chain. */
static bool start_chain(struct broker *broker, const struct broker_plan *plan, const char *nearcast,
                        const char *folder, const char *etcd, GError **error)
{
	g_auto(GStrv) words = source_words(plan, folder, etcd);

	broker->cluster = cluster_start(nearcast, (const char *const *)words, error);
	if (!broker->cluster)
		return false;
	for (unsigned hop = 1; hop <= plan->hops; hop++) {
		g_autofree char *name = g_strdup_printf("r%u", hop);

		if (!cluster_join(broker->cluster, name, (const char *[]){"--degree", "1", NULL},
		                  error))
			return false;
	}
	broker->protocol = &resp_protocol;
	broker->publish_port = harness_port(cluster_node(broker->cluster, 0)->listen);
	broker->subscribe_port = harness_port(cluster_node(broker->cluster, plan->hops)->listen);
	if (plan->streams) {
		broker->protocol = plan->puts ? &http_protocol : &stream_protocol;
		broker->subscribe_port = harness_port(cluster_node(broker->cluster, 0)->http);
	}
	if (plan->uses_websocket)
		broker->protocol = &websocket_protocol;
	if (plan->uses_mqtt) {
		broker->protocol = &mqtt_protocol;
		broker->subscribe_port = harness_port(cluster_node(broker->cluster, 0)->mqtt);
	}
	if (plan->puts || plan->uses_mqtt)
		broker->publish_port = broker->subscribe_port;
	broker->tls = plan->uses_tls ? SSL_CTX_new(TLS_client_method()) : NULL;
	return true;
}

struct broker *broker_start(const struct broker_plan *plan, const char *nearcast,
                            const char *folder, GError **error)
{
	struct broker *broker = g_new0(struct broker, 1);

	move_to_core(true);
	g_autofree char *etcd = plan->replicas ? start_etcd(broker, folder) : NULL;

	move_to_core(false);
	bool is_up = plan->peer ? start_peer(broker, plan->peer, folder, error)
	                        : start_chain(broker, plan, nearcast, folder, etcd, error);

	move_to_core(true);
	if (!is_up || (plan->replicas > 1 && !start_standby(broker, nearcast, folder, etcd, error)))
		g_clear_pointer(&broker, broker_free);
	return broker;
}

void broker_free(struct broker *broker)
{
	g_clear_pointer(&broker->cluster, cluster_free);
	g_clear_pointer(&broker->peer, process_free);
	g_clear_pointer(&broker->standby, process_free);
	g_clear_pointer(&broker->etcd, process_free);
	SSL_CTX_free(broker->tls);
	g_free(broker);
}

struct usage broker_usage(const struct broker *broker)
{
	struct usage usage = {0};

	for (guint i = 0; i < (broker->peer ? 1 : broker->cluster->nodes->len); i++) {
		const struct process *process =
			broker->peer ? broker->peer : cluster_node(broker->cluster, i);

		usage.cpu_seconds += process_cpu_seconds(process);
		usage.bytes += (double)process_resident_bytes(process);
	}
	return usage;
}
