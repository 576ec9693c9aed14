#include "publishing/session.h"

#include "publishing/outlet.h"
#include "publishing/owner.h"

enum turn_kind {
	TURN_REPLY,
	TURN_PART,      /* of a reply that several owners give */
	TURN_LAST_PART, /* which has the tag */
	TURN_RESTORE,   /* for should_restore() */
};

struct turn {
	struct reply_log *log; /* where its reply will be */
	void *tag;
	uint32_t size;
	enum turn_kind kind;
};

/* The parts of a reply so far: the sum of their outcomes, or the first error. */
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

static void mark_due(void *user)
{
	struct session *session = user;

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

static struct turn *first_turn(const struct session *session)
{
	return session_is_idle(session) ? NULL : (struct turn *)(void *)session->turns.start;
}

static void add_turn(struct session *session, struct turn turn)
{
	if (buffer_space(&session->turns) < sizeof(turn))
		abort_unless_allocated(buffer_reserve(&session->turns, sizeof(turn), NULL));
	session->turns.end = mempcpy(session->turns.end, &turn, sizeof(turn));
	session->unanswered_bytes += turn.size;
	session->shortcut = NULL;
}

static void add_own_turn(struct session *session, struct turn turn, const struct write_reply *reply)
{
	turn.log = &session->own_replies;
	reply_log_put(turn.log, reply);
	add_turn(session, turn);
	mark_due(session);
}

static void on_unheld(void *user, struct span item)
{
	const struct session *session = user;

	if (session->settings.identity)
		session->kind->unheld(session->owner, item);
}

/* The publisher first hears which of its earlier requests have failed. */
static void on_resumed(void *user)
{
	struct session *session = user;

	if (session->settings.identity)
		add_own_turn(session, (struct turn){.kind = TURN_RESTORE},
		             &(struct write_reply){WRITE_DONE});
}

static struct outlet *outlet_to(struct session *session, struct owner *owner)
{
	static const struct outlet_kind kind = {mark_due, on_unheld, on_resumed};

	for (guint i = 0; i < session->outlets->len; i++)
		if (outlet_owner(session->outlets->pdata[i]) == owner)
			return session->outlets->pdata[i];
	struct outlet *outlet = outlet_open(owner, &session->settings, &kind, session);

	g_ptr_array_add(session->outlets, outlet);
	return outlet;
}

static struct holder *holder_here(const struct session *session)
{
	struct holder *holder = NULL;

	for (guint i = 0; i < session->outlets->len && !holder; i++)
		holder = outlet_holder(session->outlets->pdata[i]);
	return holder;
}

struct session *session_open(struct publishing *publishing, const struct session_kind *kind,
                             void *owner)
{
	struct session *session = g_new(struct session, 1);

	*session = (struct session){.publishing = publishing,
	                            .kind = kind,
	                            .owner = owner,
	                            .settings.key = ++publishing->last_number,
	                            .outlets = g_ptr_array_new()};
	LIST_INSERT_HEAD(&publishing->sessions, session, among_all);
	return session;
}

struct session *session_open_like(const struct session *model, const struct session_kind *kind,
                                  void *owner)
{
	struct session *session = session_open(model->publishing, kind, owner);

	session_set_token(session, session_token(model), model->scope);
	return session;
}

void session_close(struct session *session)
{
	struct publishing *publishing = session->publishing;
	nanos heard_at = session->has_fallen_silent ? session->heard_at : publishing->node->now;

	for (const struct turn *turn; (turn = first_turn(session));
	     buffer_skip(&session->turns, sizeof(*turn)))
		if (turn->kind == TURN_REPLY || turn->kind == TURN_LAST_PART)
			session->kind->replied(session->owner, turn->tag, NULL);
	for (guint i = 0; i < session->outlets->len; i++)
		outlet_close(session->outlets->pdata[i], heard_at);
	unmark_due(session);
	wait_cancel(publishing, &session->wait);
	heap_remove(&publishing->silences, &session->silence);
	LIST_REMOVE(session, among_all);
	g_ptr_array_unref(session->outlets);
	buffer_clear(&session->turns, NULL);
	buffer_clear(&session->own_replies.records, NULL);
	g_clear_pointer(&session->sum, sum_free);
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

static void add_to_sum(struct session *session, const struct write_reply *part)
{
	struct sum *sum = session->sum = session->sum ? session->sum : g_new0(struct sum, 1);

	sum->outcome += (unsigned)write_reply_sum(part);
	sum->is_any_done |= part->status == WRITE_DONE && part->count > 0;
	if (part->status == WRITE_DONE || sum->error)
		return;
	sum->status = part->status;
	sum->error = g_strndup(part->error.bytes, part->error.length);
}

static void give_sum(struct session *session, void *tag, const struct write_reply *last)
{
	struct sum *sum = g_steal_pointer(&session->sum);
	g_autofree char *error =
		g_strconcat(sum->error && sum->is_any_done ? "done at other sources only: " : "",
	                    sum->error, NULL);

	session->kind->replied(session->owner, tag,
	                       &(struct write_reply){sum->status, span_of(error), 1, &sum->outcome,
	                                             last->time, last->history});
	sum_free(sum);
}

static void give(struct session *session, const struct turn *turn, const struct write_reply *reply)
{
	struct write_reply discreet;

	/* The cause tells of the owner's disk or memory, which a narrow token may not see. */
	if (reply->status == WRITE_NOT_STORED && session->scope) {
		discreet = *reply;
		discreet.error = span_of("the source cannot store this now; try again later");
		reply = &discreet;
	}
	if (turn->kind == TURN_REPLY)
		session->kind->replied(session->owner, turn->tag, reply);
	else if (turn->kind == TURN_RESTORE)
		session->kind->should_restore(session->owner);
	else
		add_to_sum(session, reply);
	if (turn->kind == TURN_LAST_PART)
		give_sum(session, turn->tag, reply);
}

static bool is_within_limits(const struct session *session, size_t part)
{
	return session_is_idle(session) ||
	       (buffer_length(&session->turns) <
	                MAX_UNANSWERED_REQUESTS * sizeof(struct turn) / part &&
	        session->unanswered_bytes < MAX_UNANSWERED_BYTES / part &&
	        session->publishing->unanswered_bytes < MAX_UNANSWERED_BYTES_IN_ALL);
}

static void give_replies(struct session *session)
{
	struct write_reply reply;
	struct span item;

	unmark_due(session);
	while (first_turn(session) &&
	       reply_log_take(first_turn(session)->log, &reply, &session->publishing->parts)) {
		struct turn turn = *first_turn(session);

		buffer_skip(&session->turns, sizeof(turn));
		session->unanswered_bytes -= turn.size;
		give(session, &turn, &reply);
		while (reply_log_take_unheld(turn.log, &item))
			on_unheld(session, item);
	}
	if (session->is_full && is_within_limits(session, 2)) {
		session->is_full = false;
		session->kind->ready(session->owner);
	}
}

bool session_has_room(struct session *session)
{
	bool is_early = owners_awaited_until(session->publishing);

	session->publishing->has_early_sessions |= is_early;
	session->is_full = is_early || !is_within_limits(session, 1);
	return !session->is_full;
}

void session_submit_tag(struct session *session, void *tag, size_t tag_size)
{
	add_own_turn(session, (struct turn){.tag = tag, .size = (uint32_t)tag_size},
	             &(struct write_reply){WRITE_DONE});
}

static void wait_over(struct wait *wait)
{
	const struct session *session = OWNER_OF(wait, struct session, wait);

	session->kind->ready(session->owner);
}

/* Only a request that goes to one outlet alone can be put off. */
static bool submit_to(struct session *session, struct outlet *outlet,
                      const struct write_request *request, struct turn turn)
{
	ssize_t size = outlet_submit(outlet, request, turn.kind == TURN_REPLY);

	if (size < 0) {
		wait_start(session->publishing, &session->wait, wait_over);
		return false;
	}
	turn.log = outlet_replies(outlet);
	turn.size += (uint32_t)size;
	add_turn(session, turn);
	return true;
}

/* NULL with no error stands for several owners, each of which may be given its own writes. */
static struct owner *sole_owner(struct session *session, const struct write_request *request,
                                GError **error)
{
	const struct write *first = request->writes;
	struct owner *owner = owner_of(session->publishing, first->name, error);
	bool has_several = false;

	for (const struct write *each = first + 1; owner && each < first + request->count; each++) {
		const struct owner *other = owner_of(session->publishing, each->name, error);

		if (!other)
			return NULL;
		has_several |= other != owner;
		if (has_several && !request->is_divisible) {
			error_set(error,
			          "one batch cannot span sources: %s belongs to the source %s, and "
			          "%s to the source %s",
			          quote_span(first->name).text, quote(owner->membership->name).text,
			          quote_span(each->name).text, quote(other->membership->name).text);
			return NULL;
		}
	}
	return has_several ? NULL : owner;
}

/* What goes to one outlet, of a request that may go to several. */
struct share {
	struct outlet *outlet;
	GArray *parts; /* writes or restorations */
};

static struct share *share_of(GArray *shares, struct outlet *outlet, guint part_size)
{
	struct share share = {outlet, NULL};

	for (guint i = 0; i < shares->len; i++)
		if (g_array_index(shares, struct share, i).outlet == outlet)
			return &g_array_index(shares, struct share, i);
	share.parts = g_array_new(FALSE, FALSE, part_size);
	g_array_append_val(shares, share);
	return &g_array_index(shares, struct share, shares->len - 1);
}

static void clear_share(gpointer share)
{
	g_array_unref(((struct share *)share)->parts);
}

static void share_part(struct session *session, GArray *shares, struct span name, const void *part,
                       guint size)
{
	struct owner *owner = scope_allows(session->scope, name)
	                              ? owner_of(session->publishing, name, NULL)
	                              : NULL;

	if (owner)
		g_array_append_vals(share_of(shares, outlet_to(session, owner), size)->parts, part,
		                    1);
	else
		on_unheld(session, name);
}

/* Each part goes to its item's owner, and a change of settings to every owner. */
static GArray *share_out(struct session *session, const struct write_request *request)
{
	GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct share));

	g_array_set_clear_func(shares, clear_share);
	for (guint i = 0; request->kind == REQUEST_SETTLE && i < session->outlets->len; i++)
		if (!outlet_owner(session->outlets->pdata[i])->membership->is_retired)
			share_of(shares, session->outlets->pdata[i], 1);
	for (size_t i = 0; i < request->count; i++)
		if (request->kind != REQUEST_RESTORE)
			share_part(session, shares, request->writes[i].name, &request->writes[i],
			           sizeof(struct write));
		else
			share_part(session, shares, request->restorations[i].name,
			           &request->restorations[i], sizeof(struct restoration));
	return shares;
}

static bool submit_shares(struct session *session, const struct write_request *request,
                          struct turn whole)
{
	g_autoptr(GArray) shares = share_out(session, request);
	bool is_taken = true;

	if (shares->len == 0)
		add_own_turn(session, whole, &(struct write_reply){WRITE_DONE});
	if (shares->len > 1)
		whole.kind = TURN_LAST_PART;
	for (guint i = 0; i < shares->len; i++) {
		const struct share *share = &g_array_index(shares, struct share, i);
		struct write_request part = {request->kind, .count = share->parts->len};

		if (part.kind != REQUEST_RESTORE)
			part.writes = (void *)share->parts->data;
		else
			part.restorations = (void *)share->parts->data;
		is_taken =
			submit_to(session, share->outlet, &part,
		                  i + 1 < shares->len ? (struct turn){.kind = TURN_PART} : whole);
	}
	return is_taken;
}

static bool submit_writes(struct session *session, const struct write_request *request,
                          struct turn turn)
{
	g_autoptr(GError) error = NULL;
	bool is_allowed = request_is_within(request, session->scope, &error);
	struct owner *owner = is_allowed ? sole_owner(session, request, &error) : NULL;

	if (owner)
		return submit_to(session, outlet_to(session, owner), request, turn);
	if (!error)
		return submit_shares(session, request, turn);
	struct write_reply refusal = {is_allowed ? WRITE_INVALID : WRITE_FORBIDDEN,
	                              .error = span_of(error->message)};

	if (request->kind != REQUEST_WRITE_SOME) {
		add_own_turn(session, turn, &refusal);
		return true;
	}
	add_own_turn(session, (struct turn){.kind = TURN_PART}, &refusal);
	turn.kind = TURN_LAST_PART;
	return submit_shares(session, request, turn);
}

bool session_submit(struct session *session, const struct write_request *request, void *tag,
                    size_t tag_size)
{
	struct turn turn = {.tag = tag, .size = (uint32_t)tag_size};
	bool was_idle = session_is_idle(session);
	bool has_writes = request->kind == REQUEST_WRITE || request->kind == REQUEST_WRITE_SOME;

	if (!session_has_room(session) ||
	    !(has_writes ? submit_writes : submit_shares)(session, request, turn))
		return false;
	if (was_idle && session->is_due)
		give_replies(session);
	if (session_is_idle(session))
		session->shortcut = holder_here(session);
	return true;
}

void session_expect_writes(struct session *session, struct write *writes, size_t count)
{
	const struct holder *holder = holder_here(session);
	struct write_request request = {REQUEST_WRITE, count, .writes = writes};

	if (holder && request_is_within(&request, session->scope, NULL))
		source_expect_writes(session->publishing->source, holder, writes, count);
}

/*
 * Silence is timed in eighths of --stale-after. A publisher that pings does so every two eighths.
 * After seven of silence it is suspect, and after eight it is closed; the last lets a stalled node
 * read the pings that wait.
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

/* What it holds at other nodes is not known here. */
static bool may_hold_any(const struct session *session)
{
	const struct holder *holder = holder_here(session);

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
		session->kind->silent(session->owner);
	} else {
		session->is_suspect = now >= suspect_at;
	}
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
		mark_due(session);
}

void sessions_run_timers(struct publishing *publishing)
{
	if (early_deadline(publishing) <= publishing->node->now)
		wake_early_sessions(publishing);
	while (!TAILQ_EMPTY(&publishing->due))
		give_replies(TAILQ_FIRST(&publishing->due));
	while (heap_lowest_rank(&publishing->silences) <= publishing->node->now)
		check_silence(OWNER_OF(heap_at(&publishing->silences, 0), struct session, silence));
}

void sessions_end_direct_writes(struct publishing *publishing)
{
	struct session *session;

	LIST_FOREACH(session, &publishing->sessions, among_all)
		session->shortcut = NULL;
}
