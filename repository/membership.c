#include "repository/membership.h"

#include "core/clients/watch.h"
#include "core/forwarding/heartbeat.h"
#include "core/node_setup.h"
#include "repository/health.h"
#include "repository/patterns.h"
#include "repository/report.h"

static void note_setup_time(struct repository *repository)
{
	repository->setup_time = MAX(repository->node->now - repository->source->linked_at, 1);
}

/* `doubt` is as for refresh_start(). */
static void enter_overlay(struct repository *repository, const struct welcome *welcome, nanos doubt)
{
	bool continues_sequences = welcome->lineage
	                                   ? welcome->lineage == repository->lineage
	                                   : welcome->epoch == repository->membership.epoch;

	node_enter_overlay(&repository->membership, welcome);
	repository->membership.source = repository->source->link;
	link_allow_mending(repository->membership.source);
	note_setup_time(repository);
	repository->era++;
	repository->lineage = welcome->lineage;
	repository->owes_all_kept = welcome->keeps_place;
	if (!continues_sequences)
		repository->sequences_began = repository->era;
	refresh_start(repository, doubt);
	watches_each(&repository->membership, patterns_watch);
}

static bool take_welcome(struct repository *repository, const struct welcome *welcome)
{
	if (welcome->identity <= MEMBER_SOURCE)
		return false;
	repository->membership_began = repository->era + 1;
	enter_overlay(repository, welcome, NEVER);
	return true;
}

/* The source's name with a space before it, or nothing if the source has the default name. */
static struct quoted name_in_log(const struct repository *repository)
{
	struct quoted name = {""};

	if (strcmp(repository->overlay, DEFAULT_SOURCE_NAME) != 0)
		g_snprintf(name.text, sizeof(name.text), " %s", repository->overlay);
	return name;
}

static void take_refusal(struct repository *repository, struct span reason)
{
	g_free(repository->refusal);
	repository->refusal = name_check(reason, NULL) ? g_strndup(reason.bytes, reason.length)
	                                               : g_strdup(quote_span(reason).text);
	link_fail(repository->source->link, repository->refusal);
}

static void take_placed(struct repository *repository)
{
	repository->membership.is_ready = true;
	g_clear_pointer(&repository->refusal, g_free);
	if (repository->has_logged_cut_off)
		node_event(repository->node, EVENT_SOURCE_UP, repository->overlay,
		           "joined the source%s at %s", name_in_log(repository).text,
		           repository->source->address);
	repository->has_logged_cut_off = false;
}

static struct copy *copy_named(struct repository *repository, struct span name)
{
	g_autoptr(GError) error = NULL;
	struct item *item = item_obtain(&repository->membership, name, &error);

	if (!item)
		node_log(repository->node, "cannot keep %s: %s", quote_span(name).text,
		         error->message);
	else
		item_refresh(item);
	return (struct copy *)item;
}

/* A relay with no memory for an item would starve its dependents, so it joins again as a leaf. */
static bool has_room_to_relay(struct repository *repository, const struct assign *assignment)
{
	if (repository->is_leaf ||
	    memory_has_room(repository->node, MEMORY_FOR_OLD_WORK, 0, NULL) ||
	    item_find(&repository->membership, assignment->item))
		return true;
	repository->is_leaf = true;
	link_fail(repository->source->link, "this node is short of memory, and will relay no more");
	return false;
}

static void take_assignment(struct repository *repository, const struct assign *assignment)
{
	struct copy *copy = has_room_to_relay(repository, assignment)
	                            ? copy_named(repository, assignment->item)
	                            : NULL;

	if (!copy)
		return;
	copy_assign(copy,
	            assignment->provider == MEMBER_NONE
	                    ? NULL
	                    : provider_obtain(repository, assignment->provider, assignment->address,
	                                      assignment->node),
	            assignment);
}

static void take_shortage(struct repository *repository, bool is_short)
{
	repository->membership.is_source_short = is_short;
	node_log(repository->node, "the source%s at %s %s", name_in_log(repository).text,
	         repository->source->address,
	         is_short ? "is short of memory, and gives no more items" : "has memory again");
	if (!is_short)
		report_unmet_needs(repository);
}

bool membership_receive(struct repository *repository, const struct message *message)
{
	if (message->kind == MESSAGE_REFUSE)
		take_refusal(repository, message->refuse.reason);
	else if (repository->membership.identity == MEMBER_NONE)
		return message->kind == MESSAGE_WELCOME &&
		       take_welcome(repository, &message->welcome);
	else if (message->kind == MESSAGE_PROBE)
		provider_probe(provider_obtain(repository, message->probe.member,
		                               message->probe.address, message->probe.node));
	else if (message->kind == MESSAGE_PLACED)
		take_placed(repository);
	else if (message->kind == MESSAGE_ASSIGN)
		take_assignment(repository, &message->assign);
	else if (message->kind == MESSAGE_MATCH)
		patterns_take_match(repository, &message->match);
	else if (message->kind == MESSAGE_ALL_MATCHED)
		patterns_take_all_matched(repository, message->all_matched.channel,
		                          message->all_matched.number);
	else if (message->kind == MESSAGE_PLAN_INPUT && repository->node->combiner)
		return repository->node->combiner->kind->receive(repository->source->link, message);
	else if (message->kind == MESSAGE_SHORTAGE)
		take_shortage(repository, message->shortage.is_short);
	else
		return false;
	return true;
}

static void log_cut_off(struct repository *repository, const char *cause)
{
	if (!repository->has_logged_cut_off)
		node_event(repository->node, EVENT_SOURCE_AWAY, repository->overlay,
		           "%s the source%s at %s: %s; trying again",
		           repository->membership.is_ready ? "lost" : "cannot join",
		           name_in_log(repository).text, repository->source->address, cause);
	repository->has_logged_cut_off = true;
}

static void stop_being_ready(struct repository *repository, const char *cause)
{
	log_cut_off(repository, cause);
	repository->membership.is_ready = false;
}

void membership_lose(struct repository *repository, const char *cause)
{
	/* If the source has gone silent, the other providers may not have noticed yet. */
	nanos since = provider_last_known_good(repository->source);
	nanos doubt = NEVER;
	struct provider *provider;

	stop_being_ready(repository, cause);
	repository->membership.identity = MEMBER_NONE;
	repository->membership.is_source_short = false;
	repository->membership.source = NULL;
	repository->membership_began = ++repository->era;
	repository->owes_all_kept = false;
	TAILQ_FOREACH(provider, &repository->providers, entry) {
		doubt = nanos_earlier(
			doubt, provider_disconnect(provider,
		                                   MIN(since, provider_last_known_good(provider))));
		/* Identities end with the membership, so no later assignment may find this one. */
		if (provider != repository->source)
			provider->id = MEMBER_NONE;
	}
	refresh_start(repository, doubt);
	if (repository->refresh.withholds_doubts)
		refresh_release_doubts(repository);
	/* Dependents must hear of a doubt that is still untold before their links close. */
	heartbeats_run(repository->node);
	link_close_all(&repository->membership, repository->redial);
	if (repository->redial)
		provider_adopt_link(repository->source, g_steal_pointer(&repository->redial));
}

void membership_cut_off(void *peer, G_GNUC_UNUSED enum link_break how, const char *cause)
{
	struct provider *source = peer;
	struct repository *repository = source->repository;

	if (!repository->membership.is_ready || repository->leaves_at != NEVER) {
		link_fail(source->link, cause);
		return;
	}
	stop_being_ready(repository, cause);
	refresh_withhold_doubts(repository);
	providers_check_lag(repository);
	provider_retry_now(source);
}

static void end_break(struct repository *repository)
{
	struct provider *provider;

	repository->mended_at = repository->node->now;
	repository->source->is_catching_up = true;
	take_placed(repository);
	providers_check_lag(repository);
	TAILQ_FOREACH(provider, &repository->providers, entry)
		if (!provider->link)
			provider_retry_now(provider);
}

/* A standby has taken over. Only the items that the last leader itself fed are asked for again. */
static void take_new_leader(struct repository *repository, const struct welcome *welcome)
{
	struct provider *source = repository->source;
	nanos doubt = provider_disconnect(source, provider_last_known_good(source));

	provider_adopt_link(source, g_steal_pointer(&repository->redial));
	repository->membership.is_source_short = false;
	enter_overlay(repository, welcome, doubt);
	node_event(repository->node, EVENT_TAKEOVER, repository->overlay,
	           "the replica at %s has taken over as the source%s", source->address,
	           name_in_log(repository).text);
	end_break(repository);
}

static bool take_welcome_back(struct repository *repository, const struct welcome_back *welcome)
{
	struct link *link = repository->source->link;
	/* This node sends no news on that link, so the list is empty, or NULL for a failure. */
	g_autoptr(GArray) lost_news = link_mend(link, repository->redial, welcome->taken);

	if (!lost_news) {
		membership_lose(repository, "it has lost count");
		return false;
	}
	repository->redial = NULL;
	if (welcome->doubts_all)
		provider_doubt_each_supply(repository->source);
	note_setup_time(repository);
	trunk_resume(link->trunk);
	end_break(repository);
	return true;
}

bool membership_take_redial_answer(struct repository *repository, const struct message *message)
{
	if (message->kind == MESSAGE_WELCOME_BACK)
		return take_welcome_back(repository, &message->welcome_back);
	if (message->kind == MESSAGE_WELCOME && message->welcome.keeps_place &&
	    message->welcome.identity == repository->membership.identity) {
		take_new_leader(repository, &message->welcome);
		return true;
	}
	membership_lose(repository, "it has given this node up");
	return membership_receive(repository, message);
}

void membership_check_break(struct repository *repository)
{
	if (repository_is_cut_off(repository) && link_is_past_mending(repository->source->link))
		membership_lose(repository, "the break has lasted too long");
}

/* A member that is cut off from the source may still hear of its dismissal through a provider. */
void membership_take_dismissal(struct provider *provider, const struct message *message)
{
	struct repository *repository = provider->repository;
	struct link *link;

	if (message->dismiss.member == repository->membership.identity) {
		membership_lose(repository, "it has given this node up");
		return;
	}
	if (provider != repository->source)
		return;
	TAILQ_FOREACH(link, &repository->node->links, entry)
		if (link->membership == &repository->membership && link->dependent)
			link_send_now(link, message);
}

/* Where the link is kept on which the node tries to join or to mend its membership. */
static struct link **attempt_of(struct repository *repository)
{
	return repository->membership.source ? &repository->redial : &repository->source->link;
}

void repository_hurry(struct repository *repository)
{
	struct link **attempt = attempt_of(repository);

	if (*attempt && !(*attempt)->trunk->is_greeted)
		link_close(g_steal_pointer(attempt));
	provider_retry_after(repository->source, 0);
}

void repository_follow(struct repository *repository, node_id node, const char *address)
{
	const char *cause = "another has taken its place";
	struct provider *source = repository->source;
	struct link *link = repository->membership.source;

	if (strcmp(source->address, address) != 0) {
		/* Log first, so that the message names the address that was lost. */
		if (source->node != node && repository->membership.is_ready)
			log_cut_off(repository, cause);
		g_free(source->address);
		source->address = g_strdup(address);
	}
	if (repository->is_following && source->node == node)
		return;
	repository->membership.is_retired = false;
	repository->is_following = true;
	source->node = node;
	if (link && !link_is_broken(link))
		link_break(link, LINK_RESET, cause);
	g_clear_pointer(attempt_of(repository), link_close);
	provider_retry_after(source, 0);
}

void repository_join_afresh(struct repository *repository, const char *cause)
{
	g_clear_pointer(&repository->redial, link_close);
	if (repository->source->link)
		membership_lose(repository, cause);
}

void repository_stop(struct repository *repository)
{
	repository->membership.is_retired = true;
	repository->is_following = false;
	/* A retired source is not missed, so its loss is not logged, and needs no cause. */
	repository->has_logged_cut_off = true;
	repository_join_afresh(repository, NULL);
	g_clear_pointer(&repository->refusal, g_free);
}
