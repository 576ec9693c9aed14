#include "publishing/replies.h"

#include "publishing/state.h"

/* The parts of a reply so far: the sum of their outcomes, or the gravest failure. */
struct sum {
	unsigned outcome;
	bool is_any_done;
	enum write_status status;
	char *error;
};

static void sum_free(struct sum *sum)
{
	g_free(sum->error);
	g_free(sum);
}

void replies_mark_due(struct session *session)
{
	if (!session->is_due)
		TAILQ_INSERT_TAIL(&session->publishing->due, session, among_due);
	session->is_due = true;
}

static void unmark_due(struct session *session)
{
	if (session->is_due)
		TAILQ_REMOVE(&session->publishing->due, session, among_due);
	session->is_due = false;
}

static struct awaited *first_awaited(const struct session *session)
{
	return session_is_idle(session) ? NULL : (struct awaited *)(void *)session->awaited.start;
}

void replies_await(struct session *session, struct awaited awaited)
{
	if (buffer_space(&session->awaited) < sizeof(awaited))
		abort_unless_allocated(buffer_reserve(&session->awaited, sizeof(awaited), NULL));
	session->awaited.end = mempcpy(session->awaited.end, &awaited, sizeof(awaited));
	session->unanswered_bytes += awaited.size;
	session->shortcut = NULL;
}

void replies_add_own(struct session *session, struct awaited awaited,
                     const struct write_reply *reply)
{
	awaited.log = &session->own_replies;
	reply_log_put(awaited.log, reply);
	replies_await(session, awaited);
	replies_mark_due(session);
}

void replies_tell_unheld(const struct session *session, struct span item)
{
	if (session->settings.identity)
		session->kind->unheld(session->user, item);
}

/* A part that was late or refused must not hide one that was lost, and is worth sending again. */
static void add_to_sum(struct session *session, const struct write_reply *part)
{
	struct sum *sum = session->sum = session->sum ? session->sum : g_new0(struct sum, 1);

	sum->outcome += (unsigned)write_reply_sum(part);
	sum->is_any_done |= part->status == WRITE_DONE && part->count > 0;
	if (part->status <= sum->status)
		return;
	g_free(sum->error);
	sum->status = part->status;
	sum->error = g_strndup(part->error.bytes, part->error.length);
}

static void give_sum(struct session *session, void *tag, const struct write_reply *last)
{
	struct sum *sum = g_steal_pointer(&session->sum);
	g_autofree char *error =
		g_strconcat(sum->error && sum->is_any_done ? "done at other sources only: " : "",
	                    sum->error, NULL);

	session->kind->replied(session->user, tag,
	                       &(struct write_reply){sum->status, span_of(error), 1, &sum->outcome,
	                                             last->time, last->history});
	sum_free(sum);
}

static void give(struct session *session, const struct awaited *awaited,
                 const struct write_reply *reply)
{
	struct write_reply discreet;

	/* A token with a scope may not learn about the owner's disk or memory. */
	if (reply->status == WRITE_NOT_STORED && session->scope) {
		discreet = *reply;
		discreet.error = span_of("the source cannot store this now; try again later");
		reply = &discreet;
	}
	if (awaited->kind == AWAITED_WHOLE)
		session->kind->replied(session->user, awaited->tag, reply);
	else if (awaited->kind == AWAITED_RESTORE)
		session->kind->should_restore(session->user);
	else
		add_to_sum(session, reply);
	if (awaited->kind == AWAITED_LAST_PART)
		give_sum(session, awaited->tag, reply);
}

static bool is_within_limits(const struct session *session, size_t divisor)
{
	return session_is_idle(session) ||
	       (buffer_length(&session->awaited) <
	                MAX_UNANSWERED_REQUESTS * sizeof(struct awaited) / divisor &&
	        session->unanswered_bytes < MAX_UNANSWERED_BYTES / divisor &&
	        session->publishing->unanswered_bytes < MAX_UNANSWERED_BYTES_IN_ALL);
}

bool replies_have_room(const struct session *session)
{
	return is_within_limits(session, 1);
}

void replies_give(struct session *session)
{
	struct write_reply reply;
	struct span item;

	unmark_due(session);
	while (first_awaited(session) &&
	       reply_log_take(first_awaited(session)->log, &reply, &session->publishing->parts)) {
		struct awaited awaited = *first_awaited(session);

		buffer_skip(&session->awaited, sizeof(awaited));
		session->unanswered_bytes -= awaited.size;
		give(session, &awaited, &reply);
		while (reply_log_take_unheld(awaited.log, &item))
			replies_tell_unheld(session, item);
	}
	/* Waiting until half is free lets the publisher send many requests each time. */
	if (session->is_full && is_within_limits(session, 2)) {
		session->is_full = false;
		session->kind->ready(session->user);
	}
}

void replies_abandon(struct session *session)
{
	for (const struct awaited *awaited; (awaited = first_awaited(session));
	     buffer_skip(&session->awaited, sizeof(*awaited)))
		if (awaited->kind == AWAITED_WHOLE || awaited->kind == AWAITED_LAST_PART)
			session->kind->replied(session->user, awaited->tag, NULL);
}

void replies_clear(struct session *session)
{
	unmark_due(session);
	buffer_clear(&session->awaited, NULL);
	buffer_clear(&session->own_replies.records, NULL);
	g_clear_pointer(&session->sum, sum_free);
}
