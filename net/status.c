#include "net/status.h"

#include "net/server.h"
#include "source/source.h"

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

static json_object *add_node(json_object *nodes, const char *name, const char *address,
                             const struct load *load)
{
	json_object *node = json_object_new_object();

	put_text(node, "name", name);
	put_text(node, "listen", address);
	json_object_object_add(node, "load", describe_load(load));
	json_object_array_add(nodes, node);
	return node;
}

static void add_overlay(json_object *nodes, const struct source *source, const char *item)
{
	g_autoptr(GArray) overlay = source_overlay(source, item);

	for (guint i = 0; i < overlay->len; i++) {
		const struct member_status *member =
			&g_array_index(overlay, struct member_status, i);
		json_object *node = add_node(nodes, member->name, member->address, &member->load);
		json_object *dependents = json_object_new_array();

		for (guint j = 0; j < member->dependents->len; j++)
			json_object_array_add(dependents,
			                      json_object_new_string(member->dependents->pdata[j]));
		put_count(node, "level", member->level);
		json_object_object_add(node, "dependents", dependents);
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

json_object *status_describe(const struct server *server, const char *item)
{
	json_object *status = json_object_new_object();
	json_object *nodes = json_object_new_array();
	struct node_stats stats = node_stats(server->node);

	if (server->source)
		add_overlay(nodes, server->source, item);
	else
		add_node(nodes, server->name, server->address, &stats.load);
	put_text(status, "role", server->source ? "source" : "repository");
	put_text(status, "name", server->name);
	put_text(status, "source", server->source_address);
	json_object_object_add(status, "ready",
	                       json_object_new_boolean(node_is_ready(server->node)));
	put_number(status, "followed_seconds", "%.15g", stats.followed_seconds);
	put_number(status, "lost_seconds", "%.15g", stats.lost_seconds);
	put_seconds(status, "longest_turn", turn_timer_longest(&server->turns));
	json_object_object_add(status, "nodes", nodes);
	if (server->source)
		json_object_object_add(status, "defined", list_definitions(server->source));
	return status;
}
