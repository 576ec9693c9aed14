#include "publishing/stream.h"

/* The streams of one link. The set lasts as long as the link does. */
struct stream_set {
	struct publishing *publishing;
	struct link *link;
	GHashTable *streams[SIDES]; /* by their numbers */
	TAILQ_HEAD(, stream) sending;
	TAILQ_ENTRY(stream_set) among_sending;
	bool is_stopped;
};

static void set_free(gpointer data)
{
	struct stream_set *set = data;

	for (enum stream_side side = 0; side < SIDES; side++)
		g_hash_table_unref(set->streams[side]);
	g_free(set);
}

static struct stream_set *set_obtain(struct publishing *publishing, struct link *link)
{
	struct stream_set *set = g_hash_table_lookup(publishing->stream_sets, link);

	if (set)
		return set;
	set = g_new(struct stream_set, 1);
	*set = (struct stream_set){.publishing = publishing, .link = link};
	for (enum stream_side side = 0; side < SIDES; side++)
		set->streams[side] = g_hash_table_new(g_int64_hash, g_int64_equal);
	TAILQ_INIT(&set->sending);
	g_hash_table_insert(publishing->stream_sets, link, set);
	return set;
}

void stream_attach(struct publishing *publishing, struct stream *stream,
                   const struct stream_kind *kind, struct link *link, uint64_t number)
{
	*stream = (struct stream){kind, link, set_obtain(publishing, link), .number = number};
	g_hash_table_insert(stream->set->streams[kind->side], &stream->number, stream);
}

void stream_offer(struct stream *stream)
{
	struct stream_set *set = stream->set;

	if (!set || stream->is_sending)
		return;
	if (TAILQ_EMPTY(&set->sending))
		TAILQ_INSERT_TAIL(&set->publishing->sending, set, among_sending);
	TAILQ_INSERT_TAIL(&set->sending, stream, among_sending);
	stream->is_sending = true;
}

static void withdraw(struct stream *stream)
{
	struct stream_set *set = stream->set;

	if (!stream->is_sending)
		return;
	stream->is_sending = false;
	TAILQ_REMOVE(&set->sending, stream, among_sending);
	if (TAILQ_EMPTY(&set->sending))
		TAILQ_REMOVE(&set->publishing->sending, set, among_sending);
}

void stream_detach(struct stream *stream)
{
	if (!stream->set)
		return;
	withdraw(stream);
	g_hash_table_remove(stream->set->streams[stream->kind->side], &stream->number);
	stream->set = NULL;
	stream->link = NULL;
}

struct stream *stream_find(const struct publishing *publishing, const struct link *link,
                           enum stream_side side, uint64_t number)
{
	const struct stream_set *set = g_hash_table_lookup(publishing->stream_sets, link);

	return set ? g_hash_table_lookup(set->streams[side], &number) : NULL;
}

static void cut_side(struct stream_set *set, enum stream_side side, enum stream_cut how)
{
	g_autoptr(GList) streams = g_hash_table_get_values(set->streams[side]);

	for (const GList *each = streams; each; each = each->next) {
		struct stream *stream = each->data;

		if (how != STREAM_BROKEN)
			stream_detach(stream);
		stream->kind->cut(stream, how, set->link->trunk->heard_at);
	}
}

/* By the time that the link is mended, the publishers may have been told that these failed. */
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
	struct stream_set *set = how == STREAM_STOPPED
	                                 ? set_obtain(publishing, link)
	                                 : g_hash_table_lookup(publishing->stream_sets, link);

	if (!set)
		return;
	set->is_stopped |= how == STREAM_STOPPED;
	drop_waiting_requests(link);
	cut_side(set, SIDE_PUBLISHER, how);
	if (how != STREAM_STOPPED)
		cut_side(set, SIDE_OWNER, how);
	if (how == STREAM_CLOSED)
		g_hash_table_remove(publishing->stream_sets, link);
}

bool streams_are_stopped(const struct publishing *publishing, const struct link *link)
{
	const struct stream_set *set = g_hash_table_lookup(publishing->stream_sets, link);

	return set && set->is_stopped;
}

void streams_init(struct publishing *publishing)
{
	publishing->stream_sets = g_hash_table_new_full(NULL, NULL, NULL, set_free);
	TAILQ_INIT(&publishing->sending);
}

void streams_clear(struct publishing *publishing)
{
	g_autoptr(GList) links = g_hash_table_get_keys(publishing->stream_sets);

	for (const GList *each = links; each; each = each->next)
		streams_cut(publishing, each->data, STREAM_CLOSED);
	g_hash_table_unref(publishing->stream_sets);
}

static bool can_send(const struct stream_set *set)
{
	return !TAILQ_EMPTY(&set->sending) && !link_is_broken(set->link) &&
	       set->link->pending.length == 0;
}

static struct stream_set *first_that_can_send(const struct publishing *publishing)
{
	struct stream_set *set;

	TAILQ_FOREACH(set, &publishing->sending, among_sending)
		if (can_send(set))
			break;
	return set;
}

nanos streams_deadline(const struct publishing *publishing)
{
	return first_that_can_send(publishing) ? publishing->node->now : NEVER;
}

void streams_send(struct publishing *publishing)
{
	for (struct stream_set *set; (set = first_that_can_send(publishing));) {
		struct stream *stream = TAILQ_FIRST(&set->sending);
		const struct trunk *trunk = set->link->trunk;
		size_t room = trunk_can_send(trunk) ? trunk_packet_space(trunk) : 0;

		withdraw(stream);
		if (stream->kind->send(stream, CLAMP(room, SMALLEST_PIECE, LARGEST_PIECE)))
			stream_offer(stream);
	}
}
