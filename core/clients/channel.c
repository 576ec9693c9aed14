#include "core/clients/channel.h"

#include "common/span_table.h"
#include "core/clients/watch.h"

static bool has_text(const void *channel, const void *text)
{
	return span_equals(((const struct channel *)channel)->text, *(const struct span *)text);
}

struct channel *channel_find(const struct node *node, enum channel_kind kind, struct span text)
{
	return table_find(&node->clients->channels[kind], span_hash(text), has_text, &text);
}

static bool lacks_room_for_copy(const struct membership *membership, struct span name,
                                GError **error)
{
	return membership_lets_items_linger(membership) && !item_find(membership, name) &&
	       !(memory_has_room(membership->node, MEMORY_FOR_NEW_WORK, 0, error) &&
	         memory_source_has_room(membership, error));
}

static struct item *routed_item(struct node *node, struct span name, GError **error)
{
	struct membership *membership = node_route(node, name, error);

	if (!membership || lacks_room_for_copy(membership, name, error))
		return NULL;
	return item_obtain(membership, name, error);
}

static struct item *item_named(struct node *node, struct span name, GError **error)
{
	if (!name_is_expression(name))
		return routed_item(node, name, error);
	if (!name_check(name, error))
		return NULL;
	work_charge(&node->work, name.length * WORK_PER_EXPRESSION_BYTE);
	g_autofree char *canonical = node->router->canonical_expression(name, error);

	return canonical ? routed_item(node, span_of(canonical), error) : NULL;
}

static bool sees_repeats(const struct node *node, const struct item *item, struct span pattern)
{
	const struct membership *membership =
		item ? item->membership : node->router->route_pattern(node->router, pattern);

	return membership && membership->kind->sees_repeats;
}

static struct channel *channel_new(struct node *node, enum channel_kind kind, struct span text,
                                   GError **error)
{
	struct channel made = {
		.text = text, .takes_repeats = tolerance_asks_for_repeats(text.bytes, text.length)};
	struct span name = text;

	if (!tolerance_split(text.bytes, text.length, &name.length, &made.tolerance, error))
		return NULL;
	if (kind == CHANNEL_ITEM && !(made.item = item_named(node, name, error)))
		return NULL;
	if (made.takes_repeats && !sees_repeats(node, made.item, name)) {
		error_set(error, "only an item's source sees values repeat, so ask it for @all");
		return NULL;
	}
	if (kind == CHANNEL_PATTERN && !(made.watch = watch_new(node, name, error)))
		return NULL;
	if (made.item)
		made.item->channels++;
	node->clients->channels_taking_repeats += made.takes_repeats;

	struct channel *channel = g_malloc0(sizeof(*channel) + text.length + 1);

	*channel = made;
	channel->text.bytes = memcpy(channel + 1, text.bytes, text.length);
	if (channel->watch)
		channel->watch->channel = channel;
	table_add(&node->clients->channels[kind], span_hash(channel->text), channel);
	return channel;
}

/* A tuple may have come to span sources. Its readers then have NaN, and a new one is told why. */
static bool is_refused_by_now(struct node *node, const struct channel *channel, GError **error)
{
	const struct item *item = channel->item;

	return item && item->bound == UNBOUNDED && name_is_tuple(item->name) &&
	       !routed_item(node, item->name, error);
}

static struct channel *obtain(struct node *node, enum channel_kind kind, struct span text,
                              GError **error)
{
	struct channel *channel = channel_find(node, kind, text);

	if (channel && is_refused_by_now(node, channel, error))
		return NULL;
	if (!channel)
		channel = channel_new(node, kind, text, error);
	if (channel)
		channel->references++;
	return channel;
}

struct channel *channel_open_to_read(struct node *node, struct span text, GError **error)
{
	return obtain(node, CHANNEL_ITEM, text, error);
}

void channels_end_refusals(struct node *node, nanos now)
{
	GQueue *given_up = &node->clients->given_up;

	for (struct channel *channel;
	     (channel = g_queue_peek_head(given_up)) && channel->watch->refused_until <= now;) {
		g_queue_pop_head(given_up);
		watch_resume(channel->watch);
		channel_unref(node, channel);
	}
}

struct channel *channel_open(struct node *node, enum channel_kind kind, struct span text,
                             GError **error)
{
	channels_end_refusals(node, node->now);
	const struct channel *pattern =
		kind == CHANNEL_PATTERN ? channel_find(node, kind, text) : NULL;

	if (pattern && pattern->watch->refusal) {
		g_propagate_error(error, g_error_copy(pattern->watch->refusal));
		return NULL;
	}
	if (!subscription_has_room(node, MEMORY_FOR_NEW_WORK,
	                           pattern ? pattern->watch->matches.count : 0, error))
		return NULL;
	return obtain(node, kind, text, error);
}

void channel_unref(struct node *node, struct channel *channel)
{
	if (--channel->references > 0)
		return;
	table_remove(&node->clients->channels[channel_kind(channel)], span_hash(channel->text),
	             channel);
	node->clients->channels_taking_repeats -= channel->takes_repeats;
	clients_forget_delivery(node->clients);
	if (channel->watch) {
		watch_free(channel->watch);
	} else {
		channel->item->channels--;
		item_tidy_later(channel->item);
	}
	g_free(channel);
}

static bool peek_copy(struct item *item, const struct channel *channel, struct reading *reading)
{
	if (!item)
		return false;
	item_refresh(item);
	if (!value_has_numbers(&item->reading.value) ||
	    item->bound > tolerance_radius(&channel->tolerance, &item->reading.value))
		return false;
	if (item->membership->kind->subscription_added)
		item->membership->kind->subscription_added(item, channel);
	item_tidy_later(item);
	*reading = item->reading;
	return true;
}

bool channel_peek(struct node *node, struct span text, struct span *name, struct reading *reading)
{
	struct channel channel = {.text = text};

	*name = text;
	if (name_is_expression(text) || tolerance_asks_for_repeats(text.bytes, text.length) ||
	    !tolerance_split(text.bytes, text.length, &name->length, &channel.tolerance, NULL))
		return false;
	const struct membership *membership = node_route(node, *name, NULL);

	if (!membership)
		return false;
	bool is_known = membership->kind->peek_item
	                        ? membership->kind->peek_item(membership, *name, reading)
	                        : peek_copy(item_find(membership, *name), &channel, reading);

	node->stats.load.deliveries += is_known;
	return is_known;
}
