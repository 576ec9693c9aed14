#include "common/heap.h"

#include <glib.h>

/* Places count from 1, so that 0 can mean that an entry is in no heap. */
enum { NOWHERE, ROOT };

static bool goes_before(const struct heap_cell *a, const struct heap_cell *b)
{
	return a->key.rank != b->key.rank ? a->key.rank < b->key.rank
	                                  : a->key.ticket < b->key.ticket;
}

static void put(struct heap *heap, size_t place, struct heap_cell cell)
{
	heap->cells[place] = cell;
	cell.entry->place = place;
}

/* Moves a hole up or down until the cell belongs in it. */
static void fill(struct heap *heap, size_t hole, struct heap_cell cell)
{
	const struct heap_cell *cells = heap->cells;

	for (; hole > ROOT && goes_before(&cell, &cells[hole / 2]); hole /= 2)
		put(heap, hole, cells[hole / 2]);
	for (size_t child; (child = 2 * hole) <= heap->count; hole = child) {
		child += child < heap->count && goes_before(&cells[child + 1], &cells[child]);
		if (!goes_before(&cells[child], &cell))
			break;
		put(heap, hole, cells[child]);
	}
	put(heap, hole, cell);
}

static size_t new_hole(struct heap *heap)
{
	if (++heap->count >= heap->capacity) {
		heap->capacity = 2 * heap->count;
		heap->cells = g_renew(struct heap_cell, heap->cells, heap->capacity);
	}
	return heap->count;
}

void heap_clear(struct heap *heap)
{
	g_free(heap->cells);
	*heap = (struct heap){0};
}

void heap_set(struct heap *heap, struct heap_entry *entry, struct heap_key key)
{
	size_t hole = entry->place == NOWHERE ? new_hole(heap) : entry->place;

	fill(heap, hole, (struct heap_cell){key, entry});
}

void heap_remove(struct heap *heap, struct heap_entry *entry)
{
	if (entry->place == NOWHERE)
		return;
	struct heap_cell last = heap->cells[heap->count--];

	if (last.entry != entry)
		fill(heap, entry->place, last);
	entry->place = NOWHERE;
}
