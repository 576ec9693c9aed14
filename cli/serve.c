#include "cli/serve.h"

#include "cli/experiment_options.h"
#include "cli/payload_options.h"
#include "cli/security_options.h"
#include "cli/standby.h"
#include "cli/store_options.h"
#include "cli/terminal.h"
#include "common/address.h"
#include "core/value/size.h"
#include "federation/federation.h"
#include "net/http/server.h"
#include "net/io/limits.h"
#include "net/io/loop.h"
#include "net/io/memory_gauge.h"
#include "net/link/transport.h"
#include "net/mqtt/server.h"
#include "net/resp/server.h"
#include "publishing/publishing.h"
#include "store/recall.h"
#include "store/store.h"

#include <signal.h>

const struct command_option serve_option_list[] = {
	{"advertise", "HOST[:PORT]", NULL,
         .help = "where others reach the node, if that is not where it listens"},
	{"max-memory", "SIZE", NULL,
         .help = "refuse new work when memory use nears this, like 512MiB (by default, the "
                 "cgroup's limit or the machine's memory)"},
	{"http", "ADDR", NULL,
         .help = "also serve HTTP here: values, WebSocket, the dashboard and metrics"},
	{"mqtt", "ADDR", NULL,
         .help = "also serve MQTT 3.1.1 and 5 here; the options for devices' messages apply to "
                 "it"},
	{"allow-origin", "ORIGIN", NULL,
         .help = "let web pages from this origin, like https://example.com, use HTTP; * lets "
                 "any page read",
         .repeats = true},
	{"allow-host", "NAME", NULL,
         .help = "a host name by which HTTP is reached, besides IP addresses and localhost",
         .repeats = true},
	{0},
};

static const int caught_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct service {
	const struct arguments *arguments;
	struct server *server;
	struct resp_server *resp;
	struct http_server *http;
	struct mqtt_server *mqtt;
	struct mqtt_options mqtt_options;
	struct store *store;     /* NULL unless it is a source that keeps its items */
	struct recall *recall;   /* what a repository keeps in place of a store; or NULL */
	struct standby *standby; /* NULL without --etcd */
	struct scenario *delays;
	struct memory_gauge memory;
	char *address;
	GStrv seeds;
	struct event *signals[G_N_ELEMENTS(caught_signals)];
	bool is_stopping;
	bool is_leaving; /* it has begun to hand its work over to other nodes */
};

const char *serve_read_name(const struct arguments *arguments, const char *otherwise)
{
	const char *name = arguments_text(arguments, "name");
	GError *error = NULL;

	if (name && !claim_check_name(span_of(name), &error))
		arguments_reject(arguments, "--name: %s", error->message);
	return name ? name : otherwise;
}

void serve_federate(struct server *server, const char *name)
{
	struct federation_options options = {name, server->address, server->seeds, g_random_int()};

	server->federation = federation_new(server->node, server->source, &options);
	server_update_time(server);
}

static char *advertised_address(const struct arguments *arguments, const char *listening)
{
	const char *given = arguments_text(arguments, "advertise");
	struct address address;

	address_parse(&address, listening, NULL);
	if (!given && !address_is_wildcard(&address))
		return g_strdup(listening);
	if (!given) {
		terminal_note("others will look for this node at %s:%s; --advertise changes that",
		              g_get_host_name(), address.port);
		return g_strconcat(g_get_host_name(), ":", address.port, NULL);
	}
	g_autofree char *with_port = g_strconcat(given, ":", address.port, NULL);

	if (!address_parse(&address, with_port, NULL))
		address_parse(&address, arguments_address(arguments, "advertise"), NULL);
	if (address_is_wildcard(&address) || !strcmp(address.port, "0"))
		arguments_reject(arguments, "--advertise: nobody can connect to %s",
		                 quote(given).text);
	return g_strdup(address_format(&address).text);
}

static bool open_ports(struct service *service, const struct arguments *arguments, GError **error)
{
	struct server *server = service->server;

	service->resp = resp_server_new(server, arguments_address(arguments, "listen"), error);
	if (!service->resp)
		return false;
	server->address = service->address =
		advertised_address(arguments, resp_server_address(service->resp));
	if (!arguments_given(arguments, "http"))
		return true;
	struct http_options options = {
		.address = arguments_address(arguments, "http"),
		.allowed_origins = arguments_texts(arguments, "allow-origin"),
		.allowed_hosts = arguments_texts(arguments, "allow-host"),
	};

	service->http = http_server_new(server, &options, error);
	return service->http;
}

static bool open_mqtt(struct service *service, const struct arguments *arguments, GError **error)
{
	struct mqtt_options *options = &service->mqtt_options;

	if (!arguments_given(arguments, "mqtt")) {
		for (const struct command_option *each = payload_option_list; each->name; each++)
			if (arguments_given(arguments, each->name))
				terminal_note("--%s has no effect without --mqtt", each->name);
		return true;
	}
	options->address = arguments_address(arguments, "mqtt");
	payload_options_read(arguments, &options->payloads, &options->availability);
	service->mqtt = mqtt_server_new(service->server, options, error);
	return service->mqtt;
}

static bool open_store(struct service *service, const struct arguments *arguments, GError **error)
{
	struct server *server = service->server;
	g_autofree char *folder = NULL;

	if (!server->source) {
		folder = store_options_repository_folder(arguments, server->seeds);
		if (folder)
			service->recall = recall_open(folder, server->federation, server->log);
		return true;
	}
	if (!store_options_make_folder(arguments, resp_server_address(service->resp), &folder,
	                               error))
		return false;
	if (!folder)
		return true;
	/* A limit on the size of files is then an error, as a full disk is. */
	signal(SIGXFSZ, SIG_IGN);
	service->store = store_open(folder, server->source, server->federation, server->events,
	                            server->log, error);
	return service->store;
}

static bool join_replicas(struct service *service, const struct arguments *arguments,
                          GError **error)
{
	if (!service->server->source)
		return true;
	if (!arguments_given(arguments, "etcd"))
		return standby_go_alone(service->server->source, arguments, error);
	service->standby = standby_start(service->server, arguments, error);
	return service->standby;
}

/* The files are taken all or none, so that a certificate is never paired with an older key. */
static void reload(const struct service *service)
{
	g_autoptr(GError) error = NULL;
	struct access access;
	struct tls *tls;

	if (!security_options_read(service->arguments, &access, &tls, &error)) {
		server_log(service->server, "cannot reload, so nothing has changed: %s",
		           error->message);
		return;
	}
	server_reload(service->server, access, tls);
	server_log(service->server, "reloaded certificates, tokens and keys");
}

static void on_signal(evutil_socket_t signal_number, G_GNUC_UNUSED short what, void *data)
{
	struct service *service = data;
	struct server *server = service->server;

	server_update_time(server);
	if (signal_number == SIGHUP) {
		reload(service);
		return;
	}
	service->is_stopping = true;
	if (service->mqtt)
		mqtt_server_leave(service->mqtt);
}

static void catch_signals(struct service *service)
{
	signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < G_N_ELEMENTS(caught_signals); i++) {
		service->signals[i] = evsignal_new(service->server->events, caught_signals[i],
		                                   on_signal, service);
		evsignal_add(service->signals[i], NULL);
	}
}

static void take_turn(const struct service *service)
{
	server_turn(service->server);
	if (service->store)
		store_flush(service->store);
}

/*
 * A refusal stops a node only before it first joins. After that it may have clients to serve,
 * so it keeps trying.
 */
static bool await_readiness(struct service *service, GError **error)
{
	struct server *server = service->server;

	server->stops_if_refused = true;
	while (!federation_has_started(server->federation) && !service->is_stopping) {
		take_turn(service);
		if (service->standby && !standby_check(service->standby, error))
			return false;
		if (server_refusal(server)) {
			g_autofree char *seeds = g_strjoinv(",", service->seeds);

			return error_set(error, "cannot join %s: %s",
			                 *seeds ? seeds : "the overlay", server_refusal(server));
		}
	}
	server->stops_if_refused = false;
	return true;
}

static void announce(const struct service *service)
{
	printf("ready listen=%s", resp_server_address(service->resp));
	if (service->http)
		printf(" http=%s", http_server_address(service->http));
	if (service->mqtt)
		printf(" mqtt=%s", mqtt_server_address(service->mqtt));
	putchar('\n');
	fflush(stdout);
}

/* MQTT's clients go first, as their last values and writes need a node that still works. */
static void leave_if_due(struct service *service)
{
	if (!service->is_stopping || service->is_leaving ||
	    (service->mqtt && !mqtt_server_has_left(service->mqtt)))
		return;
	service->is_leaving = true;
	publishing_stop_taking(service->server->publishing);
	federation_leave(service->server->federation);
}

static bool has_stopped(const struct service *service)
{
	const struct federation *federation = service->server->federation;

	return federation_is_superseded(federation) ||
	       (publishing_has_stopped(service->server->publishing) &&
	        federation_has_left(federation) &&
	        (!service->standby || standby_leave(service->standby)));
}

static bool run(struct service *service, GError **error)
{
	server_start(service->server);
	if (!await_readiness(service, error))
		return false;
	if (federation_has_started(service->server->federation))
		announce(service);
	for (leave_if_due(service); !has_stopped(service); leave_if_due(service))
		take_turn(service);
	if (service->store && !store_close(g_steal_pointer(&service->store), error))
		return false;
	return !federation_is_superseded(service->server->federation) ||
	       error_set(error, "%s", federation_refusal(service->server->federation));
}

static void service_clear(struct service *service)
{
	/*
	 * Freeing a signal's event restores its default action. Signals are blocked first, so that
	 * a second one cannot kill the node while it shuts down.
	 */
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(caught_signals); i++)
		g_clear_pointer(&service->signals[i], event_free);
	g_clear_pointer(&service->recall, recall_close);
	g_clear_pointer(&service->mqtt, mqtt_server_free);
	g_clear_pointer(&service->mqtt_options.payloads.zone, g_time_zone_unref);
	g_clear_pointer(&service->http, http_server_free);
	g_clear_pointer(&service->resp, resp_server_free);
	/* A replica that was refused leaves its store as it found it. */
	if (service->store)
		store_close(service->store, NULL);
	g_clear_pointer(&service->standby, standby_free);
	server_free(service->server);
	g_clear_pointer(&service->delays, scenario_free);
	g_free(service->address);
	g_strfreev(service->seeds);
}

/* Returns 0 if --max-memory was not given. */
static size_t read_max_memory(const struct arguments *arguments)
{
	const char *text = arguments_text(arguments, "max-memory");
	GError *error = NULL;
	size_t size = 0;

	if (text && !size_parse(text, &size, &error))
		arguments_reject(arguments, "--max-memory: %s", error->message);
	if (text && size < LEAST_MEMORY)
		arguments_reject(arguments, "--max-memory must be at least %dMiB",
		                 LEAST_MEMORY / MIB);
	return size;
}

static struct memory_use measure_memory(void *server)
{
	return memory_gauge_read(((struct server *)server)->memory);
}

static void limit_memory(struct service *service, const struct arguments *arguments,
                         struct node_host *host)
{
	size_t asked = read_max_memory(arguments);

	memory_gauge_start(&service->memory, asked);
	service->server->memory = &service->memory;
	host->measure_memory = measure_memory;
	if (service->memory.use.limit < MAX(asked, LEAST_MEMORY))
		terminal_note("the system leaves this node only %zu MiB of memory",
		              service->memory.use.limit / MIB);
}

static void log_line(const char *text)
{
	terminal_note("%s", text);
}

int serve(const struct arguments *arguments, node_maker *make_node)
{
	GError *error = NULL;
	struct access access;
	struct tls *tls;

	if (!security_options_read(arguments, &access, &tls, &error))
		return terminal_fail(error);
	descriptors_raise_limit();
	struct service service = {.arguments = arguments, .server = server_new(access, tls)};
	struct node_host host = transport_host(service.server);

	service.seeds = arguments_addresses(arguments, "join");
	service.server->seeds = (const char *const *)service.seeds;
	service.server->log = log_line;
	limit_memory(&service, arguments, &host);
	catch_signals(&service);
	bool has_served =
		experiment_options_apply(arguments, service.server, &service.delays, &error) &&
		open_ports(&service, arguments, &error) && open_mqtt(&service, arguments, &error) &&
		make_node(service.server, &host, arguments, &error) &&
		open_store(&service, arguments, &error) &&
		join_replicas(&service, arguments, &error) && run(&service, &error);

	service_clear(&service);
	return has_served ? EXIT_SUCCESS : terminal_fail(error);
}
