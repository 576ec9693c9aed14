#include "formats/topics.h"

#include "base/short_span.h"
#include "common/span_table.h"
#include "common/table.h"
#include "common/text.h"
#include "core/protocol/limits.h"
#include "core/value/name.h"

#define OFFLINE "its device is offline"

struct known_item {
	struct span name;
	uint32_t topic_length; /* every name starts with its topic */
	bool is_availability;  /* its name is a topic that may speak for a device */
	nanos time;            /* the latest of its own, or 0 */
	uint64_t message;      /* the last that gave it a number; 0 while it is NaN */
};

struct offline_report {
	char *topic;         /* that said so */
	struct scope *scope; /* it speaks only for the items that its sender may publish */
};

struct topics {
	const struct payload_rules *payloads;
	const struct availability_rules *availability;
	topic_visitor *visit;
	void *context;
	const struct topics_guard *guard; /* or NULL */
	struct table items;
	size_t in_json;           /* how many have a longer name than their topic */
	GTree *in_order;          /* all the items, to find those whose names start alike */
	GHashTable *offline;      /* a device's topic -> struct offline_report */
	GTreeNode *next_to_check; /* for having been deleted; NULL to start again */

	/* The message that is being read. */
	uint64_t message;
	size_t topic_length;
	nanos now;
	const struct topic_message *retained; /* NULL if it is live */
};

static int compare_names(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
	const struct span *a = first;
	const struct span *b = second;
	int order = memcmp(a->bytes, b->bytes, MIN(a->length, b->length));

	return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void offline_report_free(void *data)
{
	struct offline_report *report = data;

	scope_unref(report->scope);
	g_free(report->topic);
	g_free(report);
}

struct topics *topics_new(const struct payload_rules *payloads,
                          const struct availability_rules *availability, topic_visitor *visit,
                          void *context)
{
	struct topics *topics = g_new(struct topics, 1);

	*topics = (struct topics){
		.payloads = payloads,
		.availability = availability,
		.visit = visit,
		.context = context,
		.in_order = g_tree_new_full(compare_names, NULL, g_free, NULL),
		.offline =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, offline_report_free),
	};
	return topics;
}

void topics_free(struct topics *topics)
{
	g_tree_unref(topics->in_order);
	table_clear(&topics->items);
	g_hash_table_unref(topics->offline);
	g_free(topics);
}

void topics_set_guard(struct topics *topics, const struct topics_guard *guard)
{
	topics->guard = guard;
}

static bool is_allowed(const struct topics *topics, struct span name, enum topic_change change)
{
	return !topics->guard || topics->guard->allows(topics->context, name, change);
}

static bool is_deleted(const struct topics *topics, const struct known_item *item)
{
	return topics->guard && item->message != topics->message &&
	       topics->guard->is_deleted(topics->context, item->name);
}

static void void_unknown(const struct topics *topics, struct span name, bool is_device)
{
	if (topics->guard && topics->guard->void_unknown && name.length > 0)
		topics->guard->void_unknown(topics->context, name, is_device);
}

static bool has_name(const void *item, const void *name)
{
	return short_span_equals(((const struct known_item *)item)->name,
	                         *(const struct span *)name);
}

static struct known_item *find(const struct topics *topics, struct span name)
{
	return table_find(&topics->items, span_hash(name), has_name, &name);
}

bool topics_is_steady(const struct topics *topics, struct span topic)
{
	const struct known_item *item = find(topics, topic);

	return item && item->message && !item->is_availability;
}

/* Checks two items for each one that is added, so deleted items never outnumber the rest by far. */
static void forget_some_deleted(struct topics *topics)
{
	for (int i = 0; i < 2 && topics->guard && topics->items.count > 0; i++) {
		GTreeNode *node = topics->next_to_check ? topics->next_to_check
		                                        : g_tree_node_first(topics->in_order);
		struct known_item *item = g_tree_node_value(node);

		topics->next_to_check = g_tree_node_next(node);
		if (!is_deleted(topics, item))
			continue;
		topics->in_json -= item->name.length > item->topic_length;
		table_remove(&topics->items, span_hash(item->name), item);
		g_tree_remove(topics->in_order, item);
	}
}

/* NULL for an item that no source would take. */
static struct known_item *remember(struct topics *topics, struct span name)
{
	if (name.length > NAME_MAX_LENGTH || topics->items.count == MAX_ITEMS)
		return NULL;
	struct known_item *item = span_table_entry_new(sizeof(*item), name);

	item->topic_length = (uint32_t)topics->topic_length;
	item->is_availability =
		availability_find_device(topics->availability, name, &(struct span){0});
	topics->in_json += name.length > item->topic_length;
	table_add(&topics->items, span_hash(name), item);
	g_tree_insert(topics->in_order, item, item);
	return item;
}

static bool is_late(const struct known_item *item, nanos time)
{
	return time && time < item->time;
}

static void void_item(struct topics *topics, struct known_item *item, const char *cause, nanos time)
{
	if (is_late(item, time) || !is_allowed(topics, item->name, TOPIC_VOIDS))
		return;
	item->time = MAX(item->time, time);
	if (!item->message || item->message == topics->message || is_deleted(topics, item))
		return;
	item->message = 0;
	topics->visit(topics->context,
	              &(struct topic_value){item->name, &value_nan, cause, time, false, false});
}

/*
 * Voids the items whose names go on from `name` with the separator, and returns how many there are.
 * A dot leads into one topic's JSON, so other topics with dots in their names are left alone.
 */
static size_t void_below(struct topics *topics, struct span name, const char *separator,
                         const char *cause, nanos time)
{
	char text[NAME_MAX_LENGTH + 2];
	size_t count = 0;

	if (name.length > NAME_MAX_LENGTH || (*separator == '.' && topics->in_json == 0))
		return 0;
	struct span start = span_between(text, stpcpy(short_span_put(text, name), separator));

	for (GTreeNode *node = g_tree_lower_bound(topics->in_order, &start); node;
	     node = g_tree_node_next(node)) {
		struct known_item *item = g_tree_node_value(node);

		if (!span_starts_with(item->name, start))
			break;
		if (*separator == '.' && item->topic_length != topics->topic_length)
			continue;
		void_item(topics, item, cause, time);
		count++;
	}
	return count;
}

static void set_item(struct topics *topics, struct known_item *item,
                     const struct payload_part *part)
{
	struct topic_value value = {part->item,  part->value,
	                            part->fault, part->time,
	                            !item,       item && item->message == topics->message};

	if (!is_allowed(topics, part->item, item ? TOPIC_SETS : TOPIC_ADDS))
		return;
	if (!item) {
		forget_some_deleted(topics);
		item = remember(topics, part->item);
	}
	if (item) {
		item->time = MAX(item->time, part->time);
		item->message = part->kind == PAYLOAD_NUMBER ? topics->message : 0;
	}
	topics->visit(topics->context, &value);
}

static void take_trusted_part(struct topics *topics, const struct payload_part *part)
{
	struct known_item *item = find(topics, part->item);
	size_t parts = 0;

	/* The refusal must not depend on what is known of an item that is another sender's. */
	if ((part->kind == PAYLOAD_NUMBER || part->kind == PAYLOAD_GAP) &&
	    !is_allowed(topics, part->item, TOPIC_SETS))
		item = NULL;
	if (item && is_late(item, part->time))
		return;
	/* A number that follows a number has no object to replace, which saves most searches. */
	bool follows_number = item && item->message && part->kind == PAYLOAD_NUMBER;

	if (part->is_whole && !follows_number)
		parts = void_below(topics, part->item, ".",
		                   part->fault ? part->fault : "a plain value replaced its object",
		                   part->time);
	if (part->kind == PAYLOAD_NUMBER || (part->kind == PAYLOAD_GAP && (item || parts == 0)))
		set_item(topics, item, part);
	else if (item)
		void_item(topics, item, part->fault, part->time);
	if (part->kind == PAYLOAD_TEXT || (part->kind == PAYLOAD_GAP && part->is_whole))
		void_unknown(topics, part->item, false);
}

/* The topic that reports a device as offline is itself no reading of that device. */
static bool is_from_offline_device(const struct topics *topics, struct span item)
{
	if (!topics->retained || g_hash_table_size(topics->offline) == 0)
		return false;
	struct span topic = topics->retained->topic;
	g_autofree char *device = text_copy(topic);

	for (;;) {
		const struct offline_report *report = g_hash_table_lookup(topics->offline, device);
		char *slash = strrchr(device, '/');

		if (report && !span_equals(span_of(report->topic), topic) &&
		    scope_allows(report->scope, item))
			return true;
		if (!*device)
			return false;
		*(slash ? slash : device) = '\0';
	}
}

static void take_part(void *context, const struct payload_part *part)
{
	struct topics *topics = context;
	bool is_ahead = part->time > topics->now + MAX_TIME_AHEAD;

	if (!is_ahead && !is_from_offline_device(topics, part->item)) {
		take_trusted_part(topics, part);
		return;
	}
	take_trusted_part(topics,
	                  &(struct payload_part){
				  .item = part->item,
				  .kind = part->kind == PAYLOAD_NUMBER ? PAYLOAD_GAP : part->kind,
				  .value = &value_nan,
				  .is_whole = part->is_whole,
				  .fault = is_ahead ? "its time is more than a minute ahead; check "
	                                              "the device's clock and the time zone"
	                                            : OFFLINE,
			  });
}

static void void_topic(struct topics *topics, struct span topic, const char *cause)
{
	struct known_item *item = find(topics, topic);

	topics->topic_length = topic.length;
	if (item)
		void_item(topics, item, cause, 0);
	void_below(topics, topic, ".", cause, 0);
}

void topics_void(struct topics *topics, struct span topic, const char *cause)
{
	topics->message++;
	void_topic(topics, topic, cause);
}

/* A retained will that has been seen before says nothing of the readings that came since. */
static void set_availability(struct topics *topics, struct span device, enum availability state,
                             const struct topic_message *message)
{
	g_autofree char *key = text_copy(device);
	bool was_offline = g_hash_table_remove(topics->offline, key);

	if (state == AVAILABILITY_ONLINE)
		return;
	if (device.length <= NAME_MAX_LENGTH && g_hash_table_size(topics->offline) < MAX_ITEMS &&
	    (was_offline || is_allowed(topics, message->topic, TOPIC_ADDS))) {
		struct offline_report report = {text_copy(message->topic),
		                                scope_ref(message->scope)};

		g_hash_table_insert(topics->offline, g_steal_pointer(&key),
		                    g_memdup2(&report, sizeof(report)));
	}
	if (was_offline && message->is_retained)
		return;
	void_topic(topics, device, OFFLINE);
	void_below(topics, device, device.length ? "/" : "", OFFLINE, 0);
	void_unknown(topics, device, true);
}

static void take_availability(struct topics *topics, struct span device,
                              const struct topic_message *message)
{
	enum availability state = availability_read(topics->availability, message->topic,
	                                            message->payload, topics->payloads->words);
	g_autofree char *twin = availability_twin(device);

	if (state == AVAILABILITY_UNSAID || !is_allowed(topics, message->topic, TOPIC_SETS))
		return;
	set_availability(topics, device, state, message);
	if (twin)
		set_availability(topics, span_of(twin), state, message);
}

/* A live reading counts even from a device that is offline: not all say that they are back. */
void topics_take(struct topics *topics, const struct topic_message *message, nanos now)
{
	struct span device;

	topics->message++;
	topics->topic_length = message->topic.length;
	topics->now = now;
	topics->retained = message->is_retained ? message : NULL;
	if (!message->is_only_availability)
		payload_read(message->topic, message->payload, topics->payloads, take_part, topics);
	if (availability_find_device(topics->availability, message->topic, &device))
		take_availability(topics, device, message);
}
