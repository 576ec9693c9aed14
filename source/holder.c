#include "source/holder.h"

#include "query/query.h"
#include "source/interrupted_streams.h"
#include "source/journal/hooks.h"
#include "source/journal/journal.h"
#include "source/publish.h"
#include "source/published.h"

struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner)
{
	struct holder *holder = g_new(struct holder, 1);

	*holder = (struct holder){.source = source,
	                          .kind = kind,
	                          .owner = owner,
	                          .opened_at = NEVER,
	                          .serial = ++source->holds->last_serial,
	                          .mode = source->holds->first_mode};
	LIST_INSERT_HEAD(&source->holds->all, holder, among_all);
	return holder;
}

struct holder *holder_reopen(struct source *source, uint64_t key, nanos opened_at,
                             const struct holder_kind *kind, void *owner)
{
	struct holder *holder = g_hash_table_lookup(source->holds->closed, &key);

	if (holder)
		holder_cancel_lapse(holder);
	else
		holder = holder_open(source, kind, owner);
	holder->kind = kind;
	holder->owner = owner;
	holder->key = key;
	holder->opened_at = opened_at;
	return holder;
}

void holder_identify(struct holder *holder, uint64_t identity, uint64_t connection)
{
	holder->identity = identity;
	holder->connection = connection;
}

/*
 * Items lapse --stale-after from the close, but no later than one and a half times that from when
 * the publisher was last heard. That leaves time to tell every reader within twice --stale-after.
 */
static void schedule_lapse(struct holder *holder, nanos heard_at)
{
	struct holds *holds = holder->source->holds;
	const struct node *node = holder->source->node;
	nanos silence = node->now - MIN(heard_at, node->now);
	nanos wait = CLAMP(node->stale_after / 2 * 3 - silence, 0, node->stale_after);

	heap_set(&holds->timers, &holder->timer,
	         (struct heap_key){node->now + wait, holder->serial});
	if (holder->key)
		g_hash_table_replace(holds->closed, &holder->key, holder);
}

/* Applies the holder's mode. Before an item can be held, the store must have dropped its value. */
static void settle(struct holder *holder, struct source_item *item)
{
	if (hold_is_due(item) == item->is_held)
		return;
	if (item->is_held || !holder->source->journal ||
	    journal_admit_hold(item, holder->refusal ? NULL : &holder->refusal))
		published_set_held(item, !item->is_held);
	else
		holder->is_unsettled = true;
}

static void visit(struct holder *holder, struct source_item *item)
{
	if (holder->is_settling)
		settle(holder, item);
	work_charge(&holder->source->node->work, WORK_STEP / 4);
	if (holder->kind)
		return;
	if (holder->is_lapsing && item->is_held) {
		published_lapse(item);
		published_set_held(item, false);
		work_charge(&holder->source->node->work, WORK_STEP);
	}
	/*
	 * A holder with an identity keeps its lapsed items, to show on its return that they are its
	 * own.
	 */
	if (!item->is_held && !(holder->is_lapsing && holder->identity && item->has_lapsed))
		hold_detach(item);
}

/* Up to MAX_BATCH_ITEMS items lapse in one instant, whatever work is left in the turn. */
static bool pass_some(struct job *job)
{
	struct holder *holder = OWNER_OF(job, struct holder, pass);
	struct source *source = holder->source;
	int at_once = holder->is_lapsing ? MAX_BATCH_ITEMS : 0;

	/* A source that may not change its items for now takes the lapse up again later. */
	if (holder->is_lapsing && source->is_passive) {
		heap_set(&source->holds->timers, &holder->timer,
		         (struct heap_key){source->node->now, holder->serial});
		return true;
	}
	/* Further changes would only queue up behind those that expressions have yet to take. */
	if (holder->is_lapsing && queries_are_behind(source->queries))
		return false;
	if (holder->is_lapsing)
		source_begin_instant(source);
	while (holder->next_in_pass && (at_once-- > 0 || work_remains(&source->node->work))) {
		struct source_item *item = holder->next_in_pass;

		holder->next_in_pass = LIST_NEXT(item, among_held);
		visit(holder, item);
	}
	if (holder->is_lapsing)
		source_end_instant(source);
	if (holder->next_in_pass)
		return false;
	holder_stop_settling(holder);
	if (!holder->kind && LIST_EMPTY(&holder->items))
		holder_free(holder);
	return true;
}

/* Restarts any pass that is under way. This may free a closed holder. */
static void start_pass(struct holder *holder)
{
	holder->next_in_pass = LIST_FIRST(&holder->items);
	job_start(&holder->source->node->work, &holder->pass, pass_some);
}

static void start_settling(struct holder *holder)
{
	struct source *source = holder->source;

	source->holds->settling += !holder->is_settling;
	holder->is_settling = true;
	holder->is_unsettled = false;
	holder->outcomes = source->journal ? journal_outcomes(source) : 0;
	g_clear_error(&holder->refusal);
	start_pass(holder);
}

static bool should_settle_again(const struct holder *holder)
{
	if (holder->is_settling || !holder->is_unsettled)
		return false;
	return !holder->refusal || (holder->refusal->code == JOURNAL_WAIT &&
	                            holder->outcomes < journal_outcomes(holder->source));
}

bool holder_set_mode(struct holder *holder, enum hold_mode mode, GError **error)
{
	bool is_new = holder->mode != mode;

	holder->mode = mode;
	if (!LIST_EMPTY(&holder->items) && (is_new || should_settle_again(holder)))
		start_settling(holder);
	if (mode == HOLD_NOTHING || !(holder->is_settling || holder->refusal))
		return true;
	if (holder->is_settling)
		g_set_error_literal(error, JOURNAL_ERROR, JOURNAL_WAIT, "it waits for its holds");
	else
		g_propagate_error(error, g_steal_pointer(&holder->refusal));
	return false;
}

bool holders_are_settling(const struct source *source)
{
	return source->holds->settling > 0;
}

void holders_finish_settling(struct source *source)
{
	for (struct holder *next, *each = LIST_FIRST(&source->holds->all); each; each = next) {
		next = LIST_NEXT(each, among_all);
		if (each->is_settling)
			job_finish(&source->node->work, &each->pass);
	}
}

void holder_close_silent(struct holder *holder, nanos heard_at)
{
	holder->kind = NULL;
	interrupted_streams_forget_holder(holder);
	if (LIST_EMPTY(&holder->items)) {
		holder_free(holder);
		return;
	}
	schedule_lapse(holder, heard_at);
	start_pass(holder);
}

void holder_close(struct holder *holder)
{
	holder_close_silent(holder, NEVER);
}

bool holder_holds_any(const struct holder *holder)
{
	return holder->held_count > 0;
}

static void lapse(struct holder *holder)
{
	holder_cancel_lapse(holder);
	holder->is_lapsing = true;
	holder->next_in_pass = LIST_FIRST(&holder->items);
	job_defer(&holder->source->node->work, &holder->pass, pass_some);
}

nanos holders_deadline(const struct source *source)
{
	return heap_lowest_rank(&source->holds->timers);
}

void holders_run_timers(struct source *source)
{
	while (holders_deadline(source) <= source->node->now)
		lapse(OWNER_OF(heap_at(&source->holds->timers, 0), struct holder, timer));
}
