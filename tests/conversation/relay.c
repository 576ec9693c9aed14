#include "tests/conversation/relay.h"

#include "tests/conversation/sandbox.h"

#include <sys/socket.h>

enum fault {
	FAULT_FLIP,
	FAULT_SET,
	FAULT_REPEAT,
	FAULT_DROP,
	/* Only these can happen to a real connection. */
	FAULT_PAUSE,
	FAULT_CUT,
	FAULT_RESET,
	FAULT_NONE
};

/* One end of a link, and what is to happen to the next bytes that come from it. */
struct side {
	struct endpoint endpoint;
	enum fault fault;
	unsigned offset;
	uint8_t byte;
};

struct relayed_link {
	struct side sides[2];
	bool is_damaged;
};

struct relay {
	int listener;
	char *address;
	const char *target;
	GPtrArray *links;
	bool has_corrupted;
};

static void link_free(gpointer pointer)
{
	struct relayed_link *link = pointer;

	endpoint_close(&link->sides[0].endpoint);
	endpoint_close(&link->sides[1].endpoint);
	g_free(link);
}

struct relay *relay_new(void)
{
	struct relay *relay = g_new0(struct relay, 1);

	relay->listener = sandbox_listen();
	relay->address = sandbox_address(relay->listener);
	relay->links = g_ptr_array_new_with_free_func(link_free);
	return relay;
}

void relay_free(struct relay *relay)
{
	g_ptr_array_unref(relay->links);
	sandbox_stop_listening(relay->listener);
	g_free(relay->address);
	g_free(relay);
}

const char *relay_address(const struct relay *relay)
{
	return relay->address;
}

void relay_lead_to(struct relay *relay, const char *address)
{
	g_ptr_array_set_size(relay->links, 0);
	relay->target = address;
}

/* Damages the bytes from `start` on. Returns false if the link is to be cut after them. */
static bool apply_fault(struct side *side, GString *bytes, size_t start)
{
	size_t at = start + side->offset % (bytes->len - start);
	enum fault fault = side->fault;

	side->fault = FAULT_NONE;
	if (fault == FAULT_FLIP)
		bytes->str[at] = (char)(bytes->str[at] ^ 1 << side->byte % 8);
	else if (fault == FAULT_SET)
		bytes->str[at] = (char)side->byte;
	else if (fault == FAULT_REPEAT)
		g_string_append_len(bytes, bytes->str + start, (gssize)(bytes->len - start));
	else if (fault == FAULT_DROP)
		g_string_truncate(bytes, start);
	else if (fault == FAULT_CUT || fault == FAULT_RESET)
		g_string_truncate(bytes, at);
	return fault != FAULT_CUT && fault != FAULT_RESET;
}

/* Returns how many bytes moved, or -1 if the link has ended. */
static gssize carry(struct side *from, struct endpoint *to)
{
	if (from->fault == FAULT_PAUSE)
		return 0;
	size_t start = to->unsent->len;
	gssize received = endpoint_receive(&from->endpoint, to->unsent);
	bool goes_on = received == 0 || (received > 0 && apply_fault(from, to->unsent, start));
	gssize sent = endpoint_send(to, SIZE_MAX);

	return goes_on && sent >= 0 ? received + sent : -1;
}

static bool accept_link(struct relay *relay)
{
	struct relayed_link link = {.sides = {{.fault = FAULT_NONE}, {.fault = FAULT_NONE}}};

	if (!endpoint_accept(&link.sides[0].endpoint, relay->listener))
		return false;
	endpoint_connect(&link.sides[1].endpoint, relay->target);
	g_ptr_array_add(relay->links, g_memdup2(&link, sizeof(link)));
	return true;
}

bool relay_turn(struct relay *relay)
{
	bool is_busy = accept_link(relay);

	for (guint i = relay->links->len; i-- > 0;) {
		struct side *sides = ((struct relayed_link *)relay->links->pdata[i])->sides;
		gssize there = carry(&sides[0], &sides[1].endpoint);
		gssize back = carry(&sides[1], &sides[0].endpoint);

		is_busy |= there || back;
		if (there < 0 || back < 0)
			g_ptr_array_remove_index(relay->links, i);
	}
	return is_busy;
}

bool relay_damage(struct relay *relay, struct script *script)
{
	if (relay->links->len == 0)
		return false;
	struct relayed_link *link = relay->links->pdata[script_choose(script, relay->links->len)];
	struct side *side = &script_pick(script, link->sides);

	link->is_damaged = true;
	/* A side that is paused is released. */
	side->fault = side->fault == FAULT_PAUSE ? FAULT_NONE : script_choose(script, FAULT_NONE);
	relay->has_corrupted |= side->fault < FAULT_PAUSE;
	for (int i = 0; i < 2 && side->fault == FAULT_RESET; i++)
		setsockopt(link->sides[i].endpoint.socket, SOL_SOCKET, SO_LINGER,
		           &(struct linger){.l_onoff = 1}, sizeof(struct linger));
	side->offset = script_choose(script, 256);
	side->byte = script_choose(script, 256);
	return true;
}

void relay_cut_damaged(struct relay *relay)
{
	for (guint i = relay->links->len; i-- > 0;)
		if (((struct relayed_link *)relay->links->pdata[i])->is_damaged)
			g_ptr_array_remove_index(relay->links, i);
}

void relay_reset_if_corrupted(struct relay *relay)
{
	for (guint i = 0; i < relay->links->len && relay->has_corrupted; i++) {
		struct relayed_link *link = relay->links->pdata[i];

		for (int side = 0; side < 2; side++)
			g_string_append(link->sides[side].endpoint.unsent, "nonsense");
	}
}
