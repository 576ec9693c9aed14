#include "publishing/visitor.h"

#include "publishing/intake.h"
#include "publishing/stream.h"
#include "source/standby/replica.h"

struct visitor {
	struct stream stream;
	struct intake *intake;
	GBytes *token;
	uint64_t received; /* the bytes of its requests so far */
	struct reply_log replies;
	LIST_ENTRY(visitor) among_all;
};

static void visitor_free(struct visitor *visitor)
{
	stream_detach(&visitor->stream);
	intake_close(visitor->intake);
	buffer_clear(&visitor->replies.records, NULL);
	g_bytes_unref(visitor->token);
	LIST_REMOVE(visitor, among_all);
	g_free(visitor);
}

static void on_replied(void *user, const struct write_reply *reply)
{
	struct visitor *visitor = user;

	reply_log_put(&visitor->replies, reply);
	stream_offer(&visitor->stream);
}

static void on_unheld(void *user, struct span item)
{
	struct visitor *visitor = user;

	reply_log_put_unheld(&visitor->replies, item);
	stream_offer(&visitor->stream);
}

static bool send_replies(struct stream *stream, size_t size)
{
	struct buffer *records = &OWNER_OF(stream, struct visitor, stream)->replies.records;
	struct span piece = {records->start, MIN(size, buffer_length(records))};

	if (piece.length > 0)
		link_send(stream->link,
		          &(struct message){MESSAGE_REPLIES, .replies = {stream->number, piece}});
	buffer_consume(records, piece.length, NULL);
	return buffer_length(records) > 0;
}

static void on_cut(struct stream *stream, enum stream_cut how, nanos heard_at)
{
	struct visitor *visitor = OWNER_OF(stream, struct visitor, stream);

	intake_lose_touch(visitor->intake, heard_at);
	if (how == STREAM_CLOSED)
		visitor_free(visitor);
}

static struct visitor *visitor_new(struct publishing *publishing, struct link *link,
                                   uint64_t number)
{
	static const struct stream_kind stream_kind = {SIDE_OWNER, send_replies, on_cut};
	static const struct intake_kind intake_kind = {on_replied, on_unheld};
	struct visitor *visitor = g_new0(struct visitor, 1);

	stream_attach(publishing, &visitor->stream, &stream_kind, link, number);
	visitor->intake = intake_open(publishing, &intake_kind, visitor);
	LIST_INSERT_HEAD(&publishing->visitors, visitor, among_all);
	return visitor;
}

static struct visitor *visitor_find(const struct publishing *publishing, const struct link *link,
                                    uint64_t number)
{
	struct stream *stream = stream_find(publishing, link, SIDE_OWNER, number);

	return stream ? OWNER_OF(stream, struct visitor, stream) : NULL;
}

static void check_token(const struct publishing *publishing, struct visitor *visitor)
{
	const struct publishing_host *host = &publishing->host;
	struct span token = {g_bytes_get_data(visitor->token, NULL),
	                     g_bytes_get_size(visitor->token)};
	struct permit permit = PERMIT_ALL;
	g_autoptr(GError) error = NULL;

	if (host->may_publish)
		host->may_publish(host->context, token, &permit, &error);
	intake_permit(visitor->intake, permit, error ? error->message : NULL);
	intake_limit_items(visitor->intake, token);
}

void visitors_review_tokens(struct publishing *publishing)
{
	struct visitor *visitor;

	LIST_FOREACH(visitor, &publishing->visitors, among_all)
		check_token(publishing, visitor);
}

static bool take_open(struct publishing *publishing, struct link *link,
                      const struct stream_opening *open)
{
	struct visitor *visitor = visitor_find(publishing, link, open->stream);

	if (!open->key || open->mode > HOLD_ALL)
		return false;
	if (!visitor)
		visitor = visitor_new(publishing, link, open->stream);
	g_bytes_unref(visitor->token);
	visitor->token = g_bytes_new(open->token.bytes, open->token.length);
	check_token(publishing, visitor);
	intake_configure(visitor->intake,
	                 &(struct publisher_settings){open->key, open->identity, open->connection,
	                                              open->has_mode,
	                                              .mode = (enum hold_mode)open->mode});
	return true;
}

/* After a break all unanswered requests come again, so bytes that came before are skipped. */
static bool take_requests(struct visitor *visitor, const struct stream_requests *requests)
{
	if (!visitor || requests->offset > visitor->received)
		return false;
	uint64_t known = visitor->received - requests->offset;

	if (known >= requests->bytes.length)
		return true;
	visitor->received += requests->bytes.length - known;
	return intake_queue(visitor->intake, span_after(requests->bytes, known));
}

static void take_close(struct visitor *visitor, nanos silence)
{
	if (!visitor)
		return;
	intake_lose_touch(visitor->intake, visitor->stream.link->node->now - silence);
	visitor_free(visitor);
}

static void tell_of_stop(struct link *link)
{
	link_send(link, &(struct message){.kind = MESSAGE_STOPPED});
}

bool visitors_receive(struct publishing *publishing, struct link *link,
                      const struct message *message)
{
	if (!publishing->source)
		return false;
	if (message->kind == MESSAGE_CLOSE_STREAM)
		take_close(visitor_find(publishing, link, message->close_stream.stream),
		           message->close_stream.silence);
	else if (publishing->taking == TAKING_WRITES && message->kind == MESSAGE_OPEN_STREAM)
		return take_open(publishing, link, &message->open_stream);
	else if (publishing->taking == TAKING_WRITES)
		return take_requests(visitor_find(publishing, link, message->requests.stream),
		                     &message->requests);
	else if (publishing->taking == TAKING_NOTHING && message->kind == MESSAGE_OPEN_STREAM)
		tell_of_stop(link);
	return true;
}

static bool may_bring_writes(const struct source *source, const struct link *link)
{
	if (link->membership == &source->membership)
		return link->peer;
	return source->replica && replica_takes_writes_on(source->replica, link);
}

/* The other node retries whatever is unanswered at MESSAGE_STOPPED, so all replies go first. */
void visitors_dismiss(struct publishing *publishing)
{
	const struct node *node = publishing->node;
	struct link *link;

	if (!publishing->source)
		return;
	for (struct visitor *next, *each = LIST_FIRST(&publishing->visitors); each; each = next) {
		next = LIST_NEXT(each, among_all);
		while (send_replies(&each->stream, LARGEST_PIECE))
			continue;
		visitor_free(each);
	}
	publishing->unheard_until = node->now + node->stale_after / 4;
	TAILQ_FOREACH(link, &node->links, entry) {
		if (!may_bring_writes(publishing->source, link))
			continue;
		tell_of_stop(link);
		if (!link_is_broken(link))
			g_hash_table_add(publishing->unheard, link);
	}
}
