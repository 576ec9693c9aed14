#include "core/clients/audience.h"

#include "core/clients/subscription.h"

enum { BLOCK_SIZE = 16, ROOT = 1, BLOCKS_IN_A_STEP = 64 };

/* A scan runs from the end to the start, so a subscription that moves into a gap is not missed. */
struct audience_scan {
	struct job job;
	struct item *item;
	block_checker *check;
	uint32_t unchecked; /* the indexes below this */
	bool owes_another;  /* the item has changed since this scan began */
};

static uint32_t block_count(const struct audience *audience)
{
	return (audience->capacity + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

/* Calm intervals start empty. One that is too narrow only costs a check, which widens it. */
static void resize(struct audience *audience, uint32_t capacity)
{
	audience->capacity = capacity;
	audience->subscriptions = g_renew(struct subscription *, audience->subscriptions, capacity);
	audience->calm = g_renew(struct interval, audience->calm, 2 * block_count(audience));
	for (uint32_t node = ROOT; node < 2 * block_count(audience); node++)
		audience->calm[node] = INTERVAL_EMPTY;
}

void audience_note(struct audience *audience, const struct subscription *subscription)
{
	struct interval calm = subscription_calm(subscription);

	for (uint32_t node = block_count(audience) + subscription->index / BLOCK_SIZE;
	     node >= ROOT && !interval_contains(calm, audience->calm[node]); node /= 2)
		audience->calm[node] = interval_intersection(audience->calm[node], calm);
}

static void put(struct audience *audience, struct subscription *subscription, uint32_t index)
{
	audience->subscriptions[index] = subscription;
	subscription->index = index & SUBSCRIPTION_INDEX_MASK;
	audience_note(audience, subscription);
}

void audience_add(struct audience *audience, struct subscription *subscription)
{
	if (audience->count == audience->capacity)
		resize(audience, MAX(2 * audience->capacity, 1));
	put(audience, subscription, audience->count++);
}

void audience_remove(struct audience *audience, struct subscription *subscription)
{
	put(audience, audience->subscriptions[--audience->count], subscription->index);
	if (audience->count <= audience->capacity / 4)
		resize(audience, audience->count > 0 ? audience->capacity / 2 : 0);
	if (audience->count == 0 && audience->scan) {
		job_cancel(&audience->scan->item->node->work, &audience->scan->job);
		g_clear_pointer(&audience->scan, g_free);
	}
}

static void prefetch_block(const struct audience *audience, uint32_t first)
{
	for (uint32_t index = first; index < MIN(first + BLOCK_SIZE, audience->count); index++)
		subscription_prefetch(audience->subscriptions[index]);
}

void audience_prefetch(const struct audience *audience)
{
	__builtin_prefetch(&audience->calm[ROOT], 1);
	subscription_prefetch(audience->subscriptions[0]);
}

static void check_below(struct audience *audience, uint32_t node, const struct interval *possible,
                        block_checker *check)
{
	struct interval *calm = audience->calm;
	uint32_t blocks = block_count(audience);

	if (interval_contains(calm[node], *possible))
		return;
	if (node < blocks) {
		check_below(audience, 2 * node, possible, check);
		check_below(audience, 2 * node + 1, possible, check);
		calm[node] = interval_intersection(calm[2 * node], calm[2 * node + 1]);
		return;
	}
	uint32_t first = MIN((node - blocks) * BLOCK_SIZE, audience->count);

	prefetch_block(audience, first + BLOCK_SIZE);
	check(audience->subscriptions + first, MIN(audience->count - first, BLOCK_SIZE),
	      &calm[node]);
}

void audience_check(struct audience *audience, const struct interval *possible,
                    block_checker *check)
{
	if (audience->count == 0 || interval_contains(audience->calm[ROOT], *possible))
		return;
	if (audience->count > 1)
		prefetch_block(audience, 0);
	if (block_count(audience) == 1)
		check(audience->subscriptions, audience->count, &audience->calm[ROOT]);
	else
		check_below(audience, ROOT, possible, check);
}

/* Checks the subtree that has the last of the unchecked subscriptions. */
static void take_step(struct audience_scan *scan)
{
	struct item *item = scan->item;
	struct audience *audience = &item->audience;
	uint32_t block = (MIN(scan->unchecked, audience->count) - 1) / BLOCK_SIZE;
	uint32_t node = MAX((block_count(audience) + block) / BLOCKS_IN_A_STEP, ROOT);

	item_refresh(item);
	scan->unchecked = block / BLOCKS_IN_A_STEP * BLOCKS_IN_A_STEP * BLOCK_SIZE;
	if (interval_contains(audience->calm[node], item->possible))
		return;
	clients_forget_delivery(item->node->clients);
	check_below(audience, node, &item->possible, scan->check);
	while ((node /= 2) >= ROOT)
		audience->calm[node] = interval_intersection(audience->calm[2 * node],
		                                             audience->calm[2 * node + 1]);
	work_charge(&item->node->work, (size_t)2 * WORK_LOOK * BLOCKS_IN_A_STEP * BLOCK_SIZE);
}

static bool check_some(struct job *job)
{
	struct audience_scan *scan = OWNER_OF(job, struct audience_scan, job);
	struct audience *audience = &scan->item->audience;
	struct work *work = &scan->item->node->work;

	for (; scan->unchecked > 0 || scan->owes_another; work_charge(work, WORK_LOOK)) {
		if (!work_remains(work))
			return false;
		if (scan->unchecked == 0) {
			scan->unchecked = audience->count;
			scan->owes_another = false;
		}
		take_step(scan);
	}
	g_clear_pointer(&audience->scan, g_free);
	return true;
}

void audience_check_later(struct item *item, block_checker *check)
{
	struct audience *audience = &item->audience;

	if (interval_contains(audience->calm[ROOT], item->possible))
		return;
	if (!audience->scan) {
		audience->scan = g_memdup2(&(struct audience_scan){.item = item, .check = check},
		                           sizeof(*audience->scan));
		job_defer(&item->node->work, &audience->scan->job, check_some);
	}
	audience->scan->owes_another = true;
}
