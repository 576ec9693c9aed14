/* A client that checks the order of all that it is given, and keeps it for the test. */
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

static void view_free(gpointer pointer)
{
	struct view *view = pointer;

	value_clear(&view->held);
	g_free(view->item);
	g_string_free(view->received, TRUE);
	g_free(view);
}

static struct view *view_of(struct client *client, const struct channel *channel, const char *item)
{
	g_autofree char *key = g_strdup_printf("%s %s", channel->text.bytes, item);
	struct view *view = g_hash_table_lookup(client->views, key);

	if (!view) {
		view = g_new(struct view, 1);
		*view = (struct view){g_strdup(item), channel->tolerance,
		                      .is_match = channel->watch, .received = g_string_new("")};
		g_hash_table_insert(client->views, g_steal_pointer(&key), view);
	}
	return view;
}

/* A pattern lets go of an item that is absent, and starts afresh if the item comes back. */
static bool may_have_rematched(const struct view *view, const GArray *history)
{
	for (guint i = view->place; view->is_match && history && i < history->len; i++)
		if (g_array_index(history, struct reading, i).value.kind == VALUE_ABSENT)
			return view->held.kind == VALUE_NAN;
	return false;
}

/* A part that is published again in another spelling may show in either. */
static bool is_as_published(const struct value *value, const struct value *published)
{
	return value->kind == VALUE_TUPLE ? value_same(value, published)
	                                  : g_str_equal(value->text, published->text);
}

/* After a NaN, the number from before it may come again. */
static void check_order(struct client *client, struct view *view, const struct reading *reading)
{
	const struct value *value = &reading->value;
	const GArray *history = g_hash_table_lookup(client->overlay->histories, view->item);
	guint place = view->place - (view->place > 0 && view->held.kind == VALUE_NAN);

	if (value->kind != VALUE_HUGE && value_same(value, &view->held) &&
	    !may_have_rematched(view, history))
		overlay_violate(client->overlay, "%s got %s twice", view->item,
		                value_text(value).bytes);
	if (client->overlay->forbids_nan && value->kind == VALUE_NAN &&
	    reading->sequence == SEQUENCE_NONE)
		overlay_violate(client->overlay, "%s at %s went NaN for no reason", view->item,
		                client->site->address);
	if (!history || !value_has_numbers(value))
		return;
	while (place < history->len &&
	       !is_as_published(value, &g_array_index(history, struct reading, place).value))
		place++;
	if (place == history->len)
		overlay_violate(client->overlay, "%s at %s went backwards, from %s to %s",
		                view->item, client->site->address, value_text(&view->held).bytes,
		                value_text(value).bytes);
	view->place = MIN(place + 1, history->len);
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct client *client = (struct client *)subscriber;
	struct view *view = view_of(client, delivery->channel, delivery->item.bytes);

	check_order(client, view, delivery->reading);
	value_assign(&view->held, &delivery->reading->value);
	g_string_append_printf(view->received, "%s%s", view->received->len ? " " : "",
	                       value_text(&view->held).bytes);
	return !client->is_slow;
}

static void evict(struct subscriber *subscriber, const struct channel *pattern, const GError *error)
{
	((struct client *)subscriber)->evictions++;
}

struct client *client_new(struct overlay *overlay, struct site *site)
{
	static const struct subscriber_kind kind = {.deliver = deliver, .evict = evict};
	struct client *client = g_new0(struct client, 1);

	subscriber_init(&client->subscriber, site->node, &kind);
	client->overlay = overlay;
	client->site = site;
	client->views = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, view_free);
	g_ptr_array_add(overlay->clients, client);
	return client;
}

void client_free(struct client *client)
{
	site_enter(client->site);
	subscriber_clear(&client->subscriber);
	g_ptr_array_remove(client->overlay->clients, client);
	g_hash_table_unref(client->views);
	g_free(client);
}

static enum channel_kind kind_of(const char *text)
{
	return text[0] != '=' && strchr(text, '*') ? CHANNEL_PATTERN : CHANNEL_ITEM;
}

void subscribe_to(struct subscriber *subscriber, const char *text)
{
	struct channel *channel =
		channel_open(subscriber->node, kind_of(text), span_of(text), NULL);

	assert_non_null(channel);
	subscriber_add(subscriber, channel);
	channel_unref(subscriber->node, channel);
}

void client_subscribe(struct client *client, const char *text)
{
	struct node *node = site_enter(client->site);
	g_autofree char *item = g_strndup(text, strcspn(text, "@"));

	subscribe_to(&client->subscriber, text);
	/* The view is made now, so that a copy which never comes is noticed. */
	if (kind_of(text) == CHANNEL_ITEM && (text[0] != '=' || g_str_equal(item, TUPLE)))
		view_of(client, channel_find(node, CHANNEL_ITEM, span_of(text)), item);
}

GPtrArray *client_patterns(const struct client *client)
{
	GPtrArray *patterns = g_ptr_array_new();
	struct channel_walk walk = {0};

	for (struct channel *channel; channel_walk_look(&walk, &client->subscriber, &channel);) {
		if (channel && channel->watch)
			g_ptr_array_add(patterns, channel);
		if (channel)
			channel_walk_advance(&walk);
	}
	return patterns;
}

void client_expect_matches(struct client *client)
{
	g_autoptr(GPtrArray) channels = client_patterns(client);
	g_autoptr(GList) items = g_hash_table_get_keys(client->overlay->histories);

	for (guint i = 0; i < channels->len; i++)
		for (GList *item = items; item; item = item->next)
			if (!name_is_expression(span_of(item->data)))
				view_of(client, channels->pdata[i], item->data);
}

static gboolean is_on_channel(gpointer key, gpointer view, gpointer text)
{
	return g_str_has_prefix(key, text) && ((char *)key)[strlen(text)] == ' ';
}

void client_unsubscribe(struct client *client, const char *text)
{
	struct channel *channel =
		channel_find(site_enter(client->site), kind_of(text), span_of(text));

	if (channel)
		subscriber_remove(&client->subscriber, channel);
	g_hash_table_foreach_remove(client->views, is_on_channel, (gpointer)text);
}

struct client *client_of(struct overlay *overlay, struct site *site, const char *text)
{
	struct client *client = client_new(overlay, site);

	client_subscribe(client, text);
	overlay_drain(overlay);
	return client;
}

unsigned client_count_holding(const struct client *client, enum value_kind kind)
{
	g_autoptr(GList) views = g_hash_table_get_values(client->views);
	unsigned count = 0;

	for (const GList *each = views; each; each = each->next)
		count += ((const struct view *)each->data)->held.kind == kind;
	return count;
}

const char *client_received(const struct client *client, const char *text, const char *item)
{
	g_autofree char *key = g_strdup_printf("%s %s", text, item);
	const struct view *view = g_hash_table_lookup(client->views, key);

	return view ? view->received->str : "";
}
