#include "repository/provider.h"

/* The first trip includes setting up the connection. */
enum { PROBE_PINGS = 2 };

struct provider *provider_obtain(struct repository *repository, member_id id, struct span address,
                                 node_id node)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry)
		if (provider->id == id)
			return provider;
	provider = g_new(struct provider, 1);
	*provider = (struct provider){.repository = repository,
	                              .id = id,
	                              .node = node,
	                              .address = g_strndup(address.bytes, address.length),
	                              .slots = g_ptr_array_new(),
	                              .free_slots = g_ptr_array_new()};
	TAILQ_INSERT_TAIL(&repository->providers, provider, entry);
	return provider;
}

void provider_free(struct provider *provider)
{
	TAILQ_REMOVE(&provider->repository->providers, provider, entry);
	g_ptr_array_unref(provider->slots);
	g_ptr_array_unref(provider->free_slots);
	g_free(provider->address);
	g_free(provider);
}

void providers_wake_at(struct repository *repository, nanos time)
{
	repository->providers_deadline = MIN(repository->providers_deadline, time);
}

void provider_tidy_later(struct provider *provider)
{
	if (provider != provider->repository->source && provider->supply_count == 0)
		providers_wake_at(provider->repository, provider->repository->node->now);
}

void provider_ping(struct provider *provider)
{
	provider->pinged_at = provider->repository->node->now;
	link_send_now(provider->link,
	              &(struct message){MESSAGE_PING, .ping.clock = provider->pinged_at});
}

static struct message greeting(const struct provider *provider)
{
	struct repository *repository = provider->repository;
	const struct node *node = repository->node;
	const struct membership *membership = &repository->membership;
	struct hello hello = {membership->epoch, provider->id, node->stale_after};
	struct join join = {span_of(repository->name), span_of(repository->address),
	                    repository->is_leaf ? 0 : node->options.degree,
	                    node->stats.load.send_cost, .stale_after = node->stale_after};

	if (provider != repository->source)
		return (struct message){MESSAGE_HELLO, .hello = hello};
	if (repository_is_cut_off(repository))
		join.former = (struct former_membership){
			membership->identity, membership->epoch, ++repository->redials,
			membership->source->taken, provider->vouched_at};
	return (struct message){MESSAGE_JOIN, .join = join};
}

/*
 * A handshake takes several round trips, which on a long path exceed the usual limit on silence.
 * The source gets the longest allowance, since no other node can stand in for it.
 */
static nanos handshake_allowance(const struct provider *provider)
{
	const struct repository *repository = provider->repository;

	return provider == repository->source ? LONGEST_HANDSHAKE
	                                      : MIN(2 * repository->setup_time, LONGEST_HANDSHAKE);
}

struct link *provider_dial(struct provider *provider)
{
	struct node *node = provider->repository->node;
	struct contact contact = {provider->node, provider->address,
	                          provider->id == MEMBER_SOURCE ? TRUNK_ANY : TRUNK_DIRECT,
	                          handshake_allowance(provider), false};
	struct link *link = link_connect(&provider->repository->membership, &contact, provider);
	struct message message = greeting(provider);

	provider->linked_at = node->now;
	provider->dials += !link->trunk->is_greeted;
	link_send_now(link, &message);
	return link;
}

void provider_adopt_link(struct provider *provider, struct link *link)
{
	provider->link = link;
	provider->vouched_at = provider->heartbeat_at = provider->linked_at;
	provider->is_doubted = provider->is_catching_up = provider->has_fed = false;
	provider->heartbeat_took = provider->heartbeat_lag = 0;
	g_ptr_array_set_size(provider->slots, 0);
	g_ptr_array_set_size(provider->free_slots, 0);
}

bool provider_connect(struct provider *provider)
{
	if (provider->link)
		return true;
	if (provider->repository->node->now < provider->retry_at ||
	    repository_is_cut_off(provider->repository)) {
		provider->is_awaited = true;
		return false;
	}
	provider_adopt_link(provider, provider_dial(provider));
	if (provider->is_reported_lost)
		provider_probe(provider);
	return true;
}

void provider_retry_after(struct provider *provider, nanos pause)
{
	provider->retry_at = provider->repository->node->now + pause;
	providers_wake_at(provider->repository, provider->retry_at);
}

void provider_retry_later(struct provider *provider)
{
	provider_retry_after(provider, link_retry_pause(provider->repository->random));
}

void provider_retry_now(struct provider *provider)
{
	if (provider->repository->node->now - provider->linked_at < LATEST_RETRY)
		provider_retry_later(provider);
	else
		provider_retry_after(provider, 0);
}

nanos provider_disconnect(struct provider *provider, nanos since)
{
	g_clear_pointer(&provider->link, link_close);
	provider->probe_pings = 0;
	provider_retry_later(provider);
	provider->last_lost = provider->repository->last_request;
	provider->lost_since = provider->lost_count > 0 ? MIN(provider->lost_since, since) : since;
	provider->lost_count = provider->supply_count;
	return provider->has_fed && provider->supply_count > 0 ? since : NEVER;
}

void provider_report_delay(struct provider *provider, nanos delay)
{
	provider->is_reported_lost = delay == NEVER;
	repository_tell_source(
		provider->repository,
		&(struct message){MESSAGE_DELAY,
	                          .delay = {provider->id, delay,
	                                    provider->link && provider->link->trunk->is_dialled}});
}

void provider_probe(struct provider *provider)
{
	if (!provider->link)
		provider_adopt_link(provider, provider_dial(provider));
	provider->probe_pings = PROBE_PINGS;
	provider->quickest_trip = NEVER;
	provider_ping(provider);
}

static void time_trip(struct provider *provider, nanos trip)
{
	provider->quickest_trip = MIN(provider->quickest_trip, trip);
	if (--provider->probe_pings > 0) {
		provider_ping(provider);
		return;
	}
	provider_report_delay(provider, provider->quickest_trip / 2);
	provider_tidy_later(provider);
}

void provider_take_pong(struct provider *provider, nanos clock)
{
	if (provider->probe_pings > 0)
		time_trip(provider, MAX(provider->repository->node->now - clock, 0));
}
