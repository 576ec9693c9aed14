/* What a client asks for: an item or a pattern, with a tolerance. */
#pragma once

#include "common/table.h"
#include "core/value/name.h"
#include "core/value/reading.h"
#include "core/value/tolerance.h"

struct item;
struct node;
struct watch;

enum channel_kind { CHANNEL_ITEM, CHANNEL_PATTERN };

/* "AAPL@0.05" or "A*@1%", exactly as typed. All who typed the same share one. */
struct channel {
	struct span text;
	struct tolerance tolerance;
	struct watch *watch; /* of a pattern; else NULL */
	struct item *item;   /* of a single item; else NULL */
	size_t references;
	bool takes_repeats;
	bool is_part; /* of an expression that the node combines, and so no client's */
};

static inline enum channel_kind channel_kind(const struct channel *channel)
{
	return channel->watch ? CHANNEL_PATTERN : CHANNEL_ITEM;
}

/* The channel's text without the tolerance. */
static inline struct span channel_name(const struct channel *channel)
{
	struct span name = channel->text;

	tolerance_split(name.bytes, name.length, &name.length, &(struct tolerance){0}, NULL);
	return name;
}

/* For a protocol that has one way to ask for both kinds. */
static inline enum channel_kind channel_kind_of(struct span text)
{
	return name_looks_like_pattern(text) ? CHANNEL_PATTERN : CHANNEL_ITEM;
}

static inline uint32_t channel_hash(const struct channel *channel)
{
	return table_hash_number((uintptr_t)channel);
}

/* For tables whose entries each begin with a pointer to their channel. */
static inline bool entry_is_of_channel(const void *entry, const void *channel)
{
	return *(struct channel *const *)entry == channel;
}

/*
 * Finds or makes the channel, and fails if the text is not valid. The caller unrefs the channel,
 * whether or not it subscribes. No token is checked, so for a client use subscriber_open().
 */
struct channel *channel_open(struct node *node, enum channel_kind kind, struct span text,
                             GError **error);
/* The same for one read, which a node that is short of memory allows for an item that it has. */
struct channel *channel_open_to_read(struct node *node, struct span text, GError **error);
void channel_unref(struct node *node, struct channel *channel);

static inline struct channel *channel_ref(struct channel *channel)
{
	channel->references++;
	return channel;
}

/* Lets the patterns that were given up be tried again, if their time has come by `now`. */
void channels_end_refusals(struct node *node, nanos now);

/* The channel, if anyone has it open. The caller gets no reference. */
struct channel *channel_find(const struct node *node, enum channel_kind kind, struct span text);

/*
 * Gives the name and the reading of a single item's channel, if the node can vouch for the value
 * now. That counts as a short subscription, but costs far less. If it fails, the caller should
 * subscribe.
 */
bool channel_peek(struct node *node, struct span text, struct span *name, struct reading *reading);
