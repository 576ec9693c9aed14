#include "publishing/owner.h"

#include "publishing/stream.h"
#include "source/published.h"
#include "source/standby/replica.h"

static void describe(struct owner *owner)
{
	const struct membership *membership = owner->membership;

	if (!membership_is_overlay(membership) || !strcmp(membership->name, DEFAULT_SOURCE_NAME))
		g_strlcpy(owner->name, "the source", sizeof(owner->name));
	else
		g_snprintf(owner->name, sizeof(owner->name), "the source %s",
		           quote(membership->name).text);
}

struct owner *owner_of(struct publishing *publishing, struct span name, GError **error)
{
	/* An expression may be routed to the combiner, which is no source and takes no writes. */
	if (name_is_expression(name)) {
		source_refuse_computed(name, error);
		return NULL;
	}
	struct membership *membership = node_route(publishing->node, name, error);

	if (!membership)
		return NULL;
	for (guint i = 0; i < publishing->owners->len; i++)
		if (((struct owner *)publishing->owners->pdata[i])->membership == membership)
			return publishing->owners->pdata[i];
	struct owner *owner = g_new(struct owner, 1);

	*owner = (struct owner){.publishing = publishing, .membership = membership};
	describe(owner);
	TAILQ_INIT(&owner->outlets);
	g_ptr_array_add(publishing->owners, owner);
	return owner;
}

struct owner_place owner_locate(const struct owner *owner)
{
	const struct publishing *publishing = owner->publishing;
	struct link *link = owner->membership->source;

	if (owner->membership->identity == MEMBER_SOURCE) {
		const struct source *source = publishing->source;

		if (!source->is_passive)
			return (struct owner_place){.is_here = publishing->taking == TAKING_WRITES};
		link = replica_link_to_leader(source->replica);
	}
	if (!link || link_is_broken(link) || streams_are_stopped(publishing, link))
		return (struct owner_place){0};
	return (struct owner_place){.link = link};
}

nanos owners_awaited_until(const struct publishing *publishing)
{
	const struct node *node = publishing->node;
	nanos until = publishing->started_at + 2 * node->stale_after;

	return node->now < until && node->router && !node->router->knows_owners(node->router)
	               ? until
	               : 0;
}
