#include "cli/standby.h"

#include "cli/token.h"
#include "cluster/etcd_client.h"
#include "common/http_client.h"
#include "federation/federation.h"
#include "source/standby/replica.h"

#include <unistd.h>

/* A handover gets this long, as etcd may have to elect a leader of its own first. */
#define LONGEST_HANDOVER (3 * SECOND)
#define LONGEST_FAREWELL SECOND

const struct command_option standby_option_list[] = {
	{"etcd", "URL,...", NULL,
         .help = "use this etcd to elect a leader among the sources with the same --name; the "
                 "others stand by",
         .heading = "Standbys", .repeats = true},
	{"etcd-ca", "FILE", NULL,
         .help = "trust these authorities for etcd, instead of the system's"},
	{"etcd-cert", "FILE", NULL, .help = "a certificate to show etcd"},
	{"etcd-key", "FILE", NULL, .help = "that certificate's key, unless its file holds it too"},
	{"etcd-user", "NAME", NULL, .help = "log in to etcd as this user"},
	{"etcd-password-file", "FILE", NULL,
         .help = "read that user's password from this file, or else from "
                 "NEARCAST_ETCD_PASSWORD"},
	{"force-leader", NULL, NULL,
         .help = "lead even if this store may be out of date, unless a leader is alive"},
	{0},
};

struct standby {
	struct server *server;
	struct etcd_client *etcd;
	GStrv urls;
	char *password;
	guint refusals; /* by etcd, in a row */
	char *refusal;  /* the latest one */

	nanos leaves_at; /* when it stops waiting to leave; 0 until it is asked to stop */
};

static void check_url(const struct arguments *arguments, const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
	const char *scheme = uri ? g_uri_get_scheme(uri) : "";
	g_autofree char *shown = uri ? http_display_url(url) : g_strdup(url);

	if ((strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) || !g_uri_get_host(uri))
		arguments_reject(arguments, "--etcd: %s is not a URL such as http://10.0.0.1:2379",
		                 quote(shown).text);
	if (g_uri_get_userinfo(uri))
		arguments_reject(arguments,
		                 "--etcd: leave the user out of the URL, where others can "
		                 "see it; give --etcd-user and --etcd-password-file");
	if (!strcmp(scheme, "http") &&
	    (arguments_given(arguments, "etcd-ca") || arguments_given(arguments, "etcd-cert")))
		arguments_reject(arguments, "--etcd: %s has no TLS; write https://",
		                 quote(shown).text);
}

static GStrv read_urls(const struct arguments *arguments)
{
	GStrv urls = arguments_list(arguments, "etcd");

	if (!*urls)
		arguments_reject(arguments, "--etcd needs a URL, such as http://10.0.0.1:2379");
	for (char **url = urls; *url; url++)
		check_url(arguments, *url);
	return urls;
}

void standby_check_options(const struct arguments *arguments)
{
	arguments_reject_without(arguments, "etcd-ca", "etcd");
	arguments_reject_without(arguments, "etcd-cert", "etcd");
	arguments_reject_without(arguments, "etcd-user", "etcd");
	arguments_reject_without(arguments, "etcd-key", "etcd-cert");
	arguments_reject_without(arguments, "etcd-password-file", "etcd-user");
	if (arguments_given(arguments, "etcd"))
		g_strfreev(read_urls(arguments));
}

char *standby_member_name(const struct server *server, const struct arguments *arguments)
{
	if (!arguments_given(arguments, "etcd"))
		return g_strdup(server->name);
	char *name = federation_name_replica(server->name, server->address);
	GError *error = NULL;

	if (!claim_check_name(span_of(name), &error))
		arguments_reject(arguments, "--name: with the node's address, %s", error->message);
	return name;
}

bool standby_go_alone(struct source *source, const struct arguments *arguments, GError **error)
{
	if (arguments_given(arguments, "force-leader"))
		replica_disown_store(source);
	return !replica_owns_store(source) ||
	       error_set(error, "the store is a replica's, and another may be leading; give "
	                        "--etcd, or --force-leader to run alone from now on");
}

static bool read_password(struct standby *standby, const struct arguments *arguments,
                          GError **error)
{
	if (!arguments_given(arguments, "etcd-user"))
		return true;
	return token_read(arguments_text(arguments, "etcd-password-file"), "NEARCAST_ETCD_PASSWORD",
	                  &standby->password, error) &&
	       (standby->password ||
	        error_set(error,
	                  "--etcd-user needs --etcd-password-file or NEARCAST_ETCD_PASSWORD"));
}

static void ask_etcd(void *standby, const struct etcd_request *request)
{
	etcd_client_ask(((struct standby *)standby)->etcd, request);
}

static void interrupt(void *standby)
{
	server_interrupt(((struct standby *)standby)->server);
}

static void on_answer(void *context, const struct etcd_answer *answer, const GError *failure)
{
	struct standby *standby = context;
	struct replica *replica = standby->server->replica;
	uint64_t changes = replica_changes(replica);

	server_update_time(standby->server);
	if (failure && failure->domain == GATEWAY_REFUSAL) {
		standby->refusals++;
		g_free(standby->refusal);
		standby->refusal = g_strdup(failure->message);
	} else if (!failure && answer->roster.count > 0) {
		standby->refusals = 0;
	}
	if (failure)
		replica_take_failure(replica, failure->message);
	else
		replica_take_answer(replica, answer);
	if (replica_changes(replica) != changes)
		server_tell_of_replicas(standby->server);
}

static uint64_t digest_of(const char *host, const char *address)
{
	g_autofree char *text = g_strconcat(host, " ", address, NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

	digest[2 * sizeof(uint64_t)] = '\0';
	return g_ascii_strtoull(digest, NULL, 16);
}

struct standby *standby_start(struct server *server, const struct arguments *arguments,
                              GError **error)
{
	struct standby *standby = g_new(struct standby, 1);

	*standby = (struct standby){.server = server, .urls = read_urls(arguments)};
	if (read_password(standby, arguments, error)) {
		struct gateway_options options = {(const char *const *)standby->urls,
		                                  arguments_text(arguments, "etcd-ca"),
		                                  arguments_text(arguments, "etcd-cert"),
		                                  arguments_text(arguments, "etcd-key"),
		                                  arguments_text(arguments, "etcd-user"),
		                                  standby->password};

		standby->etcd = etcd_client_new(&options, arguments_text(arguments, "name"),
		                                server->events, on_answer, standby, error);
	}
	if (!standby->etcd) {
		standby_free(standby);
		return NULL;
	}
	struct replica_options options = {server->address,
	                                  digest_of(g_get_host_name(), server->address),
	                                  .is_forced = arguments_given(arguments, "force-leader")};

	if (getentropy(&options.secret, sizeof(options.secret)) < 0)
		g_error("the system gives no random numbers");
	server_set_replica(server,
	                   replica_new(server->source, &options,
	                               &(struct replica_host){standby, ask_etcd, interrupt}));
	return standby;
}

void standby_free(struct standby *standby)
{
	g_clear_pointer(&standby->etcd, etcd_client_free);
	g_strfreev(standby->urls);
	g_free(standby->password);
	g_free(standby->refusal);
	g_free(standby);
}

bool standby_check(const struct standby *standby, GError **error)
{
	const struct replica *replica = standby->server->replica;

	if (standby->refusals >= g_strv_length(standby->urls))
		return error_set(error, "cannot use etcd at %s", standby->refusal);
	return !replica_refusal(replica) ||
	       error_set(error, "cannot stand by for the leader at %s: %s",
	                 replica_roster(replica)->replicas[0].address.text,
	                 replica_refusal(replica));
}

bool standby_leave(struct standby *standby)
{
	struct server *server = standby->server;

	if (!standby->leaves_at) {
		standby->leaves_at = server->now + LONGEST_HANDOVER;
		replica_stop(server->replica);
	}
	if (replica_is_leader(server->replica))
		return !replica_is_handing_over(server->replica) ||
		       server->now >= standby->leaves_at;
	if (!server->is_saying_farewell) {
		server->is_saying_farewell = true;
		standby->leaves_at = server->now + LONGEST_FAREWELL;
		server_tell_of_replicas(server);
	}
	return !server_has_clients(server) || server->now >= standby->leaves_at;
}
