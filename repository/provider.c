#include "repository/provider.h"

#include "core/forwarding/overload.h"
#include "repository/copy.h"

/* The first trip includes setting up the connection. */
enum { PROBE_PINGS = 2 };

#define SOONEST_RETRY (20 * MILLISECOND)
#define LATEST_RETRY (500 * MILLISECOND)

struct provider *provider_obtain(struct repository *repository, member_id id, struct span address)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry)
		if (provider->id == id)
			return provider;
	provider = g_new(struct provider, 1);
	*provider = (struct provider){.repository = repository,
	                              .id = id,
	                              .address = g_strndup(address.bytes, address.length),
	                              .slots = g_ptr_array_new(),
	                              .free_slots = g_ptr_array_new()};
	TAILQ_INIT(&provider->supplies);
	TAILQ_INIT(&provider->assigned);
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
	if (provider != provider->repository->source && TAILQ_EMPTY(&provider->supplies))
		wake_at(provider->repository, provider->repository->node.now);
}

static void ping(struct provider *provider)
{
	link_send(provider->link,
	          &(struct message){MESSAGE_PING, .ping.clock = provider->repository->node.now});
}

static void greet(struct provider *provider)
{
	const struct repository *repository = provider->repository;
	const struct node *node = &repository->node;
	struct join join = {span_of(repository->name), span_of(repository->address),
	                    node->options.degree, node->stats.load.send_cost};
	struct hello hello = {node->membership.epoch, provider->id};

	link_send(provider->link, provider == repository->source
	                                  ? &(struct message){MESSAGE_JOIN, .join = join}
	                                  : &(struct message){MESSAGE_HELLO, .hello = hello});
}

static void open_link(struct provider *provider)
{
	struct node *node = &provider->repository->node;

	provider->link = link_connect(node, provider->address, provider);
	provider->vouched_at = node->now;
	provider->is_doubted = false;
	g_ptr_array_set_size(provider->slots, 0);
	g_ptr_array_set_size(provider->free_slots, 0);
	greet(provider);
}

bool provider_connect(struct provider *provider)
{
	if (provider->link)
		return true;
	if (provider->repository->node.now < provider->retry_at)
		return false;
	open_link(provider);
	if (provider->is_reported_lost)
		provider_probe(provider);
	return true;
}

nanos provider_last_known_good(const struct provider *provider)
{
	const struct node *node = &provider->repository->node;
	bool is_overdue = !node->options.without_heartbeats &&
	                  node->now - provider->vouched_at > 2 * node_heartbeat_interval(node);

	return is_overdue ? provider->vouched_at : node->now;
}

void provider_disconnect(struct provider *provider, nanos since)
{
	struct repository *repository = provider->repository;

	g_clear_pointer(&provider->link, link_close);
	provider->probe_pings = 0;
	/* At random, so that those who lost a node together do not come back together. */
	provider->retry_at = repository->node.now +
	                     g_rand_int_range(repository->random, SOONEST_RETRY, LATEST_RETRY);
	wake_at(repository, provider->retry_at);
	while (!TAILQ_EMPTY(&provider->supplies))
		copy_lose_supply(TAILQ_FIRST(&provider->supplies), since);
}

static void report_delay(struct provider *provider, nanos delay)
{
	provider->is_reported_lost = delay == NEVER;
	repository_tell_source(provider->repository,
	                       &(struct message){MESSAGE_DELAY, .delay = {provider->id, delay}});
}

void provider_lose(struct provider *provider, const char *cause)
{
	if (!TAILQ_EMPTY(&provider->supplies) && !provider->is_reported_lost)
		node_log(&provider->repository->node, "lost the provider at %s: %s",
		         provider->address, cause);
	provider_disconnect(provider, provider_last_known_good(provider));
	report_delay(provider, NEVER);
}

void provider_probe(struct provider *provider)
{
	if (!provider->link)
		open_link(provider);
	provider->probe_pings = PROBE_PINGS;
	provider->quickest_trip = NEVER;
	ping(provider);
}

static void check_lag(struct provider *provider)
{
	const struct node *node = &provider->repository->node;
	bool is_doubted = !node->options.without_heartbeats &&
	                  node->now - provider->vouched_at > node_lag_limit(node);
	struct supply *next;

	if (is_doubted == provider->is_doubted)
		return;
	provider->is_doubted = is_doubted;
	for (struct supply *supply = TAILQ_FIRST(&provider->supplies); supply; supply = next) {
		next = TAILQ_NEXT(supply, entry);
		copy_reassess_supply(supply);
	}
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

/* The echo is of this node's own clock, so an answer that was held up cannot pass for fresh. */
void provider_take_pong(struct provider *provider, const struct pong *pong)
{
	nanos now = provider->repository->node.now;
	nanos asked_at = MIN(pong->clock, now);

	provider->vouched_at = MAX(provider->vouched_at, asked_at - pong->lag);
	check_lag(provider);
	/* If updates wait there and even the answer was slow, this end is not reading. */
	overload_report(&provider->repository->node, MIN(pong->lag, now - asked_at));
	if (provider->probe_pings > 0)
		time_trip(provider, now - asked_at);
}

void providers_ping(struct repository *repository)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry)
		if (provider->link)
			ping(provider);
}

void providers_check_lag(struct repository *repository)
{
	struct provider *provider;

	TAILQ_FOREACH(provider, &repository->providers, entry)
		check_lag(provider);
}

static void retry(struct provider *provider)
{
	struct repository *repository = provider->repository;
	struct copy *copy;

	if (provider->retry_at > repository->node.now) {
		wake_at(repository, provider->retry_at);
		return;
	}
	if (provider == repository->source && repository->leaves_at == NEVER)
		provider_connect(provider);
	provider->retry_at = 0;
	TAILQ_FOREACH(copy, &provider->assigned, assigned_entry)
		copy_arrange_supply(copy);
}

static void tidy(struct provider *provider)
{
	if (provider == provider->repository->source || provider->probe_pings > 0 ||
	    !TAILQ_EMPTY(&provider->supplies))
		return;
	g_clear_pointer(&provider->link, link_close);
	if (TAILQ_EMPTY(&provider->assigned))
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
