/* Makes a repository, and hands its messages and timers to the other files here. */
#include "core/forwarding/dependent.h"
#include "core/node_setup.h"
#include "repository/health.h"
#include "repository/membership.h"
#include "repository/need.h"
#include "repository/news.h"
#include "repository/patterns.h"
#include "repository/report.h"

/* How long a need outlasts its last use, at least. */
#define LINGER (2 * SECOND)

/* A handover is short, as a newcomer may be waiting for this node's place at its provider. */
#define LONGEST_HANDOVER (500 * MILLISECOND)

/* A dependent that expects another member has heard of an earlier node at this address. */
static bool take_hello(struct link *link, const struct hello *hello)
{
	const struct membership *membership = link->membership;

	if (link->dependent || membership->identity == MEMBER_NONE ||
	    hello->provider != membership->identity || hello->epoch != membership->epoch)
		return false;
	dependent_attach(link, hello->stale_after);
	return true;
}

static bool take_error_sample(const struct provider *provider, const struct error_sample *sample)
{
	if (sample->slot >= provider->slots->len)
		return false;
	if (provider->slots->pdata[sample->slot])
		news_take_error_sample(provider->slots->pdata[sample->slot], sample);
	return true;
}

G_GNUC_NO_INLINE static bool take_other(struct link *link, const struct message *message)
{
	struct repository *repository = repository_of(link->membership);
	struct provider *provider = link->peer;

	if (!provider)
		return message->kind == MESSAGE_HELLO && take_hello(link, &message->hello);
	if (link == repository->redial)
		return membership_take_redial_answer(repository, message);
	if (message->kind == MESSAGE_ERROR_SAMPLE)
		return take_error_sample(provider, &message->error_sample);
	if (message->kind == MESSAGE_DISMISS) {
		membership_take_dismissal(provider, message);
	} else if (message->kind == MESSAGE_PONG) {
		provider_take_pong(provider, message->pong.clock);
	} else if (message->kind == MESSAGE_HEARTBEAT) {
		provider_take_heartbeat(provider, &message->heartbeat);
		if (provider == repository->source)
			report_load(repository);
	} else {
		return provider == repository->source && membership_receive(repository, message);
	}
	return true;
}

static bool receive(struct link *link, const struct message *message)
{
	const struct provider *provider = link->peer;

	if (!message_is_news(message) || !provider || link == provider->repository->redial)
		return take_other(link, message);
	if (message->update.slot >= provider->slots->len)
		return false;
	link->node->stats.load.updates_in += message->kind == MESSAGE_UPDATE;
	if (provider->slots->pdata[message->update.slot])
		news_receive(provider->slots->pdata[message->update.slot], message);
	return true;
}

static size_t receive_steady(struct link *link, const struct message *news, size_t count,
                             const bool *is_throttled)
{
	const struct provider *provider = link->peer;

	if (!provider || link == provider->repository->redial)
		return 0;
	size_t taken = news_receive_steady(provider, news, count, is_throttled);

	link->node->stats.load.updates_in += taken;
	return taken;
}

static void peer_lost(void *peer, const char *cause)
{
	struct provider *provider = peer;
	struct repository *repository = provider->repository;

	if (provider == repository->source && repository->redial) {
		repository->redial = NULL;
		provider_retry_later(provider);
		return;
	}
	provider->link = NULL;
	if (provider == repository->source)
		membership_lose(repository, cause);
	else
		provider_lose(provider, cause);
}

/* A node that has been frozen must doubt its copies before it serves anyone from them. */
static void time_passed(struct membership *membership, bool stalled)
{
	if (stalled)
		providers_check_lag(repository_of(membership));
}

static void tick(struct membership *membership)
{
	membership_check_break(repository_of(membership));
	providers_check_lag(repository_of(membership));
}

static nanos deadline(const struct membership *membership)
{
	const struct repository *repository = repository_of(membership);

	return MIN(nanos_earlier(repository->providers_deadline, reports_deadline(repository)),
	           repository->leaves_at > membership->node->now ? repository->leaves_at : NEVER);
}

static void run_timers(struct membership *membership)
{
	struct repository *repository = repository_of(membership);

	if (repository->providers_deadline <= membership->node->now)
		providers_run_timers(repository);
	reports_send(repository);
}

static void refresh_copy(struct item *item)
{
	copy_keep_fresh((struct copy *)item);
}

static void clear_copy(struct item *item)
{
	struct copy *copy = (struct copy *)item;

	report_cancel(copy);
	g_free(copy->current);
	g_free(copy->next);
	copy_forget_early(copy);
}

static void clear(struct membership *membership)
{
	struct repository *repository = repository_of(membership);
	struct provider *next;

	job_cancel(&repository->node->work, &repository->restating);
	for (struct provider *provider = repository->source; provider; provider = next) {
		next = TAILQ_NEXT(provider, entry);
		provider_free(provider);
	}
	g_hash_table_unref(repository->unfinished_watches);
	g_rand_free(repository->random);
	g_free(repository->overlay);
	g_free(repository->name);
	g_free(repository->address);
	g_free(repository->refusal);
}

static const struct membership_kind repository_kind = {
	.item_size = sizeof(struct copy),
	.linger = LINGER,
	.init_item = need_init,
	.refresh_item = refresh_copy,
	.tidy_item = need_tidy,
	.clear_item = clear_copy,
	.subscription_added = need_add_subscription,
	.feed_asked = need_add_feed,
	.start_watch = patterns_watch,
	.stop_watch = patterns_unwatch,
	.has_all_matches = patterns_has_all_matches,
	.is_deleted = copy_is_deleted,
	.receive = receive,
	.receive_steady = receive_steady,
	.peer_lost = peer_lost,
	.peer_cut_off = membership_cut_off,
	.time_passed = time_passed,
	.tick = tick,
	.overloaded = report_overload,
	.deadline = deadline,
	.run_timers = run_timers,
	.clear = clear,
};

struct repository *repository_new(struct node *node, const struct repository_options *options)
{
	struct repository *repository = g_new0(struct repository, 1);

	node_add_membership(node, &repository->membership, &repository_kind);
	repository->node = node;
	repository->membership.name = repository->overlay = g_strdup(options->overlay);
	repository->name = g_strdup(options->name);
	repository->address = g_strdup(options->address);
	repository->random = g_rand_new_with_seed(options->seed);
	repository->unfinished_watches = g_hash_table_new(NULL, NULL);
	TAILQ_INIT(&repository->providers);
	TAILQ_INIT(&repository->unreported);
	refresh_init(&repository->refresh);
	repository->source = provider_obtain(repository, MEMBER_SOURCE, span_of(""), 0);
	repository->providers_deadline = repository->leaves_at = NEVER;
	return repository;
}

struct membership *repository_membership(struct repository *repository)
{
	return &repository->membership;
}

const char *repository_provider(const struct repository *repository, struct span item)
{
	const struct copy *copy = copy_find(repository, item);

	return copy && copy->current ? copy->current->provider->address : NULL;
}

const char *repository_refusal(const struct repository *repository)
{
	return repository->refusal;
}

void repository_leave(struct repository *repository)
{
	if (repository->leaves_at != NEVER)
		return;
	repository->leaves_at = repository->node->now + LONGEST_HANDOVER;
	repository_tell_source(repository, &(struct message){.kind = MESSAGE_LEAVE});
}

static bool has_dependents(const struct repository *repository)
{
	const struct link *link;

	TAILQ_FOREACH(link, &repository->node->links, entry)
		if (link->membership == &repository->membership && link->dependent &&
		    link->dependent->is_admitted)
			return true;
	return false;
}

bool repository_has_left(const struct repository *repository)
{
	return repository->leaves_at != NEVER &&
	       (!has_dependents(repository) || repository->leaves_at <= repository->node->now);
}
