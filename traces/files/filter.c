#include "traces/files/filter.h"

#include "core/value/pattern.h"

struct filter {
	nanos from;
	nanos to;
	GPtrArray *patterns;
};

bool filter_new(struct filter **filter, const struct trace_settings *settings, GError **error)
{
	g_autoptr(GPtrArray) patterns =
		g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);

	*filter = NULL;
	for (const char *const *text = settings->select; text && *text; text++) {
		struct pattern *pattern = pattern_new(span_of(*text), error);

		if (!pattern)
			return false;
		g_ptr_array_add(patterns, pattern);
	}
	if (patterns->len == 0 && !settings->from && !settings->to)
		return true;
	*filter = g_new(struct filter, 1);
	**filter =
		(struct filter){settings->from ? *settings->from : -NEVER,
	                        settings->to ? *settings->to : NEVER, g_steal_pointer(&patterns)};
	return true;
}

void filter_free(struct filter *filter)
{
	g_ptr_array_unref(filter->patterns);
	g_free(filter);
}

bool filter_keeps(const struct filter *filter, nanos time, struct span item)
{
	if (time < filter->from || time >= filter->to)
		return false;
	for (guint i = 0; i < filter->patterns->len; i++)
		if (pattern_matches(filter->patterns->pdata[i], item))
			return true;
	return filter->patterns->len == 0;
}
