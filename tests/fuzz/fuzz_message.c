/* Whatever another node may send, into a source and into a repository. */
#include "core/protocol/codec.h"
#include "repository/repository.h"
#include "source/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_LINKS = 4 };

/* A transport is a slot, which holds its link for as long as that lasts. */
static struct link *slots[MOST_LINKS];
static struct link *beyond_the_slots;

static void *take_slot(void *context, struct link *link, const char *address)
{
	for (size_t i = 1; i < MOST_LINKS; i++) {
		if (!slots[i]) {
			slots[i] = link;
			return &slots[i];
		}
	}
	return &beyond_the_slots;
}

static struct codec *encoder;

static struct send_result encode(void *transport, const struct message *message)
{
	g_autofree char *bytes = g_malloc(codec_size_bound(message));
	size_t size = codec_encode(encoder, message, bytes) - bytes;

	return (struct send_result){size * 50, .is_full = size % 8 == 0};
}

static void free_slot(void *transport)
{
	*(struct link **)transport = NULL;
}

static void fill_slot(void *transport, struct link *link)
{
	*(struct link **)transport = link;
}

static struct node *start_node(bool is_source)
{
	static const struct node_host host = {
		NULL, take_slot, encode, free_slot, .reset = free_slot, .hand_over = fill_slot};

	if (is_source)
		return source_node(source_new(
			&(struct source_options){.node.degree = 2, .epoch = 1, .address = "s"},
			&host));
	struct repository *repository = repository_new(
		&(struct repository_options){
			.node.degree = 2, .address = "r", .source_address = "s"},
		&host);

	repository_want(repository, span_of("X@1%"), NULL);
	return repository_node(repository);
}

/* After the first byte come records: a byte for the slot and the wait, a length, a message. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	encoder = codec_new();
	struct codec *decoder = codec_new();
	struct node *node = start_node(size > 0 && data[0] % 2);
	struct message message;
	nanos now = SECOND;

	for (size_t at = 1; at + 2 <= size && at + 2 + data[at + 1] <= size;
	     at += 2 + data[at + 1]) {
		struct link **slot = &slots[data[at] % MOST_LINKS];

		now += data[at] / MOST_LINKS * 10 * MILLISECOND;
		node_set_time(node, now, now);
		node_run_timers(node);
		if (!*slot)
			*slot = link_accept(node, slot);
		if (codec_decode(decoder, (struct span){(const char *)data + at + 2, data[at + 1]},
		                 &message, NULL) > 0)
			link_receive(*slot, &message);
		else
			link_resume(*slot);
	}
	node_free(node);
	codec_free(encoder);
	codec_free(decoder);
	return 0;
}
