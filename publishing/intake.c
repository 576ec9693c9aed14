#include "publishing/intake.h"

#include "core/state/memory.h"
#include "source/journal/journal.h"
#include "source/voiding.h"

struct intake {
	struct publishing *publishing;
	const struct intake_kind *kind; /* NULL once it is closed */
	void *user;
	struct publisher_settings settings; /* without the token */
	struct permit permit;
	char *refusal;
	char *account; /* these two are for holder_limit_items() */
	uint32_t most_items;
	struct holder *holder;
	nanos opened_at; /* since 1970 */
	nanos heard_at;  /* NEVER while the publisher is in touch */

	struct buffer queue;
	size_t looked_ahead; /* the bytes of the queue whose writes the store has been told of */
	bool is_busy;        /* it is runnable, or else it waits */
	struct wait wait;
	TAILQ_ENTRY(intake) among_runnable;
};

struct intake *intake_open(struct publishing *publishing, const struct intake_kind *kind,
                           void *user)
{
	struct intake *intake = g_new(struct intake, 1);

	*intake = (struct intake){.publishing = publishing,
	                          .kind = kind,
	                          .user = user,
	                          .permit = PERMIT_ALL,
	                          .opened_at = publishing->node->since_1970,
	                          .heard_at = NEVER};
	return intake;
}

/*
 * Ends the holds of a publisher that is out of touch, and frees an intake that is closed. Both wait
 * until its queued requests have been run.
 */
static void end_if_due(struct intake *intake)
{
	if (intake->is_busy || (intake->kind && intake->heard_at == NEVER))
		return;
	if (intake->holder)
		holder_close_silent(g_steal_pointer(&intake->holder), intake->heard_at);
	if (intake->kind)
		return;
	buffer_clear(&intake->queue, NULL);
	scope_unref(intake->permit.scope);
	g_free(intake->refusal);
	g_free(intake->account);
	g_free(intake);
}

void intake_close(struct intake *intake)
{
	intake->kind = NULL;
	end_if_due(intake);
}

void intake_lose_touch(struct intake *intake, nanos heard_at)
{
	intake->heard_at = MIN(intake->heard_at, heard_at);
	end_if_due(intake);
}

static void on_unheld(void *user, struct span item)
{
	const struct intake *intake = user;

	if (intake->kind)
		intake->kind->unheld(intake->user, item);
}

static void open_holder(struct intake *intake)
{
	static const struct holder_kind kind = {on_unheld};
	const struct publisher_settings *settings = &intake->settings;

	if (!intake->holder && !intake->refusal)
		intake->holder = holder_reopen(intake->publishing->source, settings->key,
		                               intake->opened_at, &kind, intake);
	if (!intake->holder)
		return;
	holder_limit_items(intake->holder, intake->account, intake->most_items);
	if (settings->identity)
		holder_identify(intake->holder, settings->identity, settings->connection);
}

void intake_limit_items(struct intake *intake, struct span token)
{
	const struct publishing_host *host = &intake->publishing->host;

	g_clear_pointer(&intake->account, g_free);
	if (host->account_of && !intake->refusal)
		intake->account = host->account_of(host->context, token, &intake->most_items);
	if (intake->holder)
		holder_limit_items(intake->holder, intake->account, intake->most_items);
}

void intake_configure(struct intake *intake, const struct publisher_settings *settings)
{
	intake->settings = *settings;
	intake->settings.token = (struct span){0};
	intake->heard_at = NEVER;
	open_holder(intake);
}

/* A publisher that may no longer write cannot keep its items fresh, so its holds end. */
static void refuse_from_now(struct intake *intake, const char *refusal)
{
	intake->refusal = g_strdup(refusal);
	if (intake->holder)
		holder_close_silent(g_steal_pointer(&intake->holder),
		                    intake->publishing->node->now);
}

void intake_permit(struct intake *intake, struct permit permit, const char *refusal)
{
	scope_unref(intake->permit.scope);
	intake->permit = permit;
	g_clear_pointer(&intake->refusal, g_free);
	if (refusal)
		refuse_from_now(intake, refusal);
}

/* Whether the request only voids values from before that time. */
static bool voids_only_before(const struct write_request *request, nanos time)
{
	bool is_void = request->kind == REQUEST_VOID;

	for (size_t i = 0; is_void && i < request->count; i++)
		is_void = request->writes[i].own_time <= time;
	return is_void;
}

/* A token that has expired can still take back what was published in its time. */
static bool is_permitted(struct intake *intake, const struct write_request *request, GError **error)
{
	nanos time = intake->publishing->node->since_1970;

	if (!intake->refusal && time >= intake->permit.until &&
	    !voids_only_before(request, intake->permit.until))
		refuse_from_now(intake, "the token has expired, by the owner's clock");
	if (intake->refusal)
		return error_set(error, "%s", intake->refusal);
	if (time < intake->permit.from)
		return error_set(error, "the token is not valid yet, by the owner's clock");
	if (!intake->holder)
		open_holder(intake);
	return request_is_within(request, intake->permit.scope, error);
}

struct holder *intake_holder(const struct intake *intake)
{
	return intake->holder;
}

static bool make_writes(struct intake *intake, const struct write_request *request,
                        struct write_reply *reply, GError **error)
{
	GArray *outcomes = intake->publishing->parts.outcomes;
	enum write_result result = source_write(intake->publishing->source, intake->holder,
	                                        request->writes, request->count, error);

	if (result != WRITES_MADE) {
		reply->status = WRITE_LATE;
		return result == WRITES_LATE;
	}
	if (outcomes->len < request->count)
		g_array_set_size(outcomes, (guint)request->count);
	for (size_t i = 0; i < request->count; i++)
		g_array_index(outcomes, unsigned, i) = request->writes[i].outcome;
	reply->outcomes = (const void *)outcomes->data;
	reply->count = request->count;
	return true;
}

/* If the whole is refused, makes the writes that are acceptable, and still gives the refusal. */
static bool make_some_writes(struct intake *intake, const struct write_request *request,
                             struct write_reply *reply, GError **error)
{
	if (make_writes(intake, request, reply, error))
		return true;
	if (request->count == 1 || wait_is_needed(*error))
		return false;
	struct write *writes = g_memdup2(request->writes, request->count * sizeof(*writes));
	struct write_request rest = {REQUEST_WRITE, .writes = writes};
	GError *failure = NULL;

	rest.count = source_pick_acceptable(intake->publishing->source, intake->holder, writes,
	                                    request->count);
	if (rest.count > 0 && rest.count < request->count &&
	    !make_writes(intake, &rest, reply, &failure)) {
		g_error_free(*error);
		*error = failure;
	}
	g_free(writes);
	return false;
}

static bool restore(struct intake *intake, const struct write_request *request, unsigned *taken,
                    GError **error)
{
	if (!holder_may_restore(intake->holder, request->restorations, request->count, error))
		return false;
	*taken = (unsigned)holder_restore(intake->holder, request->restorations, request->count);
	return true;
}

/* The reply to a restore or a settle has one outcome, for which `taken` is the space. */
static bool carry_out(struct intake *intake, const struct write_request *request,
                      struct write_reply *reply, unsigned *taken, GError **error)
{
	if (intake->settings.has_mode &&
	    !holder_set_mode(intake->holder, intake->settings.mode, error))
		return false;
	if (request->kind == REQUEST_WRITE)
		return make_writes(intake, request, reply, error);
	if (request->kind == REQUEST_WRITE_SOME)
		return make_some_writes(intake, request, reply, error);
	if (request->kind == REQUEST_VOID)
		return source_void(intake->publishing->source, intake->holder, request->writes,
		                   request->count, error);
	reply->outcomes = taken;
	reply->count = 1;
	return request->kind == REQUEST_SETTLE || restore(intake, request, taken, error);
}

static void send_reply(const struct intake *intake, struct write_reply *reply)
{
	reply->time = source_time(intake->publishing->source);
	reply->history = source_history(intake->publishing->source);
	if (intake->kind)
		intake->kind->replied(intake->user, reply);
}

static void refuse(const struct intake *intake, enum write_status status, const char *text)
{
	send_reply(intake, &(struct write_reply){status, .error = span_of(text)});
}

static enum write_status status_of(const GError *error)
{
	if (error->domain == JOURNAL_ERROR || error->domain == MEMORY_ERROR)
		return WRITE_NOT_STORED;
	return error->domain == SCOPE_ERROR ? WRITE_FORBIDDEN : WRITE_INVALID;
}

bool intake_run(struct intake *intake, const struct write_request *request)
{
	struct write_reply reply = {WRITE_DONE};
	g_autoptr(GError) error = NULL;
	unsigned taken = 0;

	if (!is_permitted(intake, request, &error))
		refuse(intake, WRITE_FORBIDDEN, error->message);
	else if (intake->publishing->source->is_passive)
		refuse(intake, WRITE_UNAVAILABLE,
		       "the source's leader has changed, so nothing was done");
	else if (carry_out(intake, request, &reply, &taken, &error))
		send_reply(intake, &reply);
	else if (wait_is_needed(error))
		return false;
	else
		refuse(intake, status_of(error), error->message);
	return true;
}

static void set_busy(struct intake *intake, bool is_busy)
{
	intake->publishing->busy_intakes += (size_t)is_busy - (size_t)intake->is_busy;
	intake->is_busy = is_busy;
}

static void make_runnable(struct intake *intake)
{
	set_busy(intake, true);
	TAILQ_INSERT_TAIL(&intake->publishing->runnable, intake, among_runnable);
}

bool intake_queue(struct intake *intake, struct span bytes)
{
	if (intake->heard_at != NEVER || buffer_length(&intake->queue) > 2 * (size_t)LARGEST_RECORD)
		return false;
	abort_unless_allocated(buffer_append(&intake->queue, bytes.bytes, bytes.length, NULL));
	if (!intake->is_busy && record_size(&intake->queue, 0))
		make_runnable(intake);
	return true;
}

static void wait_over(struct wait *wait)
{
	make_runnable(OWNER_OF(wait, struct intake, wait));
}

/* Tells the store of the writes behind a waiting one, so that they all share a commit. */
static void look_ahead(struct intake *intake)
{
	struct publishing *publishing = intake->publishing;
	struct write_request request;

	for (size_t size; (size = record_size(&intake->queue, intake->looked_ahead));
	     intake->looked_ahead += size) {
		struct span record = {intake->queue.start + intake->looked_ahead, size};

		if (record_read_request(record, &request, &publishing->parts) &&
		    (request.kind == REQUEST_WRITE || request.kind == REQUEST_WRITE_SOME) &&
		    is_permitted(intake, &request, NULL))
			source_expect_writes(publishing->source, intake->holder, request.writes,
			                     request.count);
	}
}

/* Returns false if it has to wait. */
static bool run_first(struct intake *intake, size_t size)
{
	struct publishing *publishing = intake->publishing;
	struct write_request request;

	if (!record_read_request((struct span){intake->queue.start, size}, &request,
	                         &publishing->parts))
		refuse(intake, WRITE_INVALID, "the request was damaged between the nodes");
	else if (!intake_run(intake, &request))
		return false;
	work_charge(&publishing->node->work, WORK_STEP * MAX(request.count, 1));
	intake->looked_ahead -= MIN(intake->looked_ahead, size);
	buffer_consume(&intake->queue, size, NULL);
	return true;
}

static bool may_go_on(const struct publishing *publishing)
{
	const struct publishing_host *host = &publishing->host;

	return !TAILQ_EMPTY(&publishing->runnable) &&
	       !(host->awaits_readers && host->awaits_readers(host->context));
}

/* The intakes take turns, a request each. */
static void run_next(struct publishing *publishing)
{
	struct intake *intake = TAILQ_FIRST(&publishing->runnable);

	TAILQ_REMOVE(&publishing->runnable, intake, among_runnable);
	if (!run_first(intake, record_size(&intake->queue, 0))) {
		look_ahead(intake);
		wait_start(publishing, &intake->wait, wait_over);
	} else if (record_size(&intake->queue, 0)) {
		make_runnable(intake);
	} else {
		set_busy(intake, false);
		end_if_due(intake);
	}
}

static bool run_slice(struct job *job)
{
	struct publishing *publishing = OWNER_OF(job, struct publishing, intake_job);
	const struct publishing_host *host = &publishing->host;

	if (host->begin_input)
		host->begin_input(host->context);
	while (may_go_on(publishing) && work_remains(&publishing->node->work))
		run_next(publishing);
	if (host->end_input)
		host->end_input(host->context);
	return !may_go_on(publishing);
}

nanos intakes_deadline(const struct publishing *publishing)
{
	bool is_due = may_go_on(publishing) && !job_is_waiting(&publishing->intake_job);

	return is_due ? publishing->node->now : NEVER;
}

void intakes_run(struct publishing *publishing)
{
	if (intakes_deadline(publishing) != NEVER)
		job_start(&publishing->node->work, &publishing->intake_job, run_slice);
}

void intakes_clear(struct publishing *publishing)
{
	job_cancel(&publishing->node->work, &publishing->intake_job);
	for (struct wait *wait; (wait = TAILQ_FIRST(&publishing->waits));) {
		wait_cancel(publishing, wait);
		wait_over(wait);
	}
	for (struct intake *intake; (intake = TAILQ_FIRST(&publishing->runnable));) {
		TAILQ_REMOVE(&publishing->runnable, intake, among_runnable);
		set_busy(intake, false);
		end_if_due(intake);
	}
}
