#include "publishing/silence.h"

#include "publishing/submit.h"

/*
 * Silence is timed in eighths of --stale-after. A publisher that pings does so every two eighths.
 * After seven of silence it is suspect, and after eight it is closed. That last eighth lets a node
 * that was stalled read the pings that are waiting.
 */

static nanos eighths(const struct session *session, int count)
{
	return session->publishing->node->stale_after / 8 * count;
}

static void check_silence_at(struct session *session, nanos time)
{
	heap_set(&session->publishing->silences, &session->silence,
	         (struct heap_key){time, session->settings.key});
}

void session_hear(struct session *session)
{
	session->heard_at = session->publishing->node->now;
	session->is_suspect = session->has_fallen_silent = false;
}

nanos session_expect_pings(struct session *session)
{
	session_hear(session);
	check_silence_at(session, session->heard_at + eighths(session, 7));
	return eighths(session, 2);
}

/* This node does not know what the publisher holds at other nodes, so it assumes something. */
static bool may_hold_any(const struct session *session)
{
	const struct holder *holder = session_local_holder(session);

	if (session->settings.has_mode && session->settings.mode == HOLD_NOTHING)
		return false;
	return session->outlets->len > (holder ? 1 : 0) || (holder && holder_holds_any(holder));
}

static void check_silence(struct session *session)
{
	nanos now = session->publishing->node->now;
	nanos suspect_at = session->heard_at + eighths(session, 7);

	check_silence_at(session,
	                 now < suspect_at ? suspect_at : now + MAX(eighths(session, 1), 1));
	if (session->is_suspect && !may_hold_any(session)) {
		session_hear(session);
	} else if (session->is_suspect) {
		session->has_fallen_silent = true;
		session->kind->silent(session->user);
	} else {
		session->is_suspect = now >= suspect_at;
	}
}

void silences_check(struct publishing *publishing)
{
	while (heap_lowest_rank(&publishing->silences) <= publishing->node->now)
		check_silence(OWNER_OF(heap_at(&publishing->silences, 0), struct session, silence));
}
