#include "net/mqtt/filter.h"

#include "common/span_table.h"
#include "core/clients/subscription.h"
#include "formats/topic_filter.h"

struct mqtt_filter *mqtt_filter_new(struct span text)
{
	struct mqtt_filter *filter = g_malloc0(sizeof(*filter) + text.length);

	filter->length = (uint16_t)text.length;
	memcpy(filter->text, text.bytes, text.length);
	return filter;
}

static bool has_text(const void *filter, const void *text)
{
	return span_equals(mqtt_filter_text(filter), *(const struct span *)text);
}

struct mqtt_filter *mqtt_filter_find(const struct mqtt_client *client, struct span text)
{
	return table_find(&client->filters, span_hash(text), has_text, &text);
}

struct mqtt_filter *mqtt_filter_of(const struct mqtt_client *client, const struct channel *channel)
{
	return table_find(&client->filters_by_channel, channel_hash(channel), entry_is_of_channel,
	                  channel);
}

bool mqtt_append_name(GString *channel, struct span name, GError **error)
{
	if (!name_is_expression(name)) {
		g_string_append_len(channel, name.bytes, (gssize)name.length);
		return true;
	}
	g_autofree char *expression =
		g_uri_unescape_segment(name.bytes, name.bytes + name.length, NULL);

	if (!expression || topic_has_wildcard(name))
		return error_set(
			error, "in the expression %s, write %%2B for +, %%23 for # and %%25 for %%",
			quote_span(name).text);
	g_string_append(channel, expression);
	return true;
}

/* Gives an empty tolerance for a filter with no prefix. */
static bool read_prefix(struct mqtt_filter *filter, struct span *tolerance, GError **error)
{
	struct span text = mqtt_filter_text(filter);

	*tolerance = span_of("");
	if (!span_starts_with(text, span_of(MQTT_WITHIN)))
		return true;
	struct span rest = span_after(text, strlen(MQTT_WITHIN));
	const char *slash = memchr(rest.bytes, '/', rest.length);

	if (!slash)
		return error_set(error,
		                 "%s names no topic; write it like " MQTT_WITHIN "0.5/home/#",
		                 quote_span(text).text);
	*tolerance = span_between(rest.bytes, slash);
	/* Messages have the prefix in their topics, where a + is forbidden. */
	if (topic_has_wildcard(*tolerance))
		return error_set(error, "in %s, write the tolerance without + or #",
		                 quote_span(text).text);
	filter->prefix_length = (uint8_t)(slash + 1 - text.bytes);
	return tolerance_parse(&(struct tolerance){0}, tolerance->bytes, tolerance->length, error);
}

/*
 * Filters such as + and # come to the same channel. A client that has both needs two, so the second
 * gets a zero before its tolerance.
 */
static void append_tolerance(const struct mqtt_client *client, struct mqtt_filter *filter,
                             enum channel_kind kind, GString *channel, struct span tolerance)
{
	gssize name_length = (gssize)channel->len;

	if (tolerance.length > 0)
		g_string_append_len(g_string_append_c(channel, '@'), tolerance.bytes,
		                    (gssize)tolerance.length);
	while (mqtt_filter_of(client, channel_find(client->subscriber.node, kind,
	                                           (struct span){channel->str, channel->len})) ||
	       (channel->str[name_length] != '@' && strchr(channel->str, '@'))) {
		if (channel->str[name_length] != '@')
			g_string_append_c(channel, '@');
		g_string_insert_c(channel, name_length + 1, '0');
		filter->is_special = true;
	}
}

static struct channel *open_channel(struct mqtt_client *client, struct mqtt_filter *filter,
                                    GError **error)
{
	g_autoptr(GString) channel = g_string_new(NULL);
	struct span tolerance;

	if (!read_prefix(filter, &tolerance, error))
		return NULL;
	struct span name = mqtt_filter_after_prefix(filter);
	bool is_pattern = !name_is_expression(name) && topic_has_wildcard(name);
	enum channel_kind kind = is_pattern ? CHANNEL_PATTERN : CHANNEL_ITEM;

	if (is_pattern && !topic_filter_is_valid(name)) {
		error_set(error, "in %s, a + or # must be a whole level, and a # the last",
		          quote_span(name).text);
		return NULL;
	}
	if (is_pattern)
		topic_filter_append_pattern(channel, name);
	else if (!mqtt_append_name(channel, name, error))
		return NULL;
	filter->is_special = name_is_expression(name);
	append_tolerance(client, filter, kind, channel, tolerance);
	return subscriber_open(&client->subscriber, kind, (struct span){channel->str, channel->len},
	                       error);
}

struct mqtt_filter *mqtt_filter_add(struct mqtt_client *client, struct span text, GError **error)
{
	struct subscriber *subscriber = &client->subscriber;
	struct mqtt_filter *filter = mqtt_filter_new(text);

	filter->channel = open_channel(client, filter, error);
	if (!filter->channel) {
		g_free(filter);
		return NULL;
	}
	filter->since = subscriber->node->since_1970;
	table_add(&client->filters, span_hash(text), filter);
	table_add(&client->filters_by_channel, channel_hash(filter->channel), filter);
	client->special_filters += filter->is_special;
	client->prefixed_filters += filter->prefix_length > 0;
	subscriber_add(subscriber, filter->channel);
	subscriber_close(subscriber, filter->channel);
	return filter;
}

void mqtt_filter_set_options(struct mqtt_client *client, struct mqtt_filter *filter,
                             uint8_t options, uint32_t id)
{
	filter->options = options;
	filter->id = id;
	client->is_mirror |= (options & MQTT_RETAIN_AS_PUBLISHED) != 0;
	if (filter->is_special || !(id || options & MQTT_AS_A_BRIDGE))
		return;
	filter->is_special = true;
	client->special_filters++;
}

bool mqtt_filter_remove_some(struct mqtt_client *client, struct mqtt_filter *filter)
{
	uint32_t hash = channel_hash(filter->channel);

	if (!subscriber_remove_some(&client->subscriber, filter->channel))
		return false;
	table_remove(&client->filters, span_hash(mqtt_filter_text(filter)), filter);
	table_remove(&client->filters_by_channel, hash, filter);
	client->special_filters -= filter->is_special;
	client->prefixed_filters -= filter->prefix_length > 0;
	g_free(filter);
	return true;
}

void mqtt_filters_free(struct mqtt_client *client)
{
	table_clear(&client->filters_by_channel);
	work_free_table(&client->subscriber.node->work, &client->filters);
}

/* A receiver may close the connection at a wildcard or a non-character in a topic (1.5.4). */
static bool can_be_topic(struct span name)
{
	for (const char *at = name.bytes; at < name.bytes + name.length;
	     at = g_utf8_next_char(at)) {
		gunichar character = *at & 0x80 ? g_utf8_get_char(at) : (gunichar)*at;

		if (character == '+' || character == '#' || (character & 0xfffe) == 0xfffe ||
		    (character >= 0xfdd0 && character <= 0xfdef))
			return false;
	}
	return true;
}

bool mqtt_filter_admits(const struct subscriber *subscriber, const struct channel *channel,
                        struct span item)
{
	const struct mqtt_filter *filter =
		mqtt_filter_of((const struct mqtt_client *)subscriber, channel);

	work_charge(&subscriber->node->work, WORK_LOOK);
	return can_be_topic(item) && topic_filter_matches(mqtt_filter_after_prefix(filter), item);
}
