#include "net/status.h"

#include "core/state/membership.h"
#include "core/state/node_state.h"
#include "federation/federation.h"
#include "net/server.h"
#include "source/standby/replica.h"

static void put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static void put_count(json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

static void put_number(json_object *object, const char *key, const char *format, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof(text), format, number);
	json_object_object_add(object, key, json_object_new_double_s(number, text));
}

static void put_seconds(json_object *object, const char *key, nanos duration)
{
	put_number(object, key, "%.9g", nanos_to_seconds(duration));
}

static json_object *describe_load(const struct load *load)
{
	json_object *object = json_object_new_object();

	put_seconds(object, "send_cost", load->send_cost);
	put_seconds(object, "lag", load->lag);
	put_count(object, "backlog", load->backlog);
	put_count(object, "subscriptions", load->subscriptions);
	put_count(object, "updates_in", load->updates_in);
	put_count(object, "updates_out", load->updates_out);
	put_count(object, "deliveries", load->deliveries);
	put_count(object, "filtered", load->filtered);
	put_number(object, "fidelity_loss_percent", "%.3g",
	           100 * (double)MIN(load->fidelity_loss, 1));
	put_count(object, "bytes_in", load->bytes_in);
	put_count(object, "bytes_out", load->bytes_out);
	if (load->uplink > 0)
		put_count(object, "uplink", load->uplink);
	if (load->slowest_link > 0)
		put_count(object, "slowest_link", load->slowest_link);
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

	put_text(node, "role", claimant ? "source" : is_replica ? "standby" : "repository");
	if (claimant)
		put_texts(node, "owns", claimant->claim->prefixes);
}

static json_object *add_node(json_object *nodes, const struct server *server,
                             const struct member_status *member)
{
	json_object *node = json_object_new_object();

	put_text(node, "name", shown_name(server, member->name));
	put_text(node, "listen", member->address);
	put_role(node, server, shown_name(server, member->name));
	json_object_object_add(node, "load", describe_load(&member->load));
	json_object_array_add(nodes, node);
	return node;
}

static void add_overlay(json_object *nodes, const struct server *server, const char *item)
{
	g_autoptr(GArray) overlay = source_overlay(server->source, item);

	for (guint i = 0; i < overlay->len; i++) {
		const struct member_status *member =
			&g_array_index(overlay, struct member_status, i);
		json_object *node = add_node(nodes, server, member);
		json_object *dependents = json_object_new_array();

		for (guint j = 0; j < member->dependents->len; j++)
			json_object_array_add(dependents,
			                      json_object_new_string(shown_name(
						      server, member->dependents->pdata[j])));
		put_count(node, "level", member->level);
		json_object_object_add(node, "dependents", dependents);
	}
}

static json_object *add_standby(json_object *nodes, const struct server *server,
                                const char *address, struct load load)
{
	g_autofree char *name = federation_name_replica(server->name, address);
	json_object *node =
		add_node(nodes, server, &(struct member_status){name, address, .load = load});

	/* The claim may not show it yet. */
	put_text(node, "role", "standby");
	return node;
}

static void add_standbys(json_object *nodes, const struct server *server)
{
	const struct roster *roster = replica_roster(server->replica);

	for (const struct replica_name *each = roster->replicas + 1;
	     each < roster->replicas + roster->count; each++) {
		json_object *node =
			add_standby(nodes, server, each->address.text,
		                    replica_standbys_load(server->replica, each->identity));

		put_count(node, "level", 0);
		json_object_object_add(node, "dependents", json_object_new_array());
	}
}

static void add_nodes(json_object *nodes, const struct server *server, const char *item)
{
	struct load load = node_stats(server->node).load;

	if (!server->source) {
		add_node(nodes, server,
		         &(struct member_status){server->name, server->address, .load = load});
	} else if (server->replica && !replica_is_leader(server->replica)) {
		add_standby(nodes, server, server->address, load);
	} else {
		add_overlay(nodes, server, item);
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
		json_object *source = json_object_new_object();

		put_text(source, "name", claimant->claim->name);
		put_text(source, "address", claimant->address);
		put_texts(source, "owns", claimant->claim->prefixes);
		if (claimant->claim->epoch)
			put_texts(source, "standbys", claimant->claim->standbys);
		json_object_object_add(source, "away",
		                       json_object_new_boolean(!claimant->membership->is_ready));
		json_object_array_add(list, source);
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
		put_text(status, "owner", home->name);
}

json_object *status_describe(const struct server *server, const char *item)
{
	json_object *status = json_object_new_object();
	json_object *nodes = json_object_new_array();
	struct node_stats stats = node_stats(server->node);

	add_nodes(nodes, server, item);
	put_text(status, "role", server_role(server));
	put_text(status, "name", server->name);
	put_text(status, "source", status_source(server));
	json_object_object_add(status, "ready",
	                       json_object_new_boolean(node_is_ready(server->node)));
	put_number(status, "followed_seconds", "%.15g", stats.followed_seconds);
	put_number(status, "lost_seconds", "%.15g", stats.lost_seconds);
	put_seconds(status, "longest_turn", turn_timer_longest(&server->turns));
	if (item)
		put_owner(status, server, item);
	json_object_object_add(status, "sources", list_sources(server));
	json_object_object_add(status, "nodes", nodes);
	if (server->source)
		json_object_object_add(status, "defined", list_definitions(server->source));
	return status;
}
