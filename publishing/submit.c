#include "publishing/submit.h"

#include "publishing/outlet.h"
#include "publishing/owner.h"
#include "publishing/replies.h"

static void on_replies(void *session)
{
	replies_mark_due(session);
}

static void on_unheld(void *session, struct span item)
{
	replies_tell_unheld(session, item);
}

/* The publisher first hears which of its earlier requests have failed. */
static void on_resumed(void *user)
{
	struct session *session = user;

	if (session->settings.identity)
		replies_add_own(session, (struct awaited){.kind = AWAITED_RESTORE},
		                &(struct write_reply){WRITE_DONE});
}

static struct outlet *outlet_to(struct session *session, struct owner *owner)
{
	static const struct outlet_kind kind = {on_replies, on_unheld, on_resumed};

	for (guint i = 0; i < session->outlets->len; i++)
		if (outlet_owner(session->outlets->pdata[i]) == owner)
			return session->outlets->pdata[i];
	struct outlet *outlet = outlet_open(owner, &session->settings, &kind, session);

	g_ptr_array_add(session->outlets, outlet);
	return outlet;
}

struct holder *session_local_holder(const struct session *session)
{
	struct holder *holder = NULL;

	for (guint i = 0; i < session->outlets->len && !holder; i++)
		holder = outlet_holder(session->outlets->pdata[i]);
	return holder;
}

bool session_has_room(struct session *session)
{
	bool is_early = owners_awaited_until(session->publishing);

	session->publishing->has_early_sessions |= is_early;
	session->is_full = is_early || !replies_have_room(session);
	return !session->is_full;
}

void session_submit_tag(struct session *session, void *tag, size_t tag_size)
{
	replies_add_own(session, (struct awaited){.tag = tag, .size = (uint32_t)tag_size},
	                &(struct write_reply){WRITE_DONE});
}

static void wait_over(struct wait *wait)
{
	const struct session *session = OWNER_OF(wait, struct session, wait);

	session->kind->ready(session->user);
}

/* Only a request that goes to one outlet alone can be put off. */
static bool submit_to(struct session *session, struct outlet *outlet,
                      const struct write_request *request, struct awaited awaited)
{
	ssize_t size = outlet_submit(outlet, request, awaited.kind == AWAITED_WHOLE);

	if (size < 0) {
		wait_start(session->publishing, &session->wait, wait_over);
		return false;
	}
	awaited.log = outlet_replies(outlet);
	awaited.size += (uint32_t)size;
	replies_await(session, awaited);
	return true;
}

/* Returns NULL with no error if the request has several owners, and may be divided among them. */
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
struct portion {
	struct outlet *outlet;
	GArray *entries; /* writes or restorations */
};

static struct portion *portion_for(GArray *portions, struct outlet *outlet, guint entry_size)
{
	struct portion portion = {outlet, NULL};

	for (guint i = 0; i < portions->len; i++)
		if (g_array_index(portions, struct portion, i).outlet == outlet)
			return &g_array_index(portions, struct portion, i);
	portion.entries = g_array_new(FALSE, FALSE, entry_size);
	g_array_append_val(portions, portion);
	return &g_array_index(portions, struct portion, portions->len - 1);
}

static void clear_portion(gpointer portion)
{
	g_array_unref(((struct portion *)portion)->entries);
}

static void add_entry(struct session *session, GArray *portions, struct span name,
                      const void *entry, guint size)
{
	struct owner *owner = scope_allows(session->scope, name)
	                              ? owner_of(session->publishing, name, NULL)
	                              : NULL;

	if (owner)
		g_array_append_vals(portion_for(portions, outlet_to(session, owner), size)->entries,
		                    entry, 1);
	else
		replies_tell_unheld(session, name);
}

/* Each entry goes to its item's owner, and a change of settings to every owner. */
static GArray *divide(struct session *session, const struct write_request *request)
{
	GArray *portions = g_array_new(FALSE, FALSE, sizeof(struct portion));

	g_array_set_clear_func(portions, clear_portion);
	for (guint i = 0; request->kind == REQUEST_SETTLE && i < session->outlets->len; i++)
		if (!outlet_owner(session->outlets->pdata[i])->membership->is_retired)
			portion_for(portions, session->outlets->pdata[i], 1);
	for (size_t i = 0; i < request->count; i++)
		if (request->kind != REQUEST_RESTORE)
			add_entry(session, portions, request->writes[i].name, &request->writes[i],
			          sizeof(struct write));
		else
			add_entry(session, portions, request->restorations[i].name,
			          &request->restorations[i], sizeof(struct restoration));
	return portions;
}

static bool submit_portions(struct session *session, const struct write_request *request,
                            struct awaited whole)
{
	g_autoptr(GArray) portions = divide(session, request);
	bool is_taken = true;

	if (portions->len == 0)
		replies_add_own(session, whole, &(struct write_reply){WRITE_DONE});
	if (portions->len > 1)
		whole.kind = AWAITED_LAST_PART;
	for (guint i = 0; i < portions->len; i++) {
		const struct portion *portion = &g_array_index(portions, struct portion, i);
		struct write_request part = {request->kind, .count = portion->entries->len};

		if (part.kind != REQUEST_RESTORE)
			part.writes = (void *)portion->entries->data;
		else
			part.restorations = (void *)portion->entries->data;
		is_taken = submit_to(session, portion->outlet, &part,
		                     i + 1 < portions->len ? (struct awaited){.kind = AWAITED_PART}
		                                           : whole);
	}
	return is_taken;
}

static bool submit_writes(struct session *session, const struct write_request *request,
                          struct awaited awaited)
{
	g_autoptr(GError) error = NULL;
	bool is_allowed = request_is_within(request, session->scope, &error);
	struct owner *owner = is_allowed ? sole_owner(session, request, &error) : NULL;

	if (owner)
		return submit_to(session, outlet_to(session, owner), request, awaited);
	if (!error)
		return submit_portions(session, request, awaited);
	struct write_reply refusal = {is_allowed ? WRITE_INVALID : WRITE_FORBIDDEN,
	                              .error = span_of(error->message)};

	if (request->kind != REQUEST_WRITE_SOME) {
		replies_add_own(session, awaited, &refusal);
		return true;
	}
	replies_add_own(session, (struct awaited){.kind = AWAITED_PART}, &refusal);
	awaited.kind = AWAITED_LAST_PART;
	return submit_portions(session, request, awaited);
}

bool session_submit(struct session *session, const struct write_request *request, void *tag,
                    size_t tag_size)
{
	struct awaited awaited = {.tag = tag, .size = (uint32_t)tag_size};
	bool was_idle = session_is_idle(session);
	bool has_writes = request->kind == REQUEST_WRITE || request->kind == REQUEST_WRITE_SOME;

	if (!session_has_room(session) ||
	    !(has_writes ? submit_writes : submit_portions)(session, request, awaited))
		return false;
	if (was_idle && session->is_due)
		replies_give(session);
	if (session_is_idle(session))
		session->shortcut = session_local_holder(session);
	return true;
}

void session_expect_writes(struct session *session, struct write *writes, size_t count)
{
	const struct holder *holder = session_local_holder(session);
	struct write_request request = {REQUEST_WRITE, count, .writes = writes};

	if (holder && request_is_within(&request, session->scope, NULL))
		source_expect_writes(session->publishing->source, holder, writes, count);
}
