#include "source/restore.h"

#include "source/creations.h"
#include "source/deletions.h"
#include "source/derived.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/publish.h"
#include "source/published.h"

nanos source_time(const struct source *source)
{
	return source->node->since_1970;
}

uint64_t source_history(const struct source *source)
{
	return MAX(source->history & INT64_MAX, 1);
}

/* If this source's history confirmed the name, only a deletion can have removed it. */
static bool was_deleted_since(const struct source *source, const struct restoration *restoration)
{
	return restoration->history == source_history(source) ||
	       deletions_time(source->deletions, restoration->name) >= restoration->published_at;
}

static bool was_published_since(const struct source_item *item, const struct holder *holder,
                                const struct restoration *restoration)
{
	if (restoration->own_time && restoration->own_time < item->own_time)
		return true;
	if (item->holder && item->holder->identity == holder->identity)
		return hold_is_superseded(item, holder);
	/*
	 * After a restart a held item is NaN, and its stored time may be that of this very value.
	 * If no source confirmed the value, the publisher's estimate is earlier than the stored
	 * time by the journey to the source, so up to --stale-after is allowed for that.
	 */
	bool may_be_its_own = !restoration->history && item->has_lapsed &&
	                      item->published_at < holder->source->started_at;
	nanos journey = may_be_its_own ? item->source->node->stale_after : 0;

	return item->published_at - journey > restoration->published_at;
}

/*
 * Whether the item already has this value or a newer one from the same connection. A publisher may
 * restore before it has the reply to a newer write. An item that has lapsed is still restored,
 * unless it lapsed from a newer value.
 */
static bool is_in_place(const struct source_item *item, const struct holder *holder,
                        const struct restoration *restoration)
{
	return item->holder == holder && item->published_at >= holder->opened_at &&
	       (!item->has_lapsed || item->published_at > restoration->published_at);
}

/*
 * Returns the item, which may be new, if the value is to come back; and otherwise NULL. `admitted`
 * is as for creations_admit().
 */
static struct source_item *item_to_restore(const struct holder *holder,
                                           const struct restoration *restoration,
                                           GHashTable **admitted)
{
	struct source *source = holder->source;
	struct source_item *item = source_item_find(source, restoration->name);

	if (restoration->value.kind == VALUE_ABSENT ||
	    restoration->own_time > source->node->since_1970 + MAX_TIME_AHEAD ||
	    !hold_would_cover(holder, restoration->published_at - restoration->first_at))
		return NULL;
	if (!published_has_room(source, item, &restoration->value, MEMORY_FOR_OLD_WORK, NULL))
		return NULL;
	if (item && item->is_published)
		return was_published_since(item, holder, restoration) ? NULL : item;
	if (was_deleted_since(source, restoration))
		return NULL;
	item = published_obtain(source, restoration->name, NULL);
	return item && creations_admit(holder, item, admitted, NULL) ? item : NULL;
}

static void restore(struct source_item *item, struct holder *holder,
                    const struct restoration *restoration)
{
	nanos now = item->source->node->since_1970;
	struct past_value past = {
		.value = restoration->value,
		.time = MIN(restoration->time, now + MAX_TIME_AHEAD),
		.published_at = MIN(restoration->published_at, now),
		.own_time = MAX(restoration->own_time, item->own_time),
	};

	if (!item->is_published) {
		creations_add(holder, item);
		published_add(item);
	}
	hold_resume(item, holder, restoration->published_at - restoration->first_at,
	            MAX(now - restoration->first_at, 0));
	published_bring_back(item, &past);
}

bool holder_may_restore(const struct holder *holder, const struct restoration *restorations,
                        size_t count, GError **error)
{
	g_autoptr(GHashTable) admitted = NULL;
	bool is_admitted = true;

	for (const struct restoration *each = restorations;
	     each < restorations + count && derived_is_behind(holder->source); each++)
		if (!derived_admit(holder->source, each->name,
		                   source_item_find(holder->source, each->name), error))
			return false;
	for (size_t i = 0; holder->source->journal && i < count; i++) {
		struct source_item *item = item_to_restore(holder, &restorations[i], &admitted);

		if (item)
			is_admitted &= journal_admit_hold(item, is_admitted ? error : NULL);
	}
	return is_admitted;
}

size_t holder_restore(struct holder *holder, const struct restoration *restorations, size_t count)
{
	size_t restored = 0;

	source_begin_instant(holder->source);
	for (const struct restoration *each = restorations; each < restorations + count; each++) {
		struct source_item *item = item_to_restore(holder, each, NULL);

		if (item && !is_in_place(item, holder, each))
			restore(item, holder, each);
		else if (!item)
			holder->kind->unheld(holder->owner, each->name);
		restored += item != NULL;
	}
	source_end_instant(holder->source);
	return restored;
}
