#include "net/mqtt/unknown.h"

#include "formats/topic_filter.h"
#include "net/io/limits.h"
#include "net/mqtt/delivery.h"
#include "net/unknown.h"

struct inquiry {
	struct mqtt_filter *filter;
	struct unknown_search *search;
};

static void inquiry_free(gpointer data)
{
	struct inquiry *inquiry = data;

	unknown_search_free(inquiry->search);
	g_free(inquiry->filter);
	g_free(inquiry);
}

void mqtt_inquiries_free(struct mqtt_client *client)
{
	g_clear_slist(&client->inquiries, inquiry_free);
}

void mqtt_answer_inquiries(struct mqtt_client *client)
{
	for (GSList *next, *each = client->inquiries; each; each = next) {
		struct inquiry *inquiry = each->data;
		const GPtrArray *names = unknown_search_names(inquiry->search);

		next = each->next;
		if (!names)
			continue;
		g_autoptr(json_object) array = unknown_names_json(names);

		mqtt_send(client, inquiry->filter,
		          span_of(json_object_to_json_string_ext(array,
		                                                 JSON_C_TO_STRING_NOSLASHESCAPE)));
		client->inquiries = g_slist_delete_link(client->inquiries, each);
		inquiry_free(inquiry);
	}
}

static void on_known(void *context)
{
	struct mqtt_client *client = context;

	if (!client->command && !client->is_ending)
		mqtt_answer_inquiries(client);
}

/* Opening the channel checks both the expression and the token. */
static bool check_expression(struct mqtt_client *client, struct span text, GError **error)
{
	struct channel *channel = subscriber_open(&client->subscriber, CHANNEL_ITEM, text, error);

	if (channel)
		subscriber_close(&client->subscriber, channel);
	return channel;
}

bool mqtt_inquire(struct mqtt_client *client, struct span filter, uint32_t id, GError **error)
{
	struct span name = span_after(filter, strlen(MQTT_UNKNOWN));
	g_autoptr(GString) text = g_string_new(NULL);

	if (!name_is_expression(name))
		return error_set(error,
		                 MQTT_UNKNOWN " takes an expression, like " MQTT_UNKNOWN "=A-B");
	if (g_slist_length(client->inquiries) == MAX_MQTT_INQUIRIES)
		return mqtt_fail(error, MQTT_OVER_QUOTA,
		                 "at most %d " MQTT_UNKNOWN " filters may wait",
		                 MAX_MQTT_INQUIRIES);
	if (!mqtt_append_name(text, name, error) ||
	    !check_expression(client, span_of(g_string_append(text, "@0")->str), error))
		return false;
	struct inquiry inquiry = {
		mqtt_filter_new(filter),
		unknown_search_start(client->port->server, span_of(text->str), on_known, client)};

	inquiry.filter->id = id;
	client->inquiries = g_slist_append(client->inquiries, g_memdup2(&inquiry, sizeof(inquiry)));
	return true;
}
