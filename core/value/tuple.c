#include "core/value/tuple.h"

#include "base/short_span.h"

#include <math.h>

/* A percentage of the smallest part is the tightest, so that is the size of the whole. */
static fixed smallest_size(const struct value *parts, unsigned count)
{
	fixed smallest = FIXED_MAX;

	for (unsigned i = 0; i < count; i++)
		smallest = MIN(smallest, ABS(parts[i].amount));
	return smallest;
}

static char *write_text(const struct value *parts, unsigned count, char *out)
{
	for (unsigned i = 0; i < count; i++) {
		*out++ = i == 0 ? '[' : ',';
		out = parts[i].is_plain ? short_span_put(out, value_text(&parts[i]))
		                        : value_write_json(&parts[i], out);
	}
	*out++ = ']';
	*out = '\0';
	return out;
}

void value_from_parts(struct value *value, const struct value *parts, unsigned count)
{
	char text[TUPLE_MAX_LENGTH + 1];

	for (unsigned i = 0; i < count; i++)
		if (!value_is_number(&parts[i])) {
			*value = value_nan;
			return;
		}
	struct tuple head = {1, (uint16_t)count, (uint16_t)(write_text(parts, count, text) - text)};
	struct tuple *tuple = g_malloc(tuple_size(&head));

	*tuple = head;
	memcpy(mempcpy(tuple->parts, parts, count * sizeof(*parts)), text, head.length + 1U);
	*value = (struct value){
		.amount = smallest_size(parts, count), .tuple = tuple, .kind = VALUE_TUPLE};
}

/* JSON puts a 0 before a bare point, which can make a part one character too long. */
static bool parse_part(struct value *part, struct span text)
{
	char shorter[VALUE_MAX_LENGTH];

	if (text.length != VALUE_MAX_JSON_LENGTH)
		return value_parse(part, text.bytes, text.length, NULL);
	size_t sign = text.bytes[0] == '-';

	shorter[0] = '-';
	memcpy(shorter + sign, text.bytes + sign + 1, sizeof(shorter) - sign);
	return text.bytes[sign] == '0' && value_parse(part, shorter, sizeof(shorter), NULL);
}

bool value_parse_any(struct value *value, struct span text)
{
	if (text.length < 2 || text.bytes[0] != '[' || text.bytes[text.length - 1] != ']')
		return value_parse(value, text.bytes, text.length, NULL);
	const char *last = text.bytes + text.length - 1;
	struct value parts[TUPLE_MAX_PARTS];
	unsigned count = 0;

	for (const char *end, *at = text.bytes + 1; at <= last; at = end + 1) {
		end = memchr(at, ',', (size_t)(last - at));
		end = end ? end : last;
		if (count == TUPLE_MAX_PARTS || !parse_part(&parts[count++], span_between(at, end)))
			return false;
	}
	value_from_parts(value, parts, count);
	return true;
}

G_GNUC_NO_INLINE struct tuple *tuple_ref(struct tuple *tuple)
{
	if (tuple->references == 0)
		tuple = g_memdup2(tuple, tuple_size(tuple));
	tuple->references++;
	return tuple;
}

G_GNUC_NO_INLINE void tuple_unref(struct tuple *tuple)
{
	if (--tuple->references == 0)
		g_free(tuple);
}

struct tuple *tuple_copy_into(void *memory, const struct tuple *tuple)
{
	struct tuple *copy = memcpy(memory, tuple, tuple_size(tuple));

	copy->references = 0;
	return copy;
}

G_GNUC_NO_INLINE void value_assign_tuple(struct value *kept, const struct value *value)
{
	struct value before = *kept;

	*kept = *value;
	value_keep(kept);
	value_clear(&before);
}

static bool part_is_tolerated(const struct value *copy, const struct tolerance *tolerance,
                              const struct value *part, fixed bound)
{
	if (interval_contains(interval_tolerated(copy, tolerance_radius(tolerance, copy)),
	                      interval_possible(part, bound)))
		return true;
	/* A change to or from a huge value is always sent, so any bound vouches for one. */
	return (bound == 0 || part->kind == VALUE_HUGE) && value_same(copy, part);
}

G_GNUC_NO_INLINE bool tuple_is_tolerated(const struct tuple *copy,
                                         const struct tolerance *tolerance,
                                         const struct value *value, fixed bound)
{
	if (value->kind != VALUE_TUPLE || value->tuple->count != copy->count || bound == UNBOUNDED)
		return false;
	for (unsigned i = 0; i < copy->count; i++)
		if (!part_is_tolerated(&copy->parts[i], tolerance, &value->tuple->parts[i], bound))
			return false;
	return true;
}

G_GNUC_NO_INLINE unsigned tuple_furthest_part(const struct value *a, const struct value *b)
{
	unsigned furthest = 0;
	double most = 0;

	for (unsigned i = 0;
	     a->kind == VALUE_TUPLE && b->kind == VALUE_TUPLE && i < a->tuple->count; i++) {
		double distance = fabs(value_amount_to_double(value_part(a, i)) -
		                       value_amount_to_double(value_part(b, i)));

		if (distance > most) {
			most = distance;
			furthest = i;
		}
	}
	return furthest;
}
