#include "publishing/outlet.h"

#include "publishing/intake.h"
#include "publishing/owner.h"
#include "publishing/stream.h"

/* An outlet leads to an intake here, or by a stream to one elsewhere, or nowhere for now. */
struct outlet {
	struct owner *owner;
	const struct outlet_kind *kind; /* NULL once it is closed */
	void *user;
	struct publisher_settings settings;
	char *token;
	nanos heard_at; /* of the publisher, once it is closed */
	TAILQ_ENTRY(outlet) among_outlets;

	struct buffer requests; /* that are unanswered */
	struct reply_log replies;
	bool was_interrupted; /* so the user is owed a call of resumed() */

	struct intake *intake;
	bool is_running; /* a request that is not kept, as it is answered at once */

	struct stream stream;
	bool is_open;              /* the owner has been sent the settings */
	uint64_t answered;         /* the stream's bytes before `requests` */
	size_t sent;               /* of `requests`, since the link last broke */
	size_t ever_sent;          /* of `requests`, and so perhaps made */
	struct reply_log incoming; /* the part of a reply that has come so far */
};

static struct publishing *publishing_of(const struct outlet *outlet)
{
	return outlet->owner->publishing;
}

static void add_reply(struct outlet *outlet, const struct write_reply *reply)
{
	if (!outlet->kind)
		return;
	reply_log_put(&outlet->replies, reply);
	outlet->kind->has_replies(outlet->user);
}

static void answer_first(struct outlet *outlet, const struct write_reply *reply)
{
	size_t size = record_size(&outlet->requests, 0);

	buffer_consume(&outlet->requests, size, &publishing_of(outlet)->unanswered_bytes);
	outlet->answered += size;
	outlet->sent -= MIN(outlet->sent, size);
	outlet->ever_sent -= MIN(outlet->ever_sent, size);
	add_reply(outlet, reply);
}

static void on_unheld(void *user, struct span item)
{
	struct outlet *outlet = user;

	if (outlet->kind && buffer_length(&outlet->replies.records) > 0)
		reply_log_put_unheld(&outlet->replies, item);
	else if (outlet->kind)
		outlet->kind->unheld(outlet->user, item);
}

static void on_replied(void *user, const struct write_reply *reply)
{
	struct outlet *outlet = user;

	(outlet->is_running ? add_reply : answer_first)(outlet, reply);
}

/* Leaves the intake or the stream. All unanswered requests then count as unsent. */
static void detach(struct outlet *outlet)
{
	struct stream *stream = &outlet->stream;
	nanos now = publishing_of(outlet)->node->now;
	nanos heard_at = outlet->kind ? now : outlet->heard_at;

	if (outlet->intake) {
		intake_lose_touch(outlet->intake, heard_at);
		g_clear_pointer(&outlet->intake, intake_close);
	}
	if (stream->link)
		link_send(stream->link,
		          &(struct message){MESSAGE_CLOSE_STREAM,
		                            .close_stream = {stream->number, now - heard_at}});
	stream_detach(stream);
	buffer_clear(&outlet->incoming.records, NULL);
	outlet->incoming = (struct reply_log){0};
	outlet->answered = outlet->sent = outlet->ever_sent = 0;
	outlet->is_open = false;
}

static void outlet_free(struct outlet *outlet)
{
	detach(outlet);
	TAILQ_REMOVE(&outlet->owner->outlets, outlet, among_outlets);
	buffer_clear(&outlet->requests, &publishing_of(outlet)->unanswered_bytes);
	buffer_clear(&outlet->replies.records, NULL);
	g_free(outlet->token);
	g_free(outlet);
}

/* An intake at this node runs its queued requests even after the outlet has gone. */
static void free_if_done(struct outlet *outlet)
{
	if (!outlet->kind && (buffer_length(&outlet->requests) == 0 ||
	                      (outlet->intake && publishing_of(outlet)->taking == TAKING_WRITES)))
		outlet_free(outlet);
}

static void fail_first(struct outlet *outlet, const char *text)
{
	answer_first(outlet, &(struct write_reply){WRITE_UNAVAILABLE, .error = span_of(text)});
}

/* The owner may have made a request that was sent, so sending it again might make it twice. */
static void fail_sent_requests(struct outlet *outlet)
{
	g_autofree char *text = g_strdup_printf(
		"%s was lost before it answered, so this may or may not have been done",
		outlet->owner->name);

	while (outlet->ever_sent > 0)
		fail_first(outlet, text);
}

static void give_up(struct outlet *outlet)
{
	fail_sent_requests(outlet);
	detach(outlet);
	g_autofree char *text =
		g_strdup_printf("%s is out of reach, so nothing was done", outlet->owner->name);

	while (buffer_length(&outlet->requests) > 0)
		fail_first(outlet, text);
}

static void interrupt(struct outlet *outlet)
{
	struct owner *owner = outlet->owner;

	outlet->was_interrupted = true;
	if (!owner->is_away)
		owner->gives_up_at =
			owner->publishing->node->now + owner->publishing->node->stale_after;
	owner->is_away = true;
}

static void on_cut(struct stream *stream, enum stream_cut how, G_GNUC_UNUSED nanos heard_at)
{
	struct outlet *outlet = OWNER_OF(stream, struct outlet, stream);

	outlet->is_open = false;
	outlet->sent = 0;
	if (how == STREAM_CLOSED)
		fail_sent_requests(outlet);
	if (how != STREAM_BROKEN)
		detach(outlet);
	interrupt(outlet);
	free_if_done(outlet);
}

static void send_settings(struct outlet *outlet)
{
	const struct publisher_settings *settings = &outlet->settings;

	link_send(outlet->stream.link,
	          &(struct message){MESSAGE_OPEN_STREAM,
	                            .open_stream = {outlet->stream.number, settings->key,
	                                            settings->identity, settings->connection,
	                                            settings->has_mode, settings->mode,
	                                            settings->token}});
	outlet->is_open = true;
}

static bool send_requests(struct stream *stream, size_t size)
{
	struct outlet *outlet = OWNER_OF(stream, struct outlet, stream);
	size_t unsent = buffer_length(&outlet->requests) - outlet->sent;

	if (!outlet->is_open) {
		send_settings(outlet);
		return unsent > 0;
	}
	if (unsent == 0)
		return false;
	struct span piece = {outlet->requests.start + outlet->sent, MIN(size, unsent)};

	link_send(stream->link,
	          &(struct message){
			  MESSAGE_REQUESTS,
			  .requests = {stream->number, outlet->answered + outlet->sent, piece}});
	outlet->sent += piece.length;
	outlet->ever_sent = MAX(outlet->ever_sent, outlet->sent);
	return piece.length < unsent;
}

static void configure_intake(const struct outlet *outlet)
{
	intake_limit_items(outlet->intake, outlet->settings.token);
	intake_configure(outlet->intake, &outlet->settings);
}

static void attach(struct outlet *outlet, struct owner_place place)
{
	static const struct stream_kind stream_kind = {SIDE_PUBLISHER, send_requests, on_cut};
	static const struct intake_kind intake_kind = {on_replied, on_unheld};
	struct publishing *publishing = publishing_of(outlet);

	if (place.link) {
		stream_attach(publishing, &outlet->stream, &stream_kind, place.link,
		              ++publishing->last_number);
		return;
	}
	outlet->intake = intake_open(publishing, &intake_kind, outlet);
	configure_intake(outlet);
	intake_queue(outlet->intake, span_between(outlet->requests.start, outlet->requests.end));
}

/* Leads the outlet to where its owner is now. Returns false if that is nowhere. */
static bool follow_owner(struct outlet *outlet)
{
	struct owner_place place = owner_locate(outlet->owner);

	if (!place.is_here && !place.link) {
		interrupt(outlet);
		return false;
	}
	if (place.is_here ? !outlet->intake : outlet->stream.link != place.link) {
		outlet->was_interrupted |= outlet->stream.link != NULL;
		if (outlet->ever_sent > 0)
			fail_sent_requests(outlet);
		detach(outlet);
		attach(outlet, place);
	}
	if (outlet->was_interrupted && outlet->kind)
		outlet->kind->resumed(outlet->user);
	outlet->was_interrupted = false;
	stream_offer(&outlet->stream);
	return true;
}

struct outlet *outlet_open(struct owner *owner, const struct publisher_settings *settings,
                           const struct outlet_kind *kind, void *user)
{
	struct outlet *outlet = g_new(struct outlet, 1);

	*outlet = (struct outlet){.owner = owner, .kind = kind, .user = user};
	TAILQ_INSERT_TAIL(&owner->outlets, outlet, among_outlets);
	outlet_configure(outlet, settings);
	return outlet;
}

void outlet_close(struct outlet *outlet, nanos heard_at)
{
	outlet->kind = NULL;
	outlet->heard_at = heard_at;
	free_if_done(outlet);
}

struct owner *outlet_owner(const struct outlet *outlet)
{
	return outlet->owner;
}

void outlet_configure(struct outlet *outlet, const struct publisher_settings *settings)
{
	g_free(outlet->token);
	outlet->token = g_memdup2(settings->token.bytes, settings->token.length);
	outlet->settings = *settings;
	outlet->settings.token.bytes = outlet->token;
	outlet->is_open = false;
	stream_offer(&outlet->stream);
	if (outlet->intake)
		configure_intake(outlet);
}

static bool run_here(struct outlet *outlet, const struct write_request *request)
{
	outlet->is_running = true;
	bool has_run = intake_run(outlet->intake, request);

	outlet->is_running = false;
	return has_run;
}

ssize_t outlet_submit(struct outlet *outlet, const struct write_request *request, bool may_put_off)
{
	bool is_reached = follow_owner(outlet);
	size_t before = buffer_length(&outlet->requests);

	if (is_reached && outlet->intake && before == 0 && may_put_off)
		return run_here(outlet, request) ? 0 : -1;
	record_put_request(&outlet->requests, request, &publishing_of(outlet)->unanswered_bytes);
	size_t size = buffer_length(&outlet->requests) - before;

	if (is_reached && outlet->intake)
		intake_queue(outlet->intake, (struct span){outlet->requests.start + before, size});
	else if (!is_reached && outlet->owner->gives_up_at == NEVER)
		give_up(outlet);
	return (ssize_t)size;
}

struct reply_log *outlet_replies(struct outlet *outlet)
{
	return &outlet->replies;
}

struct holder *outlet_holder(const struct outlet *outlet)
{
	bool is_direct = outlet->intake && buffer_length(&outlet->requests) == 0 &&
	                 publishing_of(outlet)->taking == TAKING_WRITES;

	return is_direct ? intake_holder(outlet->intake) : NULL;
}

static bool take_incoming(struct outlet *outlet)
{
	struct write_reply reply;
	struct span item;

	for (;;) {
		if (reply_log_take(&outlet->incoming, &reply, &publishing_of(outlet)->parts)) {
			if (outlet->ever_sent == 0)
				return false;
			answer_first(outlet, &reply);
		} else if (reply_log_take_unheld(&outlet->incoming, &item)) {
			on_unheld(outlet, item);
		} else {
			return record_size(&outlet->incoming.records, 0) == 0;
		}
	}
}

/* Replies may still come for a stream that this node has given up. */
bool outlets_receive(struct publishing *publishing, const struct link *link,
                     const struct stream_replies *replies)
{
	struct stream *stream = stream_find(publishing, link, SIDE_PUBLISHER, replies->stream);

	if (!stream)
		return true;
	struct outlet *outlet = OWNER_OF(stream, struct outlet, stream);

	abort_unless_allocated(buffer_append(&outlet->incoming.records, replies->bytes.bytes,
	                                     replies->bytes.length, NULL));
	if (!take_incoming(outlet))
		return false;
	free_if_done(outlet);
	return true;
}

/* `visit` may free the outlet. */
static void each_outlet(const struct owner *owner, void (*visit)(struct outlet *outlet))
{
	for (struct outlet *next, *outlet = TAILQ_FIRST(&owner->outlets); outlet; outlet = next) {
		next = TAILQ_NEXT(outlet, among_outlets);
		visit(outlet);
	}
}

static void leave_source(struct outlet *outlet)
{
	if (!outlet->intake)
		return;
	detach(outlet);
	interrupt(outlet);
}

void outlets_leave_source(struct publishing *publishing)
{
	for (guint i = 0; i < publishing->owners->len; i++)
		each_outlet(publishing->owners->pdata[i], leave_source);
}

static void give_up_if_elsewhere(struct outlet *outlet)
{
	if (outlet->intake)
		return;
	give_up(outlet);
	free_if_done(outlet);
}

void outlets_give_up(struct publishing *publishing)
{
	for (guint i = 0; i < publishing->owners->len; i++)
		each_outlet(publishing->owners->pdata[i], give_up_if_elsewhere);
}

static bool is_back(const struct owner *owner)
{
	struct owner_place place = owner_locate(owner);

	return place.is_here || place.link;
}

static nanos owner_deadline(const struct owner *owner)
{
	if (!owner->is_away)
		return NEVER;
	return is_back(owner) || owner->membership->is_retired ? owner->publishing->node->now
	                                                       : owner->gives_up_at;
}

nanos outlets_deadline(const struct publishing *publishing)
{
	nanos deadline = NEVER;

	for (guint i = 0; i < publishing->owners->len; i++)
		deadline = nanos_earlier(deadline, owner_deadline(publishing->owners->pdata[i]));
	return deadline;
}

static void follow_or_give_up(struct outlet *outlet)
{
	if (!follow_owner(outlet) && !outlet->intake)
		give_up(outlet);
	free_if_done(outlet);
}

/* What the publisher held there has another owner now, or none. */
static void leave_retired_owner(struct outlet *outlet)
{
	give_up(outlet);
	if (outlet->kind)
		outlet->kind->resumed(outlet->user);
	free_if_done(outlet);
}

void outlets_run_timers(struct publishing *publishing)
{
	for (guint i = 0; i < publishing->owners->len; i++) {
		struct owner *owner = publishing->owners->pdata[i];

		if (owner_deadline(owner) > publishing->node->now)
			continue;
		bool is_retired = owner->membership->is_retired;

		owner->is_away = !is_retired && !is_back(owner);
		owner->gives_up_at = NEVER;
		each_outlet(owner, is_retired ? leave_retired_owner : follow_or_give_up);
	}
}

void outlets_clear(struct publishing *publishing)
{
	for (guint i = 0; i < publishing->owners->len; i++)
		each_outlet(publishing->owners->pdata[i], outlet_free);
}
