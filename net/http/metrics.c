/* /metrics, in Prometheus's text format. */
#include "core/state/membership.h"
#include "federation/federation.h"
#include "net/health.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/io/memory_gauge.h"
#include "net/server.h"
#include "source/standby/replica.h"

struct metric {
	const char *name; /* a counter's ends with "_total" */
	double value;
	const char *help;
};

static void append_heading(GString *text, const char *name, const char *help)
{
	g_string_append_printf(text, "# HELP nearcast_%s %s\n", name, help);
	g_string_append_printf(text, "# TYPE nearcast_%s %s\n", name,
	                       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void append_metric(GString *text, const struct metric *metric)
{
	append_heading(text, metric->name, metric->help);
	g_string_append_printf(text, "nearcast_%s %.15g\n", metric->name, metric->value);
}

static void append_each(GString *text, const struct metric *metrics, size_t count)
{
	for (size_t i = 0; i < count; i++)
		append_metric(text, &metrics[i]);
}

static void append_link_metrics(GString *text, const struct load *load)
{
	const struct metric metrics[] = {
		{"bytes_in_total", (double)load->bytes_in,
	         "Bytes from other nodes, with the headers of their packets."},
		{"bytes_out_total", (double)load->bytes_out,
	         "Bytes to other nodes, with the headers of their packets."},
		{"uplink_bytes_per_second", (double)load->uplink,
	         "What all links together can send, or 0 if no limit is known."},
		{"slowest_link_bytes_per_second", (double)load->slowest_link,
	         "What the slowest link can send, or 0 if none has filled up."},
		{"link_use_ratio", (double)load->link_use / 100,
	         "How full the uplink or the fullest link is, or 0 if no limit is known."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
}

static void append_fidelity_metrics(GString *text, const struct node_stats *stats)
{
	const struct metric metrics[] = {
		{"fidelity_loss_ratio", (double)stats->load.fidelity_loss,
	         "Estimated share of the last minute in which a copy was outside its tolerance."},
		{"followed_seconds_total", stats->followed_seconds,
	         "Time for which clients have had copies, summed over the copies."},
		{"lost_seconds_total", stats->lost_seconds,
	         "Estimated part of that time in which a copy was outside its tolerance."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
}

static void append_turn_metrics(GString *text, const struct turn_timer *turns)
{
	const struct metric metrics[] = {
		{"longest_turn_seconds", nanos_to_seconds(turn_timer_longest(turns)),
	         "CPU time of the loop's longest turn in the last one to two minutes."},
		{"long_turns_total", (double)turns->long_turns,
	         "Turns of the loop that took more than 50 ms of CPU time."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
}

static void append_memory_metrics(GString *text, struct memory_gauge *gauge)
{
	struct memory_use use = memory_gauge_read_afresh(gauge);
	const struct metric metrics[] = {
		{"memory_limit_bytes", (double)use.limit,
	         "--max-memory, or what the system allows if that is less."},
		{"memory_used_bytes", (double)use.used,
	         "Memory in use. New work is refused from 80% of the limit."},
		{"memory_pages_bytes", (double)use.in_pages,
	         "Pages that are at least partly in use. New work is refused from 88%."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
}

static void append_replica_metrics(GString *text, const struct replica *replica)
{
	const struct roster *roster = replica_roster(replica);
	const struct metric metrics[] = {
		{"leader", replica_is_leader(replica), "1 if this replica leads its source."},
		{"standbys", MAX(roster->count, 1) - 1,
	         "Standbys that etcd lists as able to take over."},
		{"epoch", (double)roster->epoch, "Rises with each takeover."},
		{"etcd_up", replica_has_etcd(replica), "1 if etcd answered the latest request."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
}

/* A label must also escape line breaks, but a name has none. */
static void append_source_metrics(GString *text, const struct federation *federation)
{
	g_autoptr(GPtrArray) sources = federation_sources(federation);

	append_heading(text, "source_up",
	               "1 for each source that the node is, or is in touch with.");
	for (guint i = 0; i < sources->len; i++) {
		const struct claimant *source = sources->pdata[i];
		g_autoptr(GString) label = g_string_new(source->claim->name);

		g_string_replace(label, "\\", "\\\\", 0);
		g_string_replace(label, "\"", "\\\"", 0);
		g_string_append_printf(text, "nearcast_source_up{source=\"%s\"} %d\n", label->str,
		                       source->membership->is_ready);
	}
}

static void append_metrics(GString *text, const struct server *server)
{
	const struct node_stats stats = node_stats(server->node);
	const struct load load = stats.load;
	const struct metric metrics[] = {
		{"ready", node_is_ready(server->node),
	         "1 if the node is a source or is joined to one."},
		{"healthy", health_is_ok(server),
	         "1 unless /status has a reason against the node's health."},
		{"uptime_seconds", nanos_to_seconds(server->now - server->started),
	         "Time since the node started."},
		{"connections", (double)server_connection_count(server),
	         "Open connections of clients and nodes."},
		{"items", (double)stats.items, "Items that the node holds or is asked for."},
		{"subscriptions", (double)load.subscriptions, "Subscriptions of clients."},
		{"dependents", (double)stats.dependents, "Repositories that the node feeds."},
		{"updates_in_total", (double)load.updates_in,
	         "Updates from publishers or providers."},
		{"late_total", (double)stats.late,
	         "Published values that were ignored because of an older time."},
		{"updates_out_total", (double)load.updates_out, "Updates sent to dependents."},
		{"deliveries_total", (double)load.deliveries, "Updates sent to clients."},
		{"filtered_total", (double)load.filtered,
	         "Updates that a client or dependent did not need."},
		{"replaced_total", (double)stats.replaced,
	         "Waiting updates that a newer one overtook."},
		{"shed_total", (double)stats.shed,
	         "Updates held back to relieve an overloaded node."},
		{"checks_total", (double)stats.checks,
	         "Checks of an update against a dependent's or a tag's tolerance."},
		{"control_messages_total", (double)stats.control_out,
	         "Messages to other nodes that carry no value."},
		{"backlog", (double)load.backlog, "Updates that are due and not yet written."},
		{"lag_seconds", nanos_to_seconds(load.lag),
	         "How long the oldest update due to a dependent has waited."},
		{"staleness_seconds_total", nanos_to_seconds(stats.staleness),
	         "Time that updates to dependents waited between falling due and being sent."},
		{"send_cost_seconds", nanos_to_seconds(load.send_cost),
	         "Time that one update to one dependent takes."},
		{"unvouched_subscriptions", (double)node_stats_unvouched(stats),
	         "Subscriptions that have NaN, or whose tolerance the node cannot vouch for."},
		{"moves_total", (double)stats.moves,
	         "Moves of an item from a working provider to another."},
		{"repairs_total", (double)stats.repairs,
	         "Moves of an item whose provider was lost."},
	};

	append_each(text, metrics, G_N_ELEMENTS(metrics));
	append_turn_metrics(text, &server->turns);
	if (server->memory)
		append_memory_metrics(text, server->memory);
	if (server->replica)
		append_replica_metrics(text, server->replica);
	append_source_metrics(text, server->federation);
	append_link_metrics(text, &load);
	append_fidelity_metrics(text, &stats);
}

void route_get_metrics(struct exchange *exchange)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_metrics(text, exchange->site->server);
	http_reply_send(exchange, HTTP_STATUS_OK, PROMETHEUS_TYPE, span_of(text->str));
}
