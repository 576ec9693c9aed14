#include "common/sorted_list.h"

#include <glib.h>
#include <string.h>

/* A block is small enough to shift at each change, and large enough for the blocks to be few. */
enum { BLOCK_SIZE = 4096 };

static unsigned most_in_a_block(const struct sorted_list *list)
{
	return (unsigned)(BLOCK_SIZE - sizeof(struct sorted_block)) / list->element_size;
}

static char *element_of(const struct sorted_list *list, struct sorted_block *block, unsigned index)
{
	return block->elements + (size_t)index * list->element_size;
}

void sorted_list_clear(struct sorted_list *list)
{
	while (list->block_count > 0)
		g_free(list->blocks[--list->block_count]);
	g_clear_pointer(&list->blocks, g_free);
}

struct sorted_place sorted_list_seek(const struct sorted_list *list, sorted_order *is_before,
                                     const void *key)
{
	struct sorted_place place = sorted_list_start();

	for (unsigned end = list->block_count; place.block < end;) {
		unsigned middle = (place.block + end) / 2;
		struct sorted_block *block = list->blocks[middle];

		if (is_before(element_of(list, block, block->count - 1), key))
			place.block = middle + 1;
		else
			end = middle;
	}
	if (place.block == list->block_count)
		return place;
	struct sorted_block *block = list->blocks[place.block];

	for (unsigned end = block->count - 1; place.index < end;) {
		unsigned middle = (place.index + end) / 2;

		if (is_before(element_of(list, block, middle), key))
			place.index = middle + 1;
		else
			end = middle;
	}
	return place;
}

static struct sorted_block *set_capacity(struct sorted_list *list, unsigned number,
                                         unsigned capacity)
{
	struct sorted_block **block = &list->blocks[number];

	*block = g_realloc(*block, sizeof(**block) + (size_t)capacity * list->element_size);
	(*block)->capacity = capacity;
	return *block;
}

/* Gives a block room for `count` elements, and a quarter as many again. */
static struct sorted_block *resize(struct sorted_list *list, unsigned number, unsigned count)
{
	return set_capacity(list, number, MIN(count + count / 4, most_in_a_block(list)));
}

static void add_block(struct sorted_list *list, unsigned number)
{
	list->blocks = g_renew(struct sorted_block *, list->blocks, list->block_count + 1);
	memmove(&list->blocks[number + 1], &list->blocks[number],
	        (list->block_count++ - number) * sizeof(void *));
	list->blocks[number] = g_new0(struct sorted_block, 1);
}

static void remove_block(struct sorted_list *list, unsigned number)
{
	g_free(list->blocks[number]);
	memmove(&list->blocks[number], &list->blocks[number + 1],
	        (--list->block_count - number) * sizeof(void *));
	if (list->block_count == 0)
		g_clear_pointer(&list->blocks, g_free);
}

/* Moves the last `count` elements of one block to the end of another. */
static void move(struct sorted_list *list, unsigned from, unsigned to, unsigned count)
{
	struct sorted_block *giver = list->blocks[from];
	struct sorted_block *taker = resize(list, to, list->blocks[to]->count + count);

	giver->count -= count;
	memcpy(element_of(list, taker, taker->count), element_of(list, giver, giver->count),
	       (size_t)count * list->element_size);
	taker->count += count;
}

/* Splits the block of a place in two, and returns where that place is afterwards. */
static struct sorted_place split(struct sorted_list *list, struct sorted_place place)
{
	unsigned count = list->blocks[place.block]->count, kept = count / 2;

	add_block(list, place.block + 1);
	move(list, place.block, place.block + 1, count - kept);
	/* Elements often come in order, and then the first half gets no more. */
	set_capacity(list, place.block, kept);
	return place.index <= kept ? place
	                           : (struct sorted_place){place.block + 1, place.index - kept};
}

void sorted_list_insert(struct sorted_list *list, struct sorted_place place, const void *element)
{
	if (sorted_list_is_empty(list))
		add_block(list, 0);
	else if (place.block == list->block_count)
		place.index = list->blocks[--place.block]->count;
	if (list->blocks[place.block]->count == most_in_a_block(list))
		place = split(list, place);
	struct sorted_block *block = list->blocks[place.block];

	if (block->count == block->capacity)
		block = resize(list, place.block, block->count + 1);
	char *at = element_of(list, block, place.index);

	memmove(at + list->element_size, at,
	        (size_t)(block->count++ - place.index) * list->element_size);
	memcpy(at, element, list->element_size);
}

void sorted_list_remove(struct sorted_list *list, struct sorted_place place)
{
	struct sorted_block *block = list->blocks[place.block];
	char *at = element_of(list, block, place.index);

	memmove(at, at + list->element_size,
	        (size_t)(--block->count - place.index) * list->element_size);
	if (block->count == 0) {
		remove_block(list, place.block);
	} else if (place.block > 0 && list->blocks[place.block - 1]->count + block->count <
	                                      most_in_a_block(list) / 2) {
		move(list, place.block, place.block - 1, block->count);
		remove_block(list, place.block);
	} else if (block->count < block->capacity / 2) {
		resize(list, place.block, block->count);
	}
}
