#include "publishing/session.h"

#include "publishing/outlet.h"
#include "publishing/owner.h"
#include "publishing/replies.h"
#include "publishing/silence.h"

struct session *session_open(struct publishing *publishing, const struct session_kind *kind,
                             void *user)
{
	struct session *session = g_new(struct session, 1);

	*session = (struct session){.publishing = publishing,
	                            .kind = kind,
	                            .user = user,
	                            .settings.key = ++publishing->last_number,
	                            .outlets = g_ptr_array_new()};
	LIST_INSERT_HEAD(&publishing->sessions, session, among_all);
	return session;
}

struct session *session_open_like(const struct session *model, const struct session_kind *kind,
                                  void *user)
{
	struct session *session = session_open(model->publishing, kind, user);

	session_set_token(session, session_token(model), model->scope);
	return session;
}

void session_close(struct session *session)
{
	struct publishing *publishing = session->publishing;
	nanos heard_at = session->has_fallen_silent ? session->heard_at : publishing->node->now;

	replies_abandon(session);
	for (guint i = 0; i < session->outlets->len; i++)
		outlet_close(session->outlets->pdata[i], heard_at);
	replies_clear(session);
	wait_cancel(publishing, &session->wait);
	heap_remove(&publishing->silences, &session->silence);
	LIST_REMOVE(session, among_all);
	g_ptr_array_unref(session->outlets);
	g_free((char *)session->settings.token.bytes);
	scope_unref(session->scope);
	g_free(session);
}

static void configure_outlets(struct session *session)
{
	session->shortcut = NULL;
	for (guint i = 0; i < session->outlets->len; i++)
		outlet_configure(session->outlets->pdata[i], &session->settings);
}

void session_set_token(struct session *session, struct span token, struct scope *scope)
{
	scope_ref(scope);
	scope_unref(session->scope);
	session->scope = scope;
	if (token.length == session->settings.token.length &&
	    (token.length == 0 || span_equals(token, session->settings.token)))
		return;
	g_free((char *)session->settings.token.bytes);
	session->settings.token = (struct span){g_memdup2(token.bytes, token.length), token.length};
	configure_outlets(session);
}

void session_set_mode(struct session *session, enum hold_mode mode)
{
	session->settings.has_mode = true;
	session->settings.mode = mode;
	configure_outlets(session);
}

void session_identify(struct session *session, uint64_t identity, uint64_t connection)
{
	session->settings.identity = identity;
	session->settings.connection = connection;
	configure_outlets(session);
}

static nanos early_deadline(const struct publishing *publishing)
{
	return publishing->has_early_sessions
	               ? MAX(owners_awaited_until(publishing), publishing->node->now)
	               : NEVER;
}

nanos sessions_deadline(const struct publishing *publishing)
{
	if (!TAILQ_EMPTY(&publishing->due))
		return publishing->node->now;
	return nanos_earlier(heap_lowest_rank(&publishing->silences), early_deadline(publishing));
}

static void wake_early_sessions(struct publishing *publishing)
{
	struct session *session;

	publishing->has_early_sessions = false;
	LIST_FOREACH(session, &publishing->sessions, among_all)
		replies_mark_due(session);
}

void sessions_run_timers(struct publishing *publishing)
{
	if (early_deadline(publishing) <= publishing->node->now)
		wake_early_sessions(publishing);
	while (!TAILQ_EMPTY(&publishing->due))
		replies_give(TAILQ_FIRST(&publishing->due));
	silences_check(publishing);
}

void sessions_end_direct_writes(struct publishing *publishing)
{
	struct session *session;

	LIST_FOREACH(session, &publishing->sessions, among_all)
		session->shortcut = NULL;
}
