/*
 * Elements of one size, kept in order in small arrays. It takes a third more memory than the
 * elements themselves, where a tree would take 48 bytes for each.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct sorted_list {
	struct sorted_block **blocks; /* none is empty */
	unsigned block_count;
	unsigned element_size;
};

/* Before an element, or at the end. Any insertion or removal makes it invalid. */
struct sorted_place {
	unsigned block;
	unsigned index;
};

struct sorted_block {
	unsigned count;
	unsigned capacity;
	_Alignas(void *) char elements[];
};

#define SORTED_LIST_OF(type) ((struct sorted_list){.element_size = sizeof(type)})

/* Whether the element belongs before the key, which need not be an element itself. */
typedef bool sorted_order(const void *element, const void *key);

void sorted_list_clear(struct sorted_list *list);

/* The place of the first element that does not belong before the key. */
struct sorted_place sorted_list_seek(const struct sorted_list *list, sorted_order *is_before,
                                     const void *key);

/* Copies the element in. */
void sorted_list_insert(struct sorted_list *list, struct sorted_place place, const void *element);
void sorted_list_remove(struct sorted_list *list, struct sorted_place place);

static inline bool sorted_list_is_empty(const struct sorted_list *list)
{
	return list->block_count == 0;
}

static inline struct sorted_place sorted_list_start(void)
{
	return (struct sorted_place){0, 0};
}

static inline struct sorted_place sorted_list_end(const struct sorted_list *list)
{
	return (struct sorted_place){list->block_count, 0};
}

/* NULL at the end. */
static inline void *sorted_list_at(const struct sorted_list *list, struct sorted_place place)
{
	if (place.block == list->block_count)
		return NULL;
	return list->blocks[place.block]->elements + (size_t)place.index * list->element_size;
}

/* The place must not be the end. */
static inline void sorted_list_step(const struct sorted_list *list, struct sorted_place *place)
{
	if (++place->index == list->blocks[place->block]->count)
		*place = (struct sorted_place){place->block + 1, 0};
}

/* Returns the element that it has stepped back to, or NULL if the place is the start. */
static inline void *sorted_list_step_back(const struct sorted_list *list,
                                          struct sorted_place *place)
{
	if (place->index == 0 && place->block == 0)
		return NULL;
	if (place->index == 0)
		place->index = list->blocks[--place->block]->count;
	place->index--;
	return sorted_list_at(list, *place);
}
