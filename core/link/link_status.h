/* A link and what it carries, as a node's status shows it. */
#pragma once

#include <glib.h>

struct link_status {
	const char *provider; /* both are names */
	const char *dependent;
	size_t items;              /* 0 for an idle link, which only holds the overlay together */
	const struct trunk *trunk; /* if this node is the provider; else NULL */
};

static inline GArray *link_statuses_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct link_status));
}

static inline const struct link_status *link_status_at(const GArray *links, guint index)
{
	return &g_array_index(links, struct link_status, index);
}
