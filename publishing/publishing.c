/* Hands a node's messages and timers to the other files here, and stops the taking of writes. */
#include "publishing/intake.h"
#include "publishing/outlet.h"
#include "publishing/session.h"
#include "publishing/stream.h"
#include "publishing/visitor.h"

/* Sets the session numbers of different nodes far apart, however close their identities are. */
#define SPREAD UINT64_C(0x9e3779b97f4a7c15)

static bool receive(struct node_service *service, struct link *link, const struct message *message)
{
	struct publishing *publishing = (struct publishing *)service;

	if (message->kind == MESSAGE_REPLIES)
		return outlets_receive(publishing, link, &message->replies);
	if (message->kind == MESSAGE_STOPPED) {
		streams_cut(publishing, link, STREAM_STOPPED);
		link_send(link, &(struct message){.kind = MESSAGE_STOP_HEARD});
	} else if (message->kind == MESSAGE_STOP_HEARD) {
		g_hash_table_remove(publishing->unheard, link);
	} else {
		return visitors_receive(publishing, link, message);
	}
	return true;
}

static void link_down(struct node_service *service, struct link *link, bool is_closed)
{
	struct publishing *publishing = (struct publishing *)service;

	g_hash_table_remove(publishing->unheard, link);
	streams_cut(publishing, link, is_closed ? STREAM_CLOSED : STREAM_BROKEN);
}

static bool can_stop(const struct publishing *publishing)
{
	return publishing->taking == TAKING_ENDS && publishing->busy_intakes == 0;
}

/* A replica takes writes only while it leads. */
static bool should_take(const struct publishing *publishing)
{
	return !publishing->is_stopping && !(publishing->source && publishing->source->is_passive);
}

static bool taking_must_change(const struct publishing *publishing)
{
	return publishing->taking == (should_take(publishing) ? TAKING_NOTHING : TAKING_WRITES);
}

static void follow_source(struct publishing *publishing)
{
	if (!taking_must_change(publishing))
		return;
	publishing->taking = should_take(publishing) ? TAKING_WRITES : TAKING_ENDS;
	sessions_end_direct_writes(publishing);
}

static nanos unheard_deadline(const struct publishing *publishing)
{
	return g_hash_table_size(publishing->unheard) > 0 ? publishing->unheard_until : NEVER;
}

static nanos deadline(const struct node_service *service)
{
	const struct publishing *publishing = (const struct publishing *)service;
	nanos soonest = can_stop(publishing) || taking_must_change(publishing)
	                        ? publishing->node->now
	                        : NEVER;

	soonest = nanos_earlier(soonest, unheard_deadline(publishing));
	soonest = nanos_earlier(soonest, waits_deadline(publishing));
	soonest = nanos_earlier(soonest, intakes_deadline(publishing));
	soonest = nanos_earlier(soonest, outlets_deadline(publishing));
	soonest = nanos_earlier(soonest, sessions_deadline(publishing));
	return nanos_earlier(soonest, streams_deadline(publishing));
}

static void run_timers(struct node_service *service)
{
	struct publishing *publishing = (struct publishing *)service;

	follow_source(publishing);
	waits_run(publishing);
	intakes_run(publishing);
	if (can_stop(publishing)) {
		publishing->taking = TAKING_NOTHING;
		visitors_dismiss(publishing);
		outlets_leave_source(publishing);
	}
	if (unheard_deadline(publishing) <= publishing->node->now)
		g_hash_table_remove_all(publishing->unheard);
	outlets_run_timers(publishing);
	sessions_run_timers(publishing);
	streams_send(publishing);
}

static void publishing_free(struct node_service *service)
{
	struct publishing *publishing = (struct publishing *)service;

	streams_clear(publishing);
	outlets_clear(publishing);
	intakes_clear(publishing);
	g_ptr_array_unref(publishing->owners);
	g_hash_table_unref(publishing->unheard);
	heap_clear(&publishing->silences);
	record_parts_clear(&publishing->parts);
	g_free(publishing);
}

struct publishing *publishing_new(struct node *node, struct source *source,
                                  const struct publishing_host *host)
{
	struct publishing *publishing = g_new(struct publishing, 1);

	*publishing = (struct publishing){
		.service = {receive, link_down, deadline, run_timers, publishing_free},
		.node = node,
		.started_at = node->now,
		.source = source,
		.host = *host,
		.last_number = node->host.id * SPREAD >> 1,
		.unheard = g_hash_table_new(NULL, NULL),
		.owners = g_ptr_array_new_with_free_func(g_free),
	};
	record_parts_init(&publishing->parts);
	TAILQ_INIT(&publishing->waits);
	TAILQ_INIT(&publishing->runnable);
	TAILQ_INIT(&publishing->due);
	streams_init(publishing);
	node->publishing = &publishing->service;
	return publishing;
}

void publishing_review_tokens(struct publishing *publishing)
{
	visitors_review_tokens(publishing);
}

void publishing_stop_taking(struct publishing *publishing)
{
	publishing->is_stopping = true;
	follow_source(publishing);
}

bool publishing_has_stopped(const struct publishing *publishing)
{
	return publishing->is_stopping && publishing->taking == TAKING_NOTHING &&
	       unheard_deadline(publishing) == NEVER;
}

void publishing_drop_waiting(struct publishing *publishing)
{
	outlets_give_up(publishing);
}
