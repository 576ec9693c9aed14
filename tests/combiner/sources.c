#include "tests/combiner/sources.h"

#include "core/value/pattern.h"

static void *owner_of_item(void *context, struct span name)
{
	return ((struct sources *)context)->hosts[CLAMP(name.bytes[0] - 'B', 0, SOURCES - 1)];
}

static void owners_of_pattern(void *context, struct span text, GPtrArray *owners)
{
	struct pattern *pattern = pattern_new(text, NULL);

	for (char name[] = "A"; name[0] <= 'D'; name[0]++) {
		void *owner = owner_of_item(context, span_of(name));
		bool may_match = pattern_matches(pattern, span_of(name)) ||
		                 text.bytes[0] == name[0] || text.bytes[0] == '*';

		if (may_match && !g_ptr_array_find(owners, owner, NULL))
			g_ptr_array_add(owners, owner);
	}
	if (owners->len == 0)
		g_ptr_array_add(owners, owner_of_item(context, text));
	pattern_free(pattern);
}

struct sources *sources_new(const char *expression, GError **error)
{
	struct sources *sources = g_new0(struct sources, 1);

	for (int i = 0; i < SOURCES; i++)
		sources->hosts[i] = host_new();
	sources->owners = (struct owners){sources, owner_of_item, owners_of_pattern};
	sources->split = split_new(span_of(expression), &sources->owners, error);
	if (sources->split && !formula_start(sources->split->root, NULL, error))
		g_clear_pointer(&sources->split, split_free);
	sources->watches = g_ptr_array_new();
	for (unsigned i = 0; sources->split && i < sources->split->parts->len; i++) {
		struct part *part = sources_part(sources, i);
		g_autofree char *text =
			g_strconcat(part->name[0] == '=' ? "" : "=", part->name, NULL);

		part->radii[RADIUS_VOUCHED] = 0;
		g_ptr_array_add(sources->watches,
		                part->owner && !part->is_sampled
		                        ? host_try(part->owner, NULL, span_of(text), NULL)
		                        : NULL);
	}
	return sources;
}

void sources_free(struct sources *sources)
{
	for (int i = 0; i < SOURCES; i++)
		host_free(sources->hosts[i]);
	g_clear_pointer(&sources->split, split_free);
	g_ptr_array_unref(sources->watches);
	g_free(sources);
}

void sources_publish(struct sources *sources, const char *name, const char *value)
{
	host_observe(owner_of_item(sources, span_of(name)), name, value);
}

const struct value *sources_truth(const struct sources *sources, unsigned index)
{
	return &((const struct watch *)sources->watches->pdata[index])->latest;
}

void sources_send(struct sources *sources, unsigned index)
{
	struct part *part = sources_part(sources, index);

	decimal_read(&part->value, sources_truth(sources, index));
	part->is_measurable = value_is_measurable(sources_truth(sources, index));
}
