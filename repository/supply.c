#include "repository/supply.h"

#include "repository/copy.h"

struct supply *supply_new(struct copy *copy, struct provider *provider)
{
	struct supply *supply = g_new(struct supply, 1);

	*supply = (struct supply){.copy = copy,
	                          .provider = provider,
	                          .changes = provider->changes,
	                          .first_request = provider->repository->last_request + 1,
	                          .sequence = copy->item.reading.sequence,
	                          .bound = UNBOUNDED};
	if (provider->free_slots->len > 0) {
		supply->slot = GPOINTER_TO_UINT(g_ptr_array_steal_index(
			provider->free_slots, provider->free_slots->len - 1));
		provider->slots->pdata[supply->slot] = supply;
	} else {
		supply->slot = provider->slots->len;
		g_ptr_array_add(provider->slots, supply);
	}
	provider->supply_count++;
	return supply;
}

void supply_free(struct supply *supply)
{
	struct provider *provider = supply->provider;

	if (supply_is_lost(supply)) {
		provider->lost_count--;
	} else {
		link_send(provider->link,
		          &(struct message){MESSAGE_DROP, .drop.slot = supply->slot});
		provider->slots->pdata[supply->slot] = NULL;
		g_ptr_array_add(provider->free_slots, GUINT_TO_POINTER(supply->slot));
	}
	provider->supply_count--;
	provider_tidy_later(provider);
	g_free(supply);
}

/* A bound is looser as soon as it is asked for, and tighter only once that is answered. */
void supply_ask(struct supply *supply)
{
	const struct copy *copy = supply->copy;

	supply->request = ++supply->provider->repository->last_request;
	supply->asked = copy->need;
	supply->loosest_unanswered = MAX(supply->loosest_unanswered, supply->asked);
	supply->bound = MAX(supply->bound, supply->asked);
	supply->floor = MAX(copy->floor, copy->item.reading.sequence);
	supply->is_confirmed = false;

	struct want want = {.item = copy->item.name,
	                    .slot = supply->slot,
	                    .request = supply->request,
	                    .radius = supply->asked,
	                    .terms = copy->terms,
	                    .sequence = supply->sequence,
	                    .floor = supply->floor};

	link_send(supply->provider->link, &(struct message){MESSAGE_WANT, .want = want});
}

bool supply_refresh(struct supply *supply)
{
	const struct provider *provider = supply->provider;

	if (supply->changes == provider->changes)
		return false;
	if (supply->changes < provider->all_doubted_in) {
		supply->bound = UNBOUNDED;
		supply->unbounded_since = provider->all_doubted_since;
	}
	supply->changes = provider->changes;
	return true;
}

bool supply_take(struct supply *supply, const struct message *message)
{
	nanos now = supply->provider->repository->node->now;
	const struct update *news = &message->update;

	if (news->request < supply->first_request)
		return false;
	if (message->kind == MESSAGE_UPDATE)
		supply->sequence = news->reading.sequence;
	if (news->request == supply->request)
		supply->loosest_unanswered = 0;
	supply->bound = MAX(news->bound, supply->loosest_unanswered);
	if (supply->bound == UNBOUNDED)
		supply->unbounded_since =
			MAX(now - supply->provider->heartbeat_took - MIN(news->lag, now), 0);
	else
		supply->is_confirmed =
			news->request == supply->request && supply->bound <= supply->asked;
	return true;
}
