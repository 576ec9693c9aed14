/*
 * Making, keeping and comparing tuples. A tuple is too large for a struct value, which only points
 * to it. So a value that is copied with = borrows its tuple, and is good only until the call that
 * was given it returns. To keep a value for longer, use value_assign(), and value_clear() at the
 * end.
 */
#pragma once

#include "core/value/tolerance.h"

/* Gives NaN unless every part is a number. The caller clears the value. */
void value_from_parts(struct value *value, const struct value *parts, unsigned count);

/* Reads what value_text() gives, a tuple included. If it succeeds, the caller clears the value. */
bool value_parse_any(struct value *value, struct span text);

struct tuple *tuple_ref(struct tuple *tuple);
void tuple_unref(struct tuple *tuple);

static inline size_t tuple_size(const struct tuple *tuple)
{
	return sizeof(*tuple) + tuple->count * sizeof(*tuple->parts) + tuple->length + 1;
}

/*
 * Copies the tuple into tuple_size() bytes that stay the caller's. That copy has no references, so
 * tuple_ref() duplicates it.
 */
struct tuple *tuple_copy_into(void *memory, const struct tuple *tuple);

/* Makes a value that was copied with = own its tuple. The caller clears the value. */
static inline void value_keep(struct value *value)
{
	if (G_UNLIKELY(value->kind == VALUE_TUPLE))
		value->tuple = tuple_ref(value->tuple);
}

static inline void value_clear(struct value *value)
{
	if (G_UNLIKELY(value->kind == VALUE_TUPLE))
		tuple_unref(value->tuple);
	value->kind = VALUE_ABSENT;
}

/* The slow path of value_assign(). */
void value_assign_tuple(struct value *kept, const struct value *value);

static inline void value_assign(struct value *kept, const struct value *value)
{
	if (G_UNLIKELY(kept->kind == VALUE_TUPLE || value->kind == VALUE_TUPLE))
		value_assign_tuple(kept, value);
	else
		*kept = *value;
}

/*
 * The rule of core/value/interval.h, for each part: whether the copy is within its tolerance, given
 * that each part of the source's tuple is within `bound` of that of `value`.
 */
bool tuple_is_tolerated(const struct tuple *copy, const struct tolerance *tolerance,
                        const struct value *value, fixed bound);

/* The index of the part in which two values differ most; 0 unless both are tuples. */
unsigned tuple_furthest_part(const struct value *a, const struct value *b);

/* A part of a tuple. Any other value stands for all of its parts. */
static inline const struct value *value_part(const struct value *value, unsigned index)
{
	if (G_LIKELY(value->kind != VALUE_TUPLE))
		return value;
	return &value->tuple->parts[MIN(index, value->tuple->count - 1U)];
}
