#include "net/token/claims.h"

#include "formats/json/json.h"

/* A time beyond the reach of `nanos` becomes the nearest within it. */
static bool read_time(const json_object *json, const char *name, nanos *time, GError **error)
{
	const json_object *member = json_object_object_get(json, name);
	const double latest = (double)(NEVER / SECOND - 1);

	if (!json_object_is_type(member, json_type_int) &&
	    !json_object_is_type(member, json_type_double))
		return error_set(error, "\"%s\" must be there, as seconds since 1970", name);
	*time = (nanos)(CLAMP(json_object_get_double(member), 0, latest) * (double)SECOND);
	return true;
}

static bool read_scope(const json_object *json, const char *name, struct scope **scope,
                       bool *has_any, GError **error)
{
	const json_object *list = json_object_object_get(json, name);
	bool is_list = json_object_is_type(list, json_type_array);
	size_t count = is_list ? json_object_array_length(list) : 0;
	g_autoptr(GArray) patterns = g_array_new(FALSE, FALSE, sizeof(struct span));

	for (size_t i = 0; is_list && i < count; i++) {
		json_object *text = json_object_array_get_idx(list, i);
		struct span pattern = json_text(text);

		is_list = json_object_is_type(text, json_type_string);
		g_array_append_val(patterns, pattern);
	}
	if (list && !is_list)
		return error_set(error, "\"%s\" must be a list of patterns", name);
	*has_any = count > 0;
	*scope = scope_new((const void *)patterns->data, count, error);
	return *scope;
}

static bool read_limits(const json_object *json, struct quota *limits, GError **error)
{
	const json_object *given = json_object_object_get(json, "limits");
	enum resource resource;

	*limits = default_quota;
	if (!given)
		return true;
	if (!json_object_is_type(given, json_type_object))
		return error_set(error, "\"limits\" must be an object");
	json_object_object_foreach(given, name, limit)
	{
		int64_t number = json_object_get_int64(limit);

		if (!resource_parse(&resource, name, error))
			return false;
		if (!json_object_is_type(limit, json_type_int) || number < 0 || number > INT32_MAX)
			return error_set(error, "the limit on %s must be a whole number up to %d",
			                 name, INT32_MAX);
		limits->of[resource] = (uint32_t)number;
	}
	return true;
}

static bool is_text(json_object *json, const char *text)
{
	return json_object_is_type(json, json_type_string) &&
	       span_equals(json_text(json), span_of(text));
}

/* RFC 7519, 4.1.3: a token that names its recipients is refused by any other. */
static bool check_audience(const json_object *json, const char *audience, GError **error)
{
	json_object *named = json_object_object_get(json, "aud");
	size_t count =
		json_object_is_type(named, json_type_array) ? json_object_array_length(named) : 0;

	if (!audience)
		return !named ||
		       error_set(error, "it has an \"aud\", and this node has no --token-audience");
	for (size_t i = 0; i < count; i++)
		if (is_text(json_object_array_get_idx(named, i), audience))
			return true;
	return is_text(named, audience) ||
	       error_set(error, "\"aud\" must name this node's --token-audience");
}

static char *describe_holder(const json_object *json)
{
	json_object *subject = json_object_object_get(json, "sub");

	if (subject)
		return g_strconcat("sub ", json_object_to_json_string(subject), NULL);
	return g_strconcat(json_object_to_json_string(json_object_object_get(json, "subscribe")),
	                   json_object_to_json_string(json_object_object_get(json, "publish")),
	                   NULL);
}

static bool read_claims(struct token_claims *claims, const json_object *json, GError **error)
{
	return read_time(json, "exp", &claims->expiry, error) &&
	       (!json_object_object_get(json, "nbf") ||
	        read_time(json, "nbf", &claims->not_before, error)) &&
	       read_scope(json, "subscribe", &claims->readable, &claims->may_subscribe, error) &&
	       read_scope(json, "publish", &claims->publishable, &claims->may_publish, error) &&
	       read_limits(json, &claims->limits, error) &&
	       (claims->may_subscribe || claims->may_publish ||
	        error_set(error, "neither \"subscribe\" nor \"publish\" has a pattern"));
}

struct token_claims *token_claims_parse(const char *json, struct token_key *key,
                                        const char *audience, GError **error)
{
	struct token_claims *claims = g_rc_box_new0(struct token_claims);
	g_autoptr(json_object) object = json_tokener_parse(json);
	g_autoptr(GError) fault = NULL;

	claims->key = token_key_ref(key);
	claims->holder = describe_holder(object);
	claims->account = json_object_object_get(object, "sub")
	                          ? g_strdup(claims->holder)
	                          : g_compute_checksum_for_string(G_CHECKSUM_SHA256, json, -1);
	if (!read_claims(claims, object, &fault) || !check_audience(object, audience, &fault)) {
		g_set_error(error, TOKEN_ERROR, TOKEN_WRONG, "the token's claims are unusable: %s",
		            fault->message);
		g_clear_pointer(&claims, token_claims_unref);
	}
	return claims;
}

struct token_claims *token_claims_ref(struct token_claims *claims)
{
	return g_rc_box_acquire(claims);
}

static void clear(gpointer data)
{
	struct token_claims *claims = data;

	scope_unref(claims->readable);
	scope_unref(claims->publishable);
	token_key_unref(claims->key);
	g_free(claims->holder);
	g_free(claims->account);
}

void token_claims_unref(struct token_claims *claims)
{
	g_rc_box_release_full(claims, clear);
}

bool token_claims_check_time(const struct token_claims *claims, nanos since_1970, GError **error)
{
	bool has_expired = since_1970 >= claims->expiry;

	if (!has_expired && since_1970 >= claims->not_before)
		return true;
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(
		(has_expired ? claims->expiry : claims->not_before) / SECOND);
	g_autofree char *text = g_date_time_format_iso8601(time);

	if (has_expired)
		g_set_error(error, TOKEN_ERROR, TOKEN_EXPIRED, "the token has expired, at %s",
		            text);
	else
		g_set_error(error, TOKEN_ERROR, TOKEN_WRONG, "the token is not valid before %s",
		            text);
	return false;
}
