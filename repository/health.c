#include "repository/health.h"

#include "core/forwarding/heartbeat.h"
#include "core/forwarding/overload.h"

static bool is_overdue(const struct provider *provider)
{
	const struct node *node = provider->repository->node;

	return !node->options.without_heartbeats &&
	       node->now - provider->heartbeat_at >
	               heartbeat_interval(node->stale_after, 0) * 3 / 2;
}

nanos provider_last_known_good(const struct provider *provider)
{
	if (provider->is_doubted)
		return provider->doubted_since;
	return is_overdue(provider)
	               ? provider->vouched_at
	               : MAX(provider->repository->node->now - provider->heartbeat_lag, 0);
}

void provider_lose(struct provider *provider, const char *cause)
{
	if (provider->supply_count > 0 && !provider->is_reported_lost)
		node_event(provider->repository->node, EVENT_PROVIDER_LOST, provider->address,
		           "lost the provider at %s: %s", provider->address, cause);
	nanos doubt = provider_disconnect(provider, provider_last_known_good(provider));

	if (provider->supply_count > 0)
		refresh_start(provider->repository, doubt);
	provider_report_delay(provider, NEVER);
}

static bool is_feeding(const struct provider *provider)
{
	return provider->link && provider->has_fed && provider->supply_count > 0;
}

void provider_doubt_each_supply(struct provider *provider)
{
	provider->all_doubted_in = ++provider->changes;
	provider->all_doubted_since = provider->doubted_since;
	refresh_start(provider->repository, NEVER);
}

/*
 * After a break, the other providers need a moment to recover too. If one takes longer, its items
 * are doubted one by one, so that heartbeats can vouch for all the other items again.
 */
static void release_doubts_if_due(struct repository *repository)
{
	const struct node *node = repository->node;
	bool has_waited_enough = node->now - repository->mended_at > node->stale_after / 2;
	struct provider *provider;

	if (!repository->refresh.withholds_doubts || repository_is_cut_off(repository))
		return;
	TAILQ_FOREACH(provider, &repository->providers, entry) {
		if (!provider->is_doubted || !is_feeding(provider))
			continue;
		if (!has_waited_enough)
			return;
		provider->changes++;
	}
	refresh_release_doubts(repository);
}

static void check_lag(struct provider *provider)
{
	const struct node *node = provider->repository->node;
	bool is_late = !node->options.without_heartbeats &&
	               node->now - provider->vouched_at > lag_limit(node->stale_after);
	bool is_doubted =
		is_late || provider->is_catching_up || repository_is_cut_off(provider->repository);

	if (is_doubted == provider->is_doubted)
		return;
	provider->doubted_since =
		is_late ? provider->vouched_at
			: MIN(provider_last_known_good(provider),
	                      provider_last_known_good(provider->repository->source));
	provider->is_doubted = is_doubted;
	provider->changes++;
	if (is_feeding(provider))
		refresh_start(provider->repository, is_doubted ? provider->doubted_since : NEVER);
}

/* A heartbeat is dated by this node's own clock, so one that was held up cannot pass for fresh. */
void provider_take_heartbeat(struct provider *provider, const struct heartbeat *heartbeat)
{
	struct node *node = provider->repository->node;

	/* This time moves back if the provider has had news that was already late. */
	provider->vouched_at = MAX(MIN(heartbeat->clock, node->now) - heartbeat->lag, 0);
	provider->heartbeat_at = node->now;
	provider->heartbeat_lag = heartbeat->lag;
	provider->heartbeat_took = MAX(node->now - heartbeat->clock, 0);
	provider->is_catching_up = false;
	provider->dials = 0;
	if (!repository_is_cut_off(provider->repository))
		provider->doubted_since = provider->vouched_at;
	check_lag(provider);
	release_doubts_if_due(provider->repository);
	/* The answer to a mark gives the round trip, on which the limit on silence depends. */
	if (!provider->link->trunk->congestion.latest_mark.sent_at)
		trunk_send_mark(provider->link->trunk);
	overload_report(&provider->repository->membership, heartbeat->link_lag);
}

/* A node that is still working through a backlog says so, or it would be taken for dead. */
static void ping_if_behind(struct provider *provider)
{
	const struct node *node = provider->repository->node;

	if (provider->link && provider->repository->membership.source && is_overdue(provider) &&
	    provider->link->trunk->heard_at >
	            MAX(provider->pinged_at, node->now - node_tick_interval(node)))
		provider_ping(provider);
}

void providers_check_lag(struct repository *repository)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry) {
		check_lag(provider);
		ping_if_behind(provider);
	}
	release_doubts_if_due(repository);
}

static void seek_source(struct repository *repository)
{
	if (!repository->is_following || repository->leaves_at != NEVER || repository->redial)
		return;
	if (repository_is_cut_off(repository))
		repository->redial = provider_dial(repository->source);
	else
		provider_connect(repository->source);
}

/* The federation also dials a source that is away. After a while only the federation does. */
static bool awaits_trunk(const struct provider *source)
{
	const struct trunk *trunk = trunk_find(source->repository->node, source->node);

	return source->dials >= EAGER_DIALS && !(trunk && trunk->is_greeted);
}

static void retry(struct provider *provider)
{
	struct repository *repository = provider->repository;

	if (provider->retry_at > repository->node->now) {
		providers_wake_at(repository, provider->retry_at);
		return;
	}
	if (provider == repository->source && awaits_trunk(provider)) {
		provider_retry_later(provider);
		return;
	}
	if (provider == repository->source)
		seek_source(repository);
	provider->retry_at = 0;
	if (provider->is_awaited && !repository_is_cut_off(repository)) {
		provider->is_awaited = false;
		refresh_start(repository, NEVER);
	}
}

static void tidy(struct provider *provider)
{
	if (provider == provider->repository->source || provider->probe_pings > 0 ||
	    provider->supply_count > 0)
		return;
	g_clear_pointer(&provider->link, link_close);
	if (provider->assigned_count == 0)
		provider_free(provider);
}

void providers_run_timers(struct repository *repository)
{
	struct provider *next;

	repository->providers_deadline = NEVER;
	for (struct provider *each = TAILQ_FIRST(&repository->providers); each; each = next) {
		next = TAILQ_NEXT(each, entry);
		if (each->retry_at)
			retry(each);
		tidy(each);
	}
}
