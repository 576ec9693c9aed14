#include "net/status.h"

#include "core/link/trunk.h"
#include "core/state/membership.h"
#include "core/state/node_state.h"
#include "federation/federation.h"
#include "formats/json/json.h"
#include "net/health.h"
#include "net/server.h"
#include "net/status_events.h"
#include "repository/repository.h"
#include "source/standby/replica.h"

static void put_seconds(json_object *object, const char *key, nanos duration)
{
	json_put_number(object, key, "%.9g", nanos_to_seconds(duration));
}

static json_object *describe_load(const struct load *load)
{
	json_object *object = json_object_new_object();

	put_seconds(object, "send_cost", load->send_cost);
	put_seconds(object, "lag", load->lag);
	json_put_count(object, "backlog", load->backlog);
	json_put_count(object, "subscriptions", load->subscriptions);
	json_put_count(object, "nan_subscriptions", load->nan_subscriptions);
	json_put_count(object, "updates_in", load->updates_in);
	json_put_count(object, "updates_out", load->updates_out);
	json_put_count(object, "deliveries", load->deliveries);
	json_put_count(object, "filtered", load->filtered);
	json_put_number(object, "fidelity_loss_percent", "%.3g",
	                100 * (double)MIN(load->fidelity_loss, 1));
	json_put_count(object, "bytes_in", load->bytes_in);
	json_put_count(object, "bytes_out", load->bytes_out);
	if (load->uplink > 0)
		json_put_count(object, "uplink", load->uplink);
	if (load->slowest_link > 0)
		json_put_count(object, "slowest_link", load->slowest_link);
	if (load->uplink > 0 || load->slowest_link > 0)
		json_put_count(object, "link_use_percent", load->link_use);
	return object;
}

static json_object *describe_rates(const struct rates *rates)
{
	json_object *object = json_object_new_object();

	json_put_number(object, "updates_in", "%.1f", rates->updates_in);
	json_put_number(object, "updates_out", "%.1f", rates->updates_out);
	json_put_number(object, "deliveries", "%.1f", rates->deliveries);
	json_put_number(object, "filtered", "%.1f", rates->filtered);
	json_put_number(object, "bytes_in", "%.1f", rates->bytes_in);
	json_put_number(object, "bytes_out", "%.1f", rates->bytes_out);
	return object;
}

static void put_texts(json_object *object, const char *key, GStrv texts)
{
	json_object *list = json_object_new_array();

	for (; *texts; texts++)
		json_object_array_add(list, json_object_new_string(*texts));
	json_object_object_add(object, key, list);
}

/* A replica that leads is shown by the name of its source. */
static const char *shown_name(const struct server *server, const char *name)
{
	const struct claimant *claimant = federation_source_of_replica(server->federation, name);
	bool leads = claimant && !strcmp(strrchr(name, '@') + 1, claimant->claim->address);

	return leads ? claimant->claim->name : name;
}

static void put_role(json_object *node, const struct server *server, const char *name)
{
	const struct claimant *claimant = federation_source_named(server->federation, name);
	bool is_replica = federation_source_of_replica(server->federation, name);

	json_put_text(node, "role", claimant ? "source" : is_replica ? "standby" : "repository");
	if (claimant)
		put_texts(node, "owns", claimant->claim->prefixes);
}

static json_object *add_node(json_object *nodes, const struct server *server,
                             const struct member_status *member)
{
	json_object *node = json_add_object(nodes);
	const char *name = shown_name(server, member->name);
	bool is_itself = json_object_array_length(nodes) == 1;

	json_put_text(node, "name", name);
	json_put_text(node, "listen", member->address);
	put_role(node, server, name);
	json_object_object_add(node, "load", describe_load(&member->load));
	if (member->rates.are_known)
		json_object_object_add(node, "rates", describe_rates(&member->rates));
	json_object_object_add(node, "health",
	                       is_itself ? health_describe(server)
	                                 : health_describe_member(server, &member->load));
	return node;
}

static void add_links(json_object *list, const struct server *server, const char *overlay,
                      const GArray *links)
{
	for (guint i = 0; i < links->len; i++) {
		const struct link_status *link = link_status_at(links, i);
		json_object *object = json_add_object(list);

		json_put_text(object, "source", overlay);
		json_put_text(object, "from", shown_name(server, link->provider));
		json_put_text(object, "to", shown_name(server, link->dependent));
		json_put_count(object, "items", link->items);
		if (link->trunk)
			json_put_count(object, "bytes_per_second", (uint64_t)link->trunk->traffic);
		if (link->trunk && trunk_capacity(link->trunk) > 0)
			json_put_count(object, "capacity", (uint64_t)trunk_capacity(link->trunk));
	}
}

/* The node's own links in the overlays of other sources. */
static void add_links_as_repository(json_object *list, const struct server *server,
                                    const char *item)
{
	g_autoptr(GPtrArray) claimants = federation_sources(server->federation);

	for (guint i = 0; i < claimants->len; i++) {
		const struct claimant *claimant = claimants->pdata[i];

		if (!claimant->repository)
			continue;
		g_autoptr(GArray) links = repository_links(claimant->repository, item);

		add_links(list, server, claimant->claim->name, links);
	}
}

static json_object *list_dependents(const struct server *server, const GArray *links)
{
	json_object *list = json_object_new_array();

	for (guint i = 0; i < links->len; i++)
		json_object_array_add(list, json_object_new_string(shown_name(
						    server, link_status_at(links, i)->dependent)));
	return list;
}

static void add_overlay(json_object *nodes, json_object *links, const struct server *server,
                        const char *item)
{
	g_autoptr(GArray) overlay = source_overlay(server->source, item);

	for (guint i = 0; i < overlay->len; i++) {
		const struct member_status *member =
			&g_array_index(overlay, struct member_status, i);
		json_object *node = add_node(nodes, server, member);

		json_put_count(node, "level", member->level);
		json_object_object_add(node, "dependents", list_dependents(server, member->links));
		add_links(links, server, server->name, member->links);
	}
}

static json_object *add_standby(json_object *nodes, const struct server *server,
                                struct member_status standby)
{
	g_autofree char *name = federation_name_replica(server->name, standby.address);

	standby.name = name;
	json_object *node = add_node(nodes, server, &standby);

	/* The source's claim, from which put_role() works, may not list this standby yet. */
	json_put_text(node, "role", "standby");
	return node;
}

static void add_standbys(json_object *nodes, const struct server *server)
{
	const struct roster *roster = replica_roster(server->replica);

	for (const struct replica_name *each = roster->replicas + 1;
	     each < roster->replicas + roster->count; each++) {
		struct member_status standby = {
			.address = each->address.text,
			.load = replica_standbys_load(server->replica, each->identity)};
		json_object *node = add_standby(nodes, server, standby);

		json_put_count(node, "level", 0);
		json_object_object_add(node, "dependents", json_object_new_array());
	}
}

/* The node that answers comes first. Only a source that leads knows of any others. */
static void add_nodes(json_object *nodes, json_object *links, const struct server *server,
                      const char *item)
{
	struct member_status itself = {server->name, server->address,
	                               .load = node_stats(server->node).load,
	                               .rates = node_rates(server->node)};

	if (!server->source) {
		add_node(nodes, server, &itself);
	} else if (server->replica && !replica_is_leader(server->replica)) {
		add_standby(nodes, server, itself);
	} else {
		add_overlay(nodes, links, server, item);
		if (server->replica && !item)
			add_standbys(nodes, server);
	}
}

static json_object *list_definitions(const struct source *source)
{
	const GPtrArray *names = source_defined_names(source);
	json_object *list = json_object_new_array();

	for (guint i = 0; i < names->len; i++)
		json_object_array_add(list, json_object_new_string(names->pdata[i]));
	return list;
}

static json_object *list_sources(const struct server *server)
{
	g_autoptr(GPtrArray) claimants = federation_sources(server->federation);
	json_object *list = json_object_new_array();

	for (guint i = 0; i < claimants->len; i++) {
		const struct claimant *claimant = claimants->pdata[i];
		json_object *source = json_add_object(list);

		json_put_text(source, "name", claimant->claim->name);
		json_put_text(source, "address", claimant->address);
		put_texts(source, "owns", claimant->claim->prefixes);
		if (claimant->claim->epoch)
			put_texts(source, "standbys", claimant->claim->standbys);
		json_put_flag(source, "away", !claimant->membership->is_ready);
	}
	return list;
}

const char *status_source(const struct server *server)
{
	g_autoptr(GPtrArray) claimants = federation_sources(server->federation);

	if (server->replica && replica_leaders_address(server->replica))
		return replica_leaders_address(server->replica);
	if (server->source)
		return server->address;
	for (guint i = 0; i < claimants->len; i++) {
		const struct claimant *claimant = claimants->pdata[i];

		if (claimant->membership->is_ready || i + 1 == claimants->len)
			return claimant->address;
	}
	return server->seeds && server->seeds[0] ? server->seeds[0] : "";
}

static void put_owner(json_object *status, const struct server *server, const char *item)
{
	const struct membership *home = node_route(server->node, span_of(item), NULL);

	if (home && home->name && federation_source_named(server->federation, home->name))
		json_put_text(status, "owner", home->name);
}

json_object *status_describe(const struct server *server, const char *item)
{
	json_object *status = json_object_new_object();
	json_object *nodes = json_object_new_array(), *links = json_object_new_array();
	struct node_stats stats = node_stats(server->node);

	add_nodes(nodes, links, server, item);
	add_links_as_repository(links, server, item);
	json_put_text(status, "role", server_role(server));
	json_put_text(status, "name", server->name);
	json_put_text(status, "source", status_source(server));
	json_put_flag(status, "ready", node_is_ready(server->node));
	json_object_object_add(status, "health", health_describe(server));
	json_put_number(status, "followed_seconds", "%.15g", stats.followed_seconds);
	json_put_number(status, "lost_seconds", "%.15g", stats.lost_seconds);
	put_seconds(status, "longest_turn", turn_timer_longest(&server->turns));
	if (item)
		put_owner(status, server, item);
	json_object_object_add(status, "sources", list_sources(server));
	json_object_object_add(status, "nodes", nodes);
	json_object_object_add(status, "links", links);
	status_put_events(status, server);
	if (server->source)
		json_object_object_add(status, "defined", list_definitions(server->source));
	return status;
}
