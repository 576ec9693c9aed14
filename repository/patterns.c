#include "repository/patterns.h"

#include "core/clients/match.h"
#include "repository/copy.h"

void patterns_watch(struct membership *membership, struct watch *watch)
{
	struct repository *repository = repository_of(membership);
	guint number = ++repository->last_watch;

	g_hash_table_insert(repository->unfinished_watches, watch, GUINT_TO_POINTER(number));
	repository_tell_source(
		repository,
		&(struct message){MESSAGE_WATCH, .watch = {watch->channel->text, number}});
}

bool patterns_has_all_matches(const struct membership *membership, const struct watch *watch)
{
	const struct repository *repository = (const struct repository *)membership;

	return !g_hash_table_contains(repository->unfinished_watches, watch);
}

void patterns_unwatch(struct membership *membership, struct watch *watch)
{
	g_hash_table_remove(repository_of(membership)->unfinished_watches, watch);
	repository_tell_source(
		repository_of(membership),
		&(struct message){MESSAGE_UNWATCH, .unwatch.channel = watch->channel->text});
}

void patterns_take_match(struct repository *repository, const struct match *match)
{
	struct membership *membership = &repository->membership;
	const struct channel *channel =
		channel_find(repository->node, CHANNEL_PATTERN, match->channel);
	struct item *item = item_find(membership, match->item);
	g_autoptr(GError) error = NULL;

	if (!channel || !(watch_has_match(channel->watch, item) ||
	                  watch_admits_match(channel->watch, match->item, match->is_first)))
		return;
	if (!item && (!match->is_first || memory_source_has_room(membership, &error)))
		item = item_obtain(membership, match->item, &error);
	if (!item) {
		watch_give_up(channel->watch, error);
		return;
	}
	/* A later refresh would forget the match, as one of an earlier membership. */
	copy_keep_fresh((struct copy *)item);
	((struct copy *)item)->matched = match->sequence;
	watch_match(channel->watch, item, match->is_first);
	if (copy_is_deleted(item))
		item_tidy_later(item);
}

void patterns_take_all_matched(struct repository *repository, struct span text, uint64_t number)
{
	const struct channel *channel = channel_find(repository->node, CHANNEL_PATTERN, text);
	GHashTable *unfinished = repository->unfinished_watches;

	if (channel && GPOINTER_TO_UINT(g_hash_table_lookup(unfinished, channel->watch)) == number)
		g_hash_table_remove(unfinished, channel->watch);
}
