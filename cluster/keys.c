/* The gateway has keys and values in base64, and leaves out whatever is zero, false or empty. */
#include "cluster/keys.h"

#include <inttypes.h>

#define GET "{\"request_range\":{\"key\":\"%s\"}}"
#define PUT "{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\",\"lease\":\"%" PRId64 "\"}}"
#define IS_AT_REVISION "{\"key\":\"%s\",\"target\":\"MOD\",\"mod_revision\":\"%" PRId64 "\"}"

static char *encode(const char *text)
{
	return g_base64_encode((const guchar *)text, strlen(text));
}

static char *encode_key(const char *name, const char *leaf)
{
	g_autofree char *key = g_strconcat("nearcast/", name, "/", leaf, NULL);

	return encode(key);
}

static bool grant(struct gateway *gateway, int64_t *lease, GError **error)
{
	g_autofree char *body = g_strdup_printf("{\"TTL\":%d}", (int)(ETCD_LEASE_TIME / SECOND));
	g_autoptr(json_object) reply = gateway_call(gateway, "lease/grant", body, error);

	*lease = json_object_get_int64(json_object_object_get(reply, "ID"));
	return reply;
}

static bool renew(struct gateway *gateway, int64_t *lease, GError **error)
{
	g_autofree char *body = g_strdup_printf("{\"ID\":\"%" PRId64 "\"}", *lease);
	g_autoptr(json_object) reply = gateway_call(gateway, "lease/keepalive", body, error);

	return reply && (json_object_object_get(json_object_object_get(reply, "result"), "TTL") ||
	                 grant(gateway, lease, error));
}

/*
 * Whether or not it writes, the transaction ends by reading the roster and then the leader's key.
 */
static char *transaction(const char *name, const struct etcd_request *request)
{
	g_autofree char *roster_key = encode_key(name, "roster");
	g_autofree char *leader_key = encode_key(name, "leader");
	g_autofree char *reads = g_strdup_printf(GET "," GET, roster_key, leader_key);

	if (request->verb == ETCD_READ)
		return g_strdup_printf("{\"success\":[%s]}", reads);
	g_autofree char *text = roster_format(&request->roster);
	g_autofree char *roster = encode(text);
	g_autofree char *address = encode(request->roster.replicas[0].address.text);

	return g_strdup_printf("{\"compare\":[" IS_AT_REVISION "],\"success\":[" PUT "," PUT
	                       ",%s],\"failure\":[%s]}",
	                       roster_key, request->revision, roster_key, roster, (int64_t)0,
	                       leader_key, address, request->lease, reads, reads);
}

static json_object *from_end(const json_object *array, size_t place)
{
	size_t length =
		json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;

	return place <= length ? json_object_array_get_idx(array, length - place) : NULL;
}

static bool read_roster(struct roster *roster, json_object *value, GError **error)
{
	gsize length;
	g_autofree guchar *bytes =
		g_base64_decode(value ? json_object_get_string(value) : "", &length);
	g_autofree char *text = g_strndup((const char *)bytes, length);

	return roster_parse(roster, text, error);
}

static bool read_keys(struct etcd_answer *answer, const json_object *responses, GError **error)
{
	const json_object *roster =
		json_object_object_get(from_end(responses, 2), "response_range");
	const json_object *leader =
		json_object_object_get(from_end(responses, 1), "response_range");
	const json_object *pair = from_end(json_object_object_get(roster, "kvs"), 1);

	if (!roster || !leader)
		return error_set(error, "it did not answer the reads of a transaction");
	answer->has_live_leader = json_object_object_get(leader, "kvs");
	answer->revision = json_object_get_int64(json_object_object_get(pair, "mod_revision"));
	return !pair || read_roster(&answer->roster, json_object_object_get(pair, "value"), error);
}

bool keys_ask(struct gateway *gateway, const char *name, const struct etcd_request *request,
              struct etcd_answer *answer, GError **error)
{
	*answer = (struct etcd_answer){.lease = request->lease};
	if (request->verb == ETCD_RENEW)
		return (request->lease ? renew : grant)(gateway, &answer->lease, error);
	g_autofree char *body = transaction(name, request);
	g_autoptr(json_object) reply = gateway_call(gateway, "kv/txn", body, error);

	return reply && read_keys(answer, json_object_object_get(reply, "responses"), error);
}
