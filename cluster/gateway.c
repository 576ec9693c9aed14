#include "cluster/gateway.h"

#include "common/http_client.h"

/* etcd hashes a password slowly on purpose, so logging in is given longer. */
enum { CALL_MILLISECONDS = 1000, LOGIN_MILLISECONDS = 3000, LONGEST_ANSWER = 1 << 20 };

/* The gRPC codes that etcd gives for a bad name or password, and for a missing right. */
enum { INVALID_ARGUMENT = 3, PERMISSION_DENIED = 7 };

struct gateway {
	struct gateway_options options;
	const char *const *url;
	struct http_transfer *transfer;
	struct curl_slist *headers; /* with the token, once it has logged in */
};

struct gateway *gateway_new(const struct gateway_options *options)
{
	struct gateway *gateway = g_new(struct gateway, 1);

	*gateway = (struct gateway){*options, options->urls,
	                            http_transfer_new(*options->urls, LONGEST_ANSWER), NULL};
	CURL *curl = gateway->transfer->curl;

	/* A redirect would take the password or the token elsewhere. */
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 0L);
	/* HTTP/2 would go on using a connection on which a call has timed out. */
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(curl, CURLOPT_SSLCERT, options->certificate);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, options->key);
	if (options->authorities) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, options->authorities);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	return gateway;
}

void gateway_free(struct gateway *gateway)
{
	http_transfer_free(gateway->transfer);
	curl_slist_free_all(gateway->headers);
	g_free(gateway);
}

static bool is_misconfigured(CURLcode result)
{
	return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CERTPROBLEM ||
	       result == CURLE_SSL_CACERT_BADFILE;
}

/* Returns the answer's body, whatever its status, for the caller to free. `error` is required. */
static char *post(struct gateway *gateway, const char *path, const char *body, long milliseconds,
                  GError **error)
{
	g_autofree char *url = g_build_path("/", *gateway->url, "v3", path, NULL);
	CURL *curl = gateway->transfer->curl;
	g_autofree char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);

	abort_unless_allocated(stream);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, gateway->headers);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds);
	http_transfer_begin(gateway->transfer, stream);
	CURLcode result = curl_easy_perform(curl);

	fclose(stream);
	if (http_transfer_check(gateway->transfer, result, error))
		return g_steal_pointer(&text);
	if (is_misconfigured(result))
		(*error)->domain = GATEWAY_REFUSAL;
	return NULL;
}

/* The answer of a stream, as to a keep-alive, has its error one level down. */
static bool check_answer(const json_object *answer, const char *text, GError **error)
{
	const json_object *fault = json_object_object_get(answer, "error");
	json_object *message =
		json_object_object_get(json_is_container(fault) ? fault : answer, "message");

	if (json_object_object_get(answer, "header") || json_object_object_get(answer, "result"))
		return true;
	if (!message)
		return error_set(error, "it answered %s, as etcd's JSON gateway would not",
		                 quote(text).text);
	int code = json_object_get_int(json_object_object_get(answer, "code"));

	error_set(error, "it answered %s", quote_span(json_text(message)).text);
	if (code == INVALID_ARGUMENT || code == PERMISSION_DENIED)
		(*error)->domain = GATEWAY_REFUSAL;
	return false;
}

static json_object *call(struct gateway *gateway, const char *path, const char *body,
                         long milliseconds, GError **error)
{
	g_autofree char *text = post(gateway, path, body, milliseconds, error);
	g_autoptr(json_object) answer = NULL;

	if (!text)
		return NULL;
	json_read(span_of(text), &answer, NULL);
	return check_answer(answer, text, error) ? g_steal_pointer(&answer) : NULL;
}

static bool log_in(struct gateway *gateway, GError **error)
{
	g_autoptr(json_object) request = json_object_new_object();

	json_object_object_add(request, "name", json_object_new_string(gateway->options.user));
	json_object_object_add(request, "password",
	                       json_object_new_string(gateway->options.password));
	g_autoptr(json_object) answer =
		call(gateway, "auth/authenticate", json_object_to_json_string(request),
	             LOGIN_MILLISECONDS, error);

	if (!answer)
		return false;
	const char *token = json_object_get_string(json_object_object_get(answer, "token"));

	if (!token || strpbrk(token, "\r\n"))
		return error_set(error, "it gave no token for the password");
	g_autofree char *header = g_strconcat("Authorization: ", token, NULL);

	gateway->headers = curl_slist_append(NULL, header);
	return true;
}

json_object *gateway_call(struct gateway *gateway, const char *path, const char *body,
                          GError **error)
{
	bool may_call = !gateway->options.user || gateway->headers || log_in(gateway, error);
	json_object *answer = may_call ? call(gateway, path, body, CALL_MILLISECONDS, error) : NULL;

	if (answer)
		return answer;
	g_prefix_error(error, "%s: ", *gateway->url);
	/* The token may have ended, or be unknown at the next URL. */
	g_clear_pointer(&gateway->headers, curl_slist_free_all);
	if (!*++gateway->url)
		gateway->url = gateway->options.urls;
	return NULL;
}
