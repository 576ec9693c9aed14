/*
 * Making, keeping and comparing tuples. A tuple is too large for a struct value, which only points
 * to it. So a plain copy of a value is good only for the call that was given it. Whoever keeps one
 * for longer uses value_assign(), and value_clear() at the end.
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

/* Copies it into tuple_size() bytes, which stay the caller's: to keep that copy is to copy it. */
struct tuple *tuple_copy_into(void *memory, const struct tuple *tuple);

/* Makes a plain copy one that lasts. */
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

/* The slow half of value_assign(). */
void value_assign_tuple(struct value *kept, const struct value *value);

static inline void value_assign(struct value *kept, const struct value *value)
{
	if (G_UNLIKELY(kept->kind == VALUE_TUPLE || value->kind == VALUE_TUPLE))
		value_assign_tuple(kept, value);
	else
		*kept = *value;
}

/*
 * The rule of core/value/interval.h, for each part: whether the holder of `copy` is content while
 * each part of the source's tuple is within `bound` of that of `value`.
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
