#include "source/standby/write_link.h"

#define RETRY_INTERVAL (50 * MILLISECOND)

struct write_link {
	struct replica_peer peer;
	struct replica *replica;
	struct link *link; /* or NULL */
	bool is_open;
	uint64_t epoch; /* of the leader at the other end */
	nanos due_at;   /* when to dial, or to send a sign of life */
};

static void on_lost(struct replica_peer *peer, G_GNUC_UNUSED const char *cause)
{
	struct write_link *writes = (struct write_link *)peer;

	writes->link = NULL;
	writes->is_open = false;
	writes->due_at = writes->replica->node->now + RETRY_INTERVAL;
}

struct write_link *write_link_new(struct replica *replica)
{
	return g_memdup2(&(struct write_link){{on_lost}, .replica = replica},
	                 sizeof(struct write_link));
}

static void abandon(struct write_link *writes)
{
	if (writes->link)
		writes->link->peer = NULL;
	writes->link = NULL;
	writes->is_open = false;
	writes->due_at = 0;
}

void write_link_free(struct write_link *writes)
{
	abandon(writes);
	g_free(writes);
}

struct link *write_link_get(const struct write_link *writes)
{
	return writes->is_open ? writes->link : NULL;
}

bool write_link_receive(struct write_link *writes, const struct link *link,
                        const struct message *message)
{
	if (link != writes->link || message->kind != MESSAGE_ENLISTED)
		return false;
	writes->is_open = true;
	return true;
}

nanos write_link_deadline(const struct write_link *writes)
{
	return replica_knows_other_leader(writes->replica) ? writes->due_at : NEVER;
}

void write_link_run_timers(struct write_link *writes)
{
	struct replica *replica = writes->replica;
	uint64_t epoch = replica->election.seen.roster.epoch;

	if (epoch != writes->epoch)
		abandon(writes);
	writes->epoch = epoch;
	if (write_link_deadline(writes) > replica->node->now)
		return;
	writes->due_at = replica->node->now + REPLICA_STALE_AFTER / 8;
	if (writes->link)
		trunk_send_mark(writes->link->trunk);
	else
		writes->link = replica_dial_leader(replica, TRUNK_DIRECT, &writes->peer);
}
