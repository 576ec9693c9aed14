/* What a WebSocket client asks for: {"token", "unsubscribe", "subscribe"}, in that order. */
#include "core/state/node_state.h"
#include "formats/json/json.h"
#include "net/io/limits.h"
#include "net/unknown.h"
#include "net/websocket/client.h"

#define EXAMPLE "{\"subscribe\": [\"AAPL@0.05\"]}"
#define NOT_A_REQUEST "a message is a JSON object, such as " EXAMPLE

/* A job that works through the lists of channels in one message, as they may be long. */
struct request {
	struct job job;
	struct websocket *client;
	json_object *message;
	size_t unsubscribed;
	size_t subscribed;
	bool holds_input;
};

void websocket_welcome(struct websocket *client)
{
	if (!websocket_is_stranger(client))
		connection_set_timeout(client->connection, NEVER);
	client->description = 0;
	websocket_keep_alive(&client->timer);
}

static void show_token(struct websocket *client, struct span token)
{
	bool was_stranger = websocket_is_stranger(client);
	g_autoptr(GError) error = NULL;

	if (connection_show_token(client->connection, token, &error) &&
	    connection_check_role(client->connection, ROLE_SUBSCRIBE, &error))
		websocket_welcome(client);
	else
		websocket_refuse(client, NULL, error->message);
	if (!was_stranger && websocket_is_stranger(client))
		connection_set_timeout(client->connection, client->shared->timeouts.token);
}

static bool check_length(struct span text, GError **error)
{
	return text.length <= MAX_WORD_SIZE ||
	       error_set(error, "a subscription has at most %d bytes", MAX_WORD_SIZE);
}

static void subscribe(struct websocket *client, struct span text)
{
	g_autoptr(GError) error = NULL;
	struct channel *channel =
		check_length(text, &error)
			? connection_subscribe(client->connection, channel_kind_of(text), text,
	                                       &error)
			: NULL;

	if (!channel)
		websocket_refuse(client, &text, error->message);
	else if (client->wants_details)
		unknown_notices_add(&client->notices, client->shared->server, &client->subscriber,
		                    channel, websocket_tell_unknown);
}

bool websocket_unsubscribe_some(struct websocket *client, struct span text)
{
	struct channel *channel =
		channel_find(client->subscriber.node, channel_kind_of(text), text);

	return !channel || subscriber_remove_some(&client->subscriber, channel);
}

/* Returns false if nothing is left to do. */
static bool step(struct request *request)
{
	json_object *ending = json_element(request->message, "unsubscribe", request->unsubscribed);
	json_object *starting = json_element(request->message, "subscribe", request->subscribed);

	if (ending) {
		request->unsubscribed +=
			websocket_unsubscribe_some(request->client, json_text(ending));
	} else if (starting) {
		subscribe(request->client, json_text(starting));
		request->subscribed++;
	}
	return ending || starting;
}

void request_free(struct request *request)
{
	job_cancel(&request->client->subscriber.node->work, &request->job);
	json_object_put(request->message);
	g_free(request);
}

static bool run_some(struct job *job)
{
	struct request *request = OWNER_OF(job, struct request, job);
	struct websocket *client = request->client;
	struct work *work = &client->subscriber.node->work;

	while (!client->is_closed && step(request)) {
		work_charge(work, WORK_STEP);
		if (connection_is_overdrawn(client->connection)) {
			connection_abort(client->connection, "too many replies are unread");
			break;
		}
		if (!work_remains(work))
			return false;
	}
	if (request->holds_input)
		connection_resume_input(client->connection);
	g_clear_pointer(&client->request, request_free);
	return true;
}

static bool is_list_of_texts(json_object *list)
{
	if (!json_object_is_type(list, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(list); i++)
		if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_string))
			return false;
	return true;
}

static bool check_member(const char *key, json_object *value, GError **error)
{
	if (!strcmp(key, "token"))
		return json_object_is_type(value, json_type_string) ||
		       error_set(error, "\"token\" takes a string");
	if (!strcmp(key, "subscribe") || !strcmp(key, "unsubscribe"))
		return is_list_of_texts(value) ||
		       error_set(error, "\"%s\" takes a list of strings, as in " EXAMPLE, key);
	return error_set(error, "%s is not \"subscribe\", \"unsubscribe\" or \"token\"",
	                 quote(key).text);
}

/*
 * json-c is slow on a long message of many small values, and takes 800 bytes for each object. So a
 * long message is parsed only if it has the outline of a request: strings, and little else.
 */
static bool check_outline(struct span text, GError **error)
{
	enum { SHORT_MESSAGE = 4096, MOST_MARKS = sizeof("{:[]:[]:}") - 1 };
	size_t strings = 0, marks = 0;
	bool is_in_string = false;

	if (text.length <= SHORT_MESSAGE)
		return true;
	for (size_t i = 0; i < text.length; i++) {
		char byte = text.bytes[i];

		if (byte == '"') {
			is_in_string = !is_in_string;
			strings += is_in_string;
		} else if (is_in_string) {
			i += byte == '\\';
		} else if (byte != ',' && !g_ascii_isspace(byte) &&
		           (!strchr("{}[]:", byte) || ++marks > MOST_MARKS)) {
			return error_set(error, NOT_A_REQUEST);
		}
	}
	return strings <= MAX_WEBSOCKET_STRINGS ||
	       error_set(error,
	                 "the message has more than the limit of %d strings; send it in parts",
	                 MAX_WEBSOCKET_STRINGS);
}

static json_object *parse(struct span text, GError **error)
{
	g_autoptr(json_object) message = NULL;
	struct json_object_iter each;

	if (!check_outline(text, error) || !json_read(text, &message, error))
		return NULL;
	if (!json_object_is_type(message, json_type_object)) {
		error_set(error, NOT_A_REQUEST);
		return NULL;
	}
	json_object_object_foreachC(message, each)
	{
		if (!check_member(each.key, each.val, error))
			return NULL;
	}
	return g_steal_pointer(&message);
}

void request_start(struct websocket *client, struct span text)
{
	g_autoptr(GError) error = NULL;
	json_object *message = parse(text, &error), *token;

	if (!message) {
		websocket_refuse(client, NULL, error->message);
		return;
	}
	if (json_object_object_get_ex(message, "token", &token))
		show_token(client, json_text(token));
	client->request = g_new(struct request, 1);
	*client->request = (struct request){.client = client, .message = message};
	job_start(&client->subscriber.node->work, &client->request->job, run_some);
	if (!client->request)
		return;
	client->request->holds_input = true;
	connection_pause_input(client->connection);
}
