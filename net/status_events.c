#include "net/status_events.h"

#include "core/state/node_state.h"
#include "federation/federation.h"
#include "formats/json/json.h"
#include "net/server.h"

#define DEPARTED_SHOWN_FOR (600 * SECOND)

static const struct {
	const char *name;
	bool is_departure;
	bool is_of_replica;
} kinds[] = {
	[EVENT_JOINED] = {"joined"},
	[EVENT_BACK] = {"back"},
	[EVENT_LEFT] = {"left", .is_departure = true},
	[EVENT_LOST] = {"lost", .is_departure = true},
	[EVENT_SILENT] = {"silent", .is_departure = true},
	[EVENT_SOURCE_AWAY] = {"source_away"},
	[EVENT_SOURCE_UP] = {"source_up"},
	[EVENT_TAKEOVER] = {"takeover"},
	[EVENT_REPLICA_UP] = {"joined", .is_of_replica = true},
	[EVENT_REPLICA_LOST] = {"lost", .is_departure = true, .is_of_replica = true},
	[EVENT_PROVIDER_LOST] = {"provider_lost"},
};

/* The name of the event's node, as the status's `nodes` would give it. The caller frees it. */
static char *name_subject(const struct server *server, const struct node_event *event)
{
	return kinds[event->kind].is_of_replica
	               ? federation_name_replica(server->name, event->subject)
	               : g_strdup(event->subject);
}

static void put_time(json_object *object, const char *key, nanos since_1970)
{
	json_put_number(object, key, "%.3f", nanos_to_seconds(since_1970));
}

static json_object *list_events(const struct server *server)
{
	json_object *list = json_object_new_array();

	for (const GList *each = server->node->events.head; each; each = each->next) {
		const struct node_event *event = each->data;
		g_autofree char *name = name_subject(server, event);
		json_object *object = json_add_object(list);

		put_time(object, "time", event->time);
		json_put_text(object, "kind", kinds[event->kind].name);
		json_put_text(object, "node", name);
		json_put_text(object, "text", event->text);
	}
	return list;
}

/* Another source's leader is listed as SOURCE, but its events name it SOURCE@ADDRESS. */
static GHashTable *names_of_nodes(json_object *status)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < json_count(status, "nodes"); i++) {
		json_object *node = json_element(status, "nodes", i);
		const char *name = json_object_get_string(json_object_object_get(node, "name"));
		const char *address =
			json_object_get_string(json_object_object_get(node, "listen"));

		g_hash_table_add(names, g_strdup(name));
		g_hash_table_add(names, federation_name_replica(name, address));
	}
	return names;
}

/* The latest departure of each node that is not there now, the latest first. */
static json_object *list_departed(json_object *status, const struct server *server)
{
	g_autoptr(GHashTable) listed = names_of_nodes(status);
	json_object *list = json_object_new_array();

	for (const GList *each = server->node->events.tail; each; each = each->prev) {
		const struct node_event *event = each->data;

		if (!kinds[event->kind].is_departure ||
		    server->node->since_1970 - event->time > DEPARTED_SHOWN_FOR)
			continue;
		char *name = name_subject(server, event);

		if (!g_hash_table_add(listed, name))
			continue;
		json_object *object = json_add_object(list);

		json_put_text(object, "name", name);
		json_put_text(object, "state", kinds[event->kind].name);
		put_time(object, "since", event->time);
		json_put_text(object, "text", event->text);
	}
	return list;
}

void status_put_events(json_object *status, const struct server *server)
{
	/* A standby, even a former leader, does not hear who comes back, so it lists nobody. */
	bool lists_overlay = !strcmp(server_role(server), "source");

	put_time(status, "now", server->node->since_1970);
	json_object_object_add(status, "events", list_events(server));
	json_object_object_add(status, "departed",
	                       lists_overlay ? list_departed(status, server)
	                                     : json_object_new_array());
}
