#include "source/member.h"

#include "common/span_table.h"
#include "core/forwarding/sender.h"
#include "core/link/uplink.h"
#include "core/protocol/delegated.h"
#include "core/protocol/limits.h"
#include "core/state/memory.h"
#include "source/directory.h"
#include "source/shortage.h"

/* A pattern that a repository's clients follow. */
struct remote_watch {
	struct span channel;
	struct link *link;
	struct search *search;
	uint64_t number;
};

static void remote_watch_free(gpointer watch)
{
	search_end(((struct remote_watch *)watch)->search);
	g_free(watch);
}

struct member *member_create(struct source *source, member_id id, struct span name,
                             struct span address)
{
	struct member *member = g_new(struct member, 1);

	*member = (struct member){
		.id = id,
		.source = source,
		.probed_at = source->node->now,
		.name = g_strndup(name.bytes, name.length),
		.address = g_strndup(address.bytes, address.length),
		.watches = span_table_new(remote_watch_free),
	};
	return member;
}

void member_destroy(struct member *member)
{
	g_clear_pointer(&member->delegated, g_hash_table_unref);
	g_hash_table_unref(member->watches);
	g_free(member->name);
	g_free(member->address);
	g_free(member);
}

void member_assign(const struct member *member, struct span item, const struct member *provider,
                   uint64_t number, const struct terms *terms)
{
	struct assign assign = {item,
	                        number,
	                        provider ? provider->id : MEMBER_NONE,
	                        span_of(provider ? provider->address : ""),
	                        *terms,
	                        provider ? provider->node : 0};

	if (member->link)
		link_send(member->link, &(struct message){MESSAGE_ASSIGN, .assign = assign});
}

/* A member may always change its need for an item that it has. */
static bool has_room_for(const struct member *member, struct span name, GError **error)
{
	const struct source *source = member->source;

	if (memory_has_room(source->node, MEMORY_FOR_OLD_WORK, 0, NULL))
		return true;
	const struct followed_item *item = followed_item_of(item_find(&source->membership, name));

	return (item && item->planned && member->planned &&
	        layout_is_placed(source->layout, member->planned, item->planned)) ||
	       memory_has_room(source->node, MEMORY_FOR_OLD_WORK, 0, error);
}

/* An item that cannot be made gets no provider, and so goes NaN at the repository. */
static struct followed_item *item_for(struct member *member, struct span name, fixed radius)
{
	struct membership *membership = &member->source->membership;
	g_autoptr(GError) error = NULL;

	if (radius == UNBOUNDED)
		return followed_item_of(item_find(membership, name));
	struct item *item =
		has_room_for(member, name, &error) ? item_obtain(membership, name, &error) : NULL;

	if (!item && !shortage_announce(member, error))
		node_log(member->source->node, "cannot give %s to %s: %s", quote_span(name).text,
		         member->name, error->message);
	return followed_item_of(item);
}

static struct layout_item *plan(struct layout *layout, struct followed_item *item)
{
	if (!item->planned) {
		item->planned = layout_add_item(layout, item);
		layout_observe(layout, item->planned, &item->item.reading.value);
	}
	return item->planned;
}

static void take_need(struct member *member, const struct need *need)
{
	struct layout *layout = member->source->layout;
	struct followed_item *item =
		member->planned ? item_for(member, need->item, need->radius) : NULL;

	if (item && (item->planned || need->radius != UNBOUNDED))
		layout_set_need(layout, member->planned, plan(layout, item), need->radius,
		                need->is_for_parts);
}

/* After a takeover, a member reports each assignment that it has kept from the last leader. */
static void take_kept(struct member *member, const struct assign *kept)
{
	struct layout *layout = member->source->layout;
	const struct member *provider = member_find(member->source, kept->provider);
	struct span name = kept->item;
	/* The layout knows nothing of a delegated result, which its need will assign again. */
	struct followed_item *item =
		member->planned && !name_take_delegate(&name) ? item_for(member, name, 0) : NULL;

	if (item)
		layout_keep(layout, member->planned, plan(layout, item),
		            provider ? provider->planned : NULL, &kept->terms);
}

static void take_settled(struct member *member, const struct settled *settled)
{
	const struct followed_item *item = item_for(member, settled->item, UNBOUNDED);

	if (member->planned && item && item->planned)
		layout_settled(member->source->layout, member->planned, item->planned,
		               settled->assignment);
}

static bool take_resync(struct member *member, const struct resync *resync)
{
	const struct policy *policy = &member->source->membership.policy;

	if (!policy->tagger)
		return false;
	struct followed_item *item = item_for(member, resync->item, resync->radius);

	if (item)
		policy->tagger->take_resync(member->link->dependent, &item->item, resync);
	return true;
}

/* A match leads to several more messages, so matches wait while the link is busy. */
static bool tell_of_match(void *owner, struct source_item *item)
{
	struct remote_watch *watch = owner;

	if (link_is_busy(watch->link))
		return false;

	link_send(watch->link,
	          &(struct message){MESSAGE_MATCH, .match = {source_item_name(item), watch->channel,
	                                                     source_item_reading(item).sequence,
	                                                     search_is_scanning(watch->search)}});
	return true;
}

static void tell_of_last_match(void *owner)
{
	const struct remote_watch *watch = owner;

	link_send(watch->link, &(struct message){MESSAGE_ALL_MATCHED,
	                                         .all_matched = {watch->channel, watch->number}});
}

static bool take_watch(struct member *member, struct span channel, uint64_t number)
{
	if (g_hash_table_size(member->watches) >= MAX_PATTERNS)
		return false;
	struct remote_watch *watch = span_table_entry_new(sizeof(*watch), channel);

	watch->link = member->link;
	watch->number = number;
	watch->search = search_start(member->source->directory, channel, tell_of_match,
	                             tell_of_last_match, watch);
	if (!watch->search) {
		g_free(watch);
		return false;
	}
	g_hash_table_add(member->watches, watch);
	return true;
}

void member_take_load(struct member *member, const struct load *load)
{
	member->load = *load;
	member->load_at = member->source->node->now;
	if (member->load_at >= member->snapshots.next_at)
		load_snapshots_add(&member->snapshots, load, member->load_at);
	if (member->planned)
		layout_set_load(member->source->layout, member->planned, load,
		                member->link ? uplink_own_rate(member->link->trunk) : 0);
}

void member_take_overload(const struct member *member, nanos lag)
{
	if (member->planned)
		layout_overloaded(member->source->layout, member->planned, lag);
}

bool member_take_demand(struct member *member, const struct message *message)
{
	switch (message->kind) {
	case MESSAGE_NEED:
		take_need(member, &message->need);
		return true;
	case MESSAGE_KEPT:
		if (member->is_awaited)
			take_kept(member, &message->kept);
		return member->is_awaited;
	case MESSAGE_SETTLED:
		take_settled(member, &message->settled);
		return true;
	case MESSAGE_RESYNC:
		return take_resync(member, &message->resync);
	case MESSAGE_WATCH:
		return take_watch(member, message->watch.channel, message->watch.number);
	case MESSAGE_UNWATCH:
		g_hash_table_remove(member->watches, &message->unwatch.channel);
		return true;
	default:
		return false;
	}
}
