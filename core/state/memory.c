#include "core/state/memory.h"

/*
 * Percentages of the limit. Freed memory within a page that is still in use serves only things of
 * its own size, so the pages are limited too.
 */
static const struct {
	unsigned used;
	unsigned in_pages;
} thresholds[] = {
	[MEMORY_FOR_NEW_WORK] = {80, 88},
	[MEMORY_FOR_OLD_WORK] = {88, 92},
	[MEMORY_FOR_CONNECTIONS] = {94, 96},
};

enum { MIB = 1 << 20, RELIEF_PERCENT = 3 };

static bool fits(struct memory_use use, enum memory_purpose purpose, size_t size)
{
	return use.used + size <= use.limit / 100 * thresholds[purpose].used &&
	       use.in_pages + size <= use.limit / 100 * thresholds[purpose].in_pages;
}

/* Buffers come and go, so without a margin a full node would take new work by fits and starts. */
static bool is_short(struct node *node, struct memory_use use)
{
	bool was_short = node->is_short_of_memory;

	node->is_short_of_memory =
		!fits(use, MEMORY_FOR_NEW_WORK, was_short ? use.limit / 100 * RELIEF_PERCENT : 0);
	if (node->is_short_of_memory != was_short)
		node_log(node,
		         "%zu of %zu MiB of memory are in use, so new items and subscriptions are "
		         "%s",
		         use.in_pages / MIB, use.limit / MIB,
		         was_short ? "taken again" : "refused; see --max-memory");
	return node->is_short_of_memory;
}

bool memory_has_room(struct node *node, enum memory_purpose purpose, size_t size, GError **error)
{
	if (!node->host.measure_memory)
		return true;
	struct memory_use use = node->host.measure_memory(node->host.context);

	if (!(purpose == MEMORY_FOR_NEW_WORK && is_short(node, use)) && fits(use, purpose, size))
		return true;
	char asked[sizeof(" and 18446744073709551615 more asked for")] = "";

	if (size >= MIB)
		g_snprintf(asked, sizeof(asked), " and %zu more asked for", size / MIB);
	g_set_error(error, MEMORY_ERROR, 0,
	            "this node is short of memory, with %zu of its %zu MiB in use%s; delete items, "
	            "end subscriptions or raise --max-memory",
	            use.in_pages / MIB, use.limit / MIB, asked);
	return false;
}

bool memory_can_grow(void *node, GError **error)
{
	return memory_has_room(node, MEMORY_FOR_OLD_WORK, 0, error);
}

bool memory_source_has_room(const struct membership *membership, GError **error)
{
	if (membership->is_source_short)
		g_set_error(error, MEMORY_ERROR, 0,
		            "the source is short of memory; delete items, end subscriptions or "
		            "raise its --max-memory");
	return !membership->is_source_short;
}

void memory_hide_figures(GError **error)
{
	if (!error || !*error || (*error)->domain != MEMORY_ERROR)
		return;
	g_clear_error(error);
	g_set_error(error, MEMORY_ERROR, 0, "the node is short of memory; try again later");
}
