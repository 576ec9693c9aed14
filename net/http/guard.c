#include "net/http/guard.h"

#include <string.h>

#define ANY "*"

/* Sets of strings, in lower case. */
struct guard {
	GHashTable *origins;
	GHashTable *hosts;
};

/* Returns the origin as a browser sends it: no default port, and no slash at the end. */
static char *origin_parse(const char *text, GError **error)
{
	if (!strcmp(text, ANY))
		return g_strdup(ANY);
	g_autofree char *lower = g_ascii_strdown(text, -1);
	g_autoptr(GUri) uri = g_uri_parse(lower, G_URI_FLAGS_NONE, NULL);

	if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
	    strchr(g_uri_get_host(uri), '*') || strlen(g_uri_get_path(uri)) > 1) {
		error_set(
			error,
			"--allow-origin: %s is not an origin; write a scheme and one host with no "
			"path, like https://example.com or http://localhost:3000",
			quote(text).text);
		return NULL;
	}
	const char *scheme = g_uri_get_scheme(uri);
	int port = g_uri_get_port(uri);
	bool is_default = port == (strcmp(scheme, "https") == 0 ? 443 : 80);

	return g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, g_uri_get_host(uri),
	                  is_default ? -1 : port, "", NULL, NULL);
}

/* "Example.com:80" gives "example.com", and "[::1]:80" gives "::1". */
static char *host_name(const char *host)
{
	bool is_bracketed = host[0] == '[';

	host += is_bracketed;
	return g_ascii_strdown(host, (gssize)strcspn(host, is_bracketed ? "]" : ":"));
}

void guard_allow_host(struct guard *guard, const char *host)
{
	g_hash_table_add(guard->hosts, host_name(host));
}

static bool allow_all(struct guard *guard, const char *const *origins, const char *const *hosts,
                      GError **error)
{
	for (; origins && *origins; origins++) {
		char *origin = origin_parse(*origins, error);

		if (!origin)
			return false;
		g_hash_table_add(guard->origins, origin);
	}
	for (; hosts && *hosts; hosts++) {
		if (strchr(*hosts, '/'))
			return error_set(
				error,
				"--allow-host: %s is not a host name; write one like example.com",
				quote(*hosts).text);
		guard_allow_host(guard, *hosts);
	}
	return true;
}

struct guard *guard_new(const char *const *origins, const char *const *hosts, GError **error)
{
	struct guard *guard = g_new(struct guard, 1);

	guard->origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guard->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guard_allow_host(guard, "localhost");
	if (!allow_all(guard, origins, hosts, error))
		g_clear_pointer(&guard, guard_free);
	return guard;
}

void guard_free(struct guard *guard)
{
	g_hash_table_unref(guard->origins);
	g_hash_table_unref(guard->hosts);
	g_free(guard);
}

bool guard_check_host(const struct guard *guard, const char *host, GError **error)
{
	g_autofree char *name = host_name(host);

	/* Browsers always send Host, so a request without it cannot come from a page. */
	if (!*host || g_hostname_is_ip_address(name) || g_hash_table_contains(guard->hosts, name) ||
	    g_hash_table_contains(guard->hosts, ANY))
		return true;
	return error_set(
		error,
		"this node does not go by the name %s; use its IP address, or start it with "
		"--allow-host and that name",
		quote(name).text);
}

static bool is_own_origin(const char *origin, const char *host)
{
	const char *scheme_end = strstr(origin, "://");

	return scheme_end && !g_ascii_strcasecmp(scheme_end + strlen("://"), host);
}

bool guard_check_origin(const struct guard *guard, const char *origin, const char *host,
                        bool publishes, GError **error)
{
	if (!*origin || is_own_origin(origin, host) ||
	    g_hash_table_contains(guard->origins, origin) ||
	    (!publishes && g_hash_table_contains(guard->origins, ANY)))
		return true;
	return error_set(
		error,
		"pages from %s may not %s this node; start it with --allow-origin and that "
		"origin",
		quote(origin).text, publishes ? "publish to" : "use");
}
