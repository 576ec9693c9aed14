#include "repository/provider.h"

#include "core/forwarding/heartbeat.h"
#include "core/forwarding/overload.h"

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

static void wake_at(struct repository *repository, nanos time)
{
	repository->providers_deadline = MIN(repository->providers_deadline, time);
}

void provider_tidy_later(struct provider *provider)
{
	if (provider != provider->repository->source && provider->supply_count == 0)
		wake_at(provider->repository, provider->repository->node->now);
}

static void ping(struct provider *provider)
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

static struct link *dial(struct provider *provider)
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
	provider_adopt_link(provider, dial(provider));
	if (provider->is_reported_lost)
		provider_probe(provider);
	return true;
}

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

void provider_retry_after(struct provider *provider, nanos pause)
{
	provider->retry_at = provider->repository->node->now + pause;
	wake_at(provider->repository, provider->retry_at);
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

static void report_delay(struct provider *provider, nanos delay)
{
	provider->is_reported_lost = delay == NEVER;
	repository_tell_source(
		provider->repository,
		&(struct message){MESSAGE_DELAY,
	                          .delay = {provider->id, delay,
	                                    provider->link && provider->link->trunk->is_dialled}});
}

void provider_lose(struct provider *provider, const char *cause)
{
	if (provider->supply_count > 0 && !provider->is_reported_lost)
		node_event(provider->repository->node, EVENT_PROVIDER_LOST, provider->address,
		           "lost the provider at %s: %s", provider->address, cause);
	nanos doubt = provider_disconnect(provider, provider_last_known_good(provider));

	if (provider->supply_count > 0)
		refresh_start(provider->repository, doubt);
	report_delay(provider, NEVER);
}

void provider_probe(struct provider *provider)
{
	if (!provider->link)
		provider_adopt_link(provider, dial(provider));
	provider->probe_pings = PROBE_PINGS;
	provider->quickest_trip = NEVER;
	ping(provider);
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
 * After a break, the other providers need a moment to get back too. Past that, what they feed is
 * doubted item by item, so that it keeps the rest from dependents no longer.
 */
static void release_doubts_if_due(struct repository *repository)
{
	const struct node *node = repository->node;
	bool is_overdue = node->now - repository->mended_at > node->stale_after / 2;
	struct provider *provider;

	if (!repository->refresh.withholds_doubts || repository_is_cut_off(repository))
		return;
	TAILQ_FOREACH(provider, &repository->providers, entry) {
		if (!provider->is_doubted || !is_feeding(provider))
			continue;
		if (!is_overdue)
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

static void time_trip(struct provider *provider, nanos trip)
{
	provider->quickest_trip = MIN(provider->quickest_trip, trip);
	if (--provider->probe_pings > 0) {
		ping(provider);
		return;
	}
	report_delay(provider, provider->quickest_trip / 2);
	provider_tidy_later(provider);
}

void provider_take_pong(struct provider *provider, nanos clock)
{
	if (provider->probe_pings > 0)
		time_trip(provider, MAX(provider->repository->node->now - clock, 0));
}

/* A heartbeat is dated by this node's own clock, so one that was held up cannot pass for fresh. */
void provider_take_heartbeat(struct provider *provider, const struct heartbeat *heartbeat)
{
	struct node *node = provider->repository->node;

	/* This time can move back, when the provider gets news that was already late. */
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
	/* The answer gives the round trip, on which the limit on silence depends. */
	if (!provider->link->trunk->congestion.latest_mark.sent_at)
		trunk_send_mark(provider->link->trunk);
	overload_report(&provider->repository->membership, heartbeat->link_lag);
}

/* A node that is still working through a backlog says so, or it would be taken for dead. */
static void show_life(struct provider *provider)
{
	const struct node *node = provider->repository->node;

	if (provider->link && provider->repository->membership.source && is_overdue(provider) &&
	    provider->link->trunk->heard_at >
	            MAX(provider->pinged_at, node->now - node_tick_interval(node)))
		ping(provider);
}

void providers_check_lag(struct repository *repository)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry) {
		check_lag(provider);
		show_life(provider);
	}
	release_doubts_if_due(repository);
}

static void seek_source(struct repository *repository)
{
	if (!repository->is_following || repository->leaves_at != NEVER || repository->redial)
		return;
	if (repository_is_cut_off(repository))
		repository->redial = dial(repository->source);
	else
		provider_connect(repository->source);
}

/* The node keeps dialling a source to exchange claims, so that need not be done twice for long. */
static bool awaits_trunk(const struct provider *source)
{
	const struct trunk *trunk = trunk_find(source->repository->node, source->node);

	return source->dials >= EAGER_DIALS && !(trunk && trunk->is_greeted);
}

static void retry(struct provider *provider)
{
	struct repository *repository = provider->repository;

	if (provider->retry_at > repository->node->now) {
		wake_at(repository, provider->retry_at);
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
