#include "core/clients/audience.h"

#include "core/clients/subscription.h"

enum { BLOCK_SIZE = 16, ROOT = 1 };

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

	for (uint32_t node = block_count(audience) + subscription->slot / BLOCK_SIZE;
	     node >= ROOT && !interval_contains(calm, audience->calm[node]); node /= 2)
		audience->calm[node] = interval_intersection(audience->calm[node], calm);
}

static void put(struct audience *audience, struct subscription *subscription, uint32_t slot)
{
	audience->subscriptions[slot] = subscription;
	subscription->slot = slot & SUBSCRIPTION_SLOT_MASK;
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
	put(audience, audience->subscriptions[--audience->count], subscription->slot);
	if (audience->count <= audience->capacity / 4)
		resize(audience, audience->count > 0 ? audience->capacity / 2 : 0);
}

/* Subscriptions lie all over the heap, and waiting for each in turn would take most of the time. */
static void prefetch_block(const struct audience *audience, uint32_t first)
{
	for (uint32_t slot = first; slot < MIN(first + BLOCK_SIZE, audience->count); slot++) {
		__builtin_prefetch(audience->subscriptions[slot], 1);
		__builtin_prefetch((char *)(audience->subscriptions[slot] + 1) - 1, 1);
	}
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
