#include "publishing/stream.h"

/* The streams of one link. It lasts as long as that does. */
struct passage {
	struct publishing *publishing;
	struct link *link;
	GHashTable *streams[SIDES]; /* by their numbers */
	TAILQ_HEAD(, stream) sending;
	TAILQ_ENTRY(passage) among_sending;
	bool is_stopped;
};

static void passage_free(gpointer data)
{
	struct passage *passage = data;

	for (enum stream_side side = 0; side < SIDES; side++)
		g_hash_table_unref(passage->streams[side]);
	g_free(passage);
}

static struct passage *passage_obtain(struct publishing *publishing, struct link *link)
{
	struct passage *passage = g_hash_table_lookup(publishing->passages, link);

	if (passage)
		return passage;
	passage = g_new(struct passage, 1);
	*passage = (struct passage){.publishing = publishing, .link = link};
	for (enum stream_side side = 0; side < SIDES; side++)
		passage->streams[side] = g_hash_table_new(g_int64_hash, g_int64_equal);
	TAILQ_INIT(&passage->sending);
	g_hash_table_insert(publishing->passages, link, passage);
	return passage;
}

void stream_attach(struct publishing *publishing, struct stream *stream,
                   const struct stream_kind *kind, struct link *link, uint64_t number)
{
	*stream = (struct stream){kind, link, passage_obtain(publishing, link), .number = number};
	g_hash_table_insert(stream->passage->streams[kind->side], &stream->number, stream);
}

void stream_offer(struct stream *stream)
{
	struct passage *passage = stream->passage;

	if (!passage || stream->is_sending)
		return;
	if (TAILQ_EMPTY(&passage->sending))
		TAILQ_INSERT_TAIL(&passage->publishing->sending, passage, among_sending);
	TAILQ_INSERT_TAIL(&passage->sending, stream, among_sending);
	stream->is_sending = true;
}

static void withdraw(struct stream *stream)
{
	struct passage *passage = stream->passage;

	if (!stream->is_sending)
		return;
	stream->is_sending = false;
	TAILQ_REMOVE(&passage->sending, stream, among_sending);
	if (TAILQ_EMPTY(&passage->sending))
		TAILQ_REMOVE(&passage->publishing->sending, passage, among_sending);
}

void stream_detach(struct stream *stream)
{
	if (!stream->passage)
		return;
	withdraw(stream);
	g_hash_table_remove(stream->passage->streams[stream->kind->side], &stream->number);
	stream->passage = NULL;
	stream->link = NULL;
}

struct stream *stream_find(const struct publishing *publishing, const struct link *link,
                           enum stream_side side, uint64_t number)
{
	const struct passage *passage = g_hash_table_lookup(publishing->passages, link);

	return passage ? g_hash_table_lookup(passage->streams[side], &number) : NULL;
}

static void cut_side(struct passage *passage, enum stream_side side, enum stream_cut how)
{
	g_autoptr(GList) streams = g_hash_table_get_values(passage->streams[side]);

	for (const GList *each = streams; each; each = each->next) {
		struct stream *stream = each->data;

		if (how != STREAM_BROKEN)
			stream_detach(stream);
		stream->kind->cut(stream, how, passage->link->trunk->heard_at);
	}
}

/* By the time that the link is mended, their publishers may have been told that they failed. */
static void drop_waiting_requests(struct link *link)
{
	for (GList *next, *each = link->pending.head; each; each = next) {
		const struct message *message = each->data;

		next = each->next;
		if (message->kind == MESSAGE_OPEN_STREAM || message->kind == MESSAGE_REQUESTS) {
			g_free(each->data);
			g_queue_delete_link(&link->pending, each);
		}
	}
}

void streams_cut(struct publishing *publishing, struct link *link, enum stream_cut how)
{
	struct passage *passage = how == STREAM_STOPPED
	                                  ? passage_obtain(publishing, link)
	                                  : g_hash_table_lookup(publishing->passages, link);

	if (!passage)
		return;
	passage->is_stopped |= how == STREAM_STOPPED;
	drop_waiting_requests(link);
	cut_side(passage, SIDE_PUBLISHER, how);
	if (how != STREAM_STOPPED)
		cut_side(passage, SIDE_OWNER, how);
	if (how == STREAM_CLOSED)
		g_hash_table_remove(publishing->passages, link);
}

bool streams_are_stopped(const struct publishing *publishing, const struct link *link)
{
	const struct passage *passage = g_hash_table_lookup(publishing->passages, link);

	return passage && passage->is_stopped;
}

void streams_init(struct publishing *publishing)
{
	publishing->passages = g_hash_table_new_full(NULL, NULL, NULL, passage_free);
	TAILQ_INIT(&publishing->sending);
}

void streams_clear(struct publishing *publishing)
{
	g_autoptr(GList) links = g_hash_table_get_keys(publishing->passages);

	for (const GList *each = links; each; each = each->next)
		streams_cut(publishing, each->data, STREAM_CLOSED);
	g_hash_table_unref(publishing->passages);
}

static bool can_send(const struct passage *passage)
{
	return !TAILQ_EMPTY(&passage->sending) && !link_is_broken(passage->link) &&
	       passage->link->pending.length == 0;
}

static struct passage *first_that_can_send(const struct publishing *publishing)
{
	struct passage *passage;

	TAILQ_FOREACH(passage, &publishing->sending, among_sending)
		if (can_send(passage))
			break;
	return passage;
}

nanos streams_deadline(const struct publishing *publishing)
{
	return first_that_can_send(publishing) ? publishing->node->now : NEVER;
}

void streams_send(struct publishing *publishing)
{
	for (struct passage *passage; (passage = first_that_can_send(publishing));) {
		struct stream *stream = TAILQ_FIRST(&passage->sending);
		const struct trunk *trunk = passage->link->trunk;
		size_t room = trunk_can_send(trunk) ? trunk_packet_space(trunk) : 0;

		withdraw(stream);
		if (stream->kind->send(stream, CLAMP(room, SMALLEST_PIECE, LARGEST_PIECE)))
			stream_offer(stream);
	}
}
