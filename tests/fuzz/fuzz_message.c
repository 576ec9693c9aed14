/* Whatever another node may send, into a source and into a repository. */
#include "core/protocol/codec.h"
#include "federation/federation.h"
#include "publishing/publishing.h"
#include "source/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_TRUNKS = 4 };

/* A transport is a slot, which holds its trunk for as long as that lasts. */
static struct trunk *slots[MOST_TRUNKS];
static struct trunk *beyond_the_slots;

static void *take_slot(void *context, struct trunk *trunk, const char *address)
{
	for (size_t i = 1; i < MOST_TRUNKS; i++) {
		if (!slots[i]) {
			slots[i] = trunk;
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
	*(struct trunk **)transport = NULL;
}

static struct node *start_node(bool is_source)
{
	static const struct node_host host = {NULL,      take_slot,          encode,
	                                      free_slot, .reset = free_slot, .id = 1};

	struct node *node = node_new(&(struct node_options){.degree = 2}, &host);
	struct source *source =
		is_source ? source_new(node, &(struct source_options){.epoch = 1, .address = "a"})
			  : NULL;
	struct federation *federation = federation_new(
		node, source,
		&(struct federation_options){
			.address = "a", .join = is_source ? NULL : (const char *[]){"s", NULL}});

	publishing_new(node, source, &(struct publishing_host){0});
	node_set_time(node, SECOND, SECOND);
	if (is_source)
		federation_claim(federation, NULL);
	federation_want(federation, span_of("X@1%"), NULL);
	return node;
}

/* The greeting and the first link are given, so that inputs get further. */
static void accept(struct node *node, struct trunk **slot, uint8_t choice)
{
	static const char *const overlays[] = {"source", "source", "=claims", "=tunnels"};
	struct span overlay = span_of(overlays[choice % G_N_ELEMENTS(overlays)]);
	node_id caller = 2 + (node_id)(slot - slots);

	*slot = trunk_accept(node, slot);
	trunk_receive(*slot, &(struct message){MESSAGE_GREETING, .greeting.node = caller});
	if (*slot)
		trunk_receive(*slot, &(struct message){MESSAGE_OPEN, .open.overlay = overlay});
}

/* A repository hears of a source from its seed, and asks to join it in the next lane. */
static void answer_as_seed(struct node *node)
{
	enum { SEED = 9, JOINING_LANE = 2 };
	const struct message answers[] = {
		{MESSAGE_GREETING, .greeting.node = SEED},
		{MESSAGE_PREFIX, .prefix.text = span_of("")},
		{MESSAGE_CLAIM,
	         .claim = {span_of("source"), span_of("s"), SEED, .stale_after = 2 * SECOND}},
		{MESSAGE_CLAIMS_END, .claims_end.knows_owners = true},
		{MESSAGE_SELECT, .select.lane = JOINING_LANE},
	};

	node_run_timers(node);
	for (size_t i = 0; slots[1] && i < G_N_ELEMENTS(answers); i++)
		trunk_receive(slots[1], &answers[i]);
}

/* Takes a run of news, as net/link/transport.c does, or else one message. */
static void receive(struct trunk **slot, struct codec *decoder, struct span input)
{
	struct news_run run;
	struct message message;

	codec_decode_news(decoder, input, &run);
	if (run.count > 0) {
		size_t taken = trunk_receive_steady(*slot, run.messages, run.count, &(bool){false});

		while (*slot && taken < run.count)
			trunk_receive(*slot, &run.messages[taken++]);
	} else if (codec_decode(decoder, input, &message, NULL) > 0) {
		trunk_receive(*slot, &message);
	} else {
		trunk_resume(*slot);
	}
}

/* After the first byte come records: a byte for the slot and the wait, a length, a message. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	encoder = codec_new();
	struct codec *decoder = codec_new();
	struct node *node = start_node(size > 0 && data[0] % 2);
	nanos now = SECOND;

	answer_as_seed(node);
	for (size_t at = 1; at + 2 <= size && at + 2 + data[at + 1] <= size;
	     at += 2 + data[at + 1]) {
		struct trunk **slot = &slots[data[at] % MOST_TRUNKS];

		now += data[at] / MOST_TRUNKS * 10 * MILLISECOND;
		node_set_time(node, now, now);
		node_run_timers(node);
		if (!*slot)
			accept(node, slot, data[at] / MOST_TRUNKS);
		if (!*slot)
			continue;
		receive(slot, decoder, (struct span){(const char *)data + at + 2, data[at + 1]});
	}
	node_free(node);
	codec_free(encoder);
	codec_free(decoder);
	return 0;
}
