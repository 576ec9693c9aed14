/* A client's topic filters. No two of one client's filters share a channel. */
#pragma once

#include "net/mqtt/client.h"

/* The byte that follows a filter in SUBSCRIBE (3.8.3.1). */
enum {
	MQTT_OPTION_QOS = 0x03,
	MQTT_NO_LOCAL = 0x04,
	MQTT_RETAIN_AS_PUBLISHED = 0x08,
	MQTT_RETAIN_HANDLING = 0x30,
	MQTT_RETAINED_IF_NEW = 0x10,
	MQTT_RETAINED_NEVER = 0x20,
	/* What a broker asks for, and what it means when it says that it is a bridge. */
	MQTT_AS_A_BRIDGE = MQTT_NO_LOCAL | MQTT_RETAIN_AS_PUBLISHED,
};

#define MQTT_WITHIN "$within/"

struct mqtt_filter {
	struct channel *channel; /* first, for entry_is_of_channel() */
	nanos since;             /* when it was made, since 1970 */
	uint32_t id;             /* or 0 */
	uint16_t length;
	uint8_t prefix_length; /* of $within/TOLERANCE/, or 0 */
	uint8_t options;
	bool is_special;    /* its messages may differ from others' on the same channel */
	bool skips_current; /* it wants no value from before it was made */
	bool has_delivered;
	char text[];
};

static inline struct span mqtt_filter_text(const struct mqtt_filter *filter)
{
	return (struct span){filter->text, filter->length};
}

static inline struct span mqtt_filter_after_prefix(const struct mqtt_filter *filter)
{
	return span_after(mqtt_filter_text(filter), filter->prefix_length);
}

/* Makes a filter with no channel, which g_free() frees. */
struct mqtt_filter *mqtt_filter_new(struct span text);

/* Appends the name of an item, or of an expression with its escapes undone. */
bool mqtt_append_name(GString *channel, struct span name, GError **error);

struct mqtt_filter *mqtt_filter_find(const struct mqtt_client *client, struct span text);
struct mqtt_filter *mqtt_filter_of(const struct mqtt_client *client, const struct channel *channel);

/* The client must not have the filter yet, and its subscriber must be suspended. */
struct mqtt_filter *mqtt_filter_add(struct mqtt_client *client, struct span text, GError **error);
void mqtt_filter_set_options(struct mqtt_client *client, struct mqtt_filter *filter,
                             uint8_t options, uint32_t id);
/* As subscriber_remove_some(). After true, the filter is gone too. */
bool mqtt_filter_remove_some(struct mqtt_client *client, struct mqtt_filter *filter);
/* Call it once the client's subscriber has been retired. */
void mqtt_filters_free(struct mqtt_client *client);

/* As admits() in struct subscriber_kind. */
bool mqtt_filter_admits(const struct subscriber *subscriber, const struct channel *channel,
                        struct span item);
