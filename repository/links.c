/* Lists a repository's links, for its status. */
#include "core/forwarding/feed.h"
#include "repository/copy.h"

/* Whether the link is in use, and the other node has said who it is. */
static bool can_be_shown(const struct link *link)
{
	return link && !link_is_broken(link) && link->trunk->other_name;
}

static void add_provider(GArray *links, const struct provider *provider, size_t items)
{
	const struct repository *repository = provider->repository;

	if (items == 0 || !can_be_shown(provider->link))
		return;
	struct link_status status = {provider->link->trunk->other_name, repository->name, items,
	                             NULL};

	g_array_append_val(links, status);
}

static void add_dependent(GArray *links, const struct dependent *dependent, size_t items)
{
	const struct link *link = dependent->link;

	if (!dependent->is_admitted || !can_be_shown(link))
		return;
	struct link_status status = {repository_of(link->membership)->name, link->trunk->other_name,
	                             items, link->trunk};

	g_array_append_val(links, status);
}

static void add_links_of_copy(GArray *links, const struct copy *copy)
{
	if (copy->current && !supply_is_lost(copy->current))
		add_provider(links, copy->current->provider, 1);
	for (const struct feed *feed = copy->item.feeds; feed; feed = feed->next)
		add_dependent(links, feed->dependent, 1);
}

static void add_all_links(GArray *links, const struct repository *repository)
{
	const struct provider *provider;
	const struct link *link;

	TAILQ_FOREACH(provider, &repository->providers, entry)
		add_provider(links, provider, provider->supply_count - provider->lost_count);
	TAILQ_FOREACH(link, &repository->node->links, entry)
		if (link->membership == &repository->membership && link->dependent)
			add_dependent(links, link->dependent, link->dependent->feed_count);
}

GArray *repository_links(const struct repository *repository, const char *item)
{
	GArray *links = link_statuses_new();
	const struct copy *copy = item ? copy_find(repository, span_of(item)) : NULL;

	if (copy)
		add_links_of_copy(links, copy);
	else if (!item)
		add_all_links(links, repository);
	return links;
}
