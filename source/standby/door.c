#include "source/standby/door.h"

#define RETRY_INTERVAL (50 * MILLISECOND)

struct door {
	struct replica_peer peer;
	struct replica *replica;
	struct link *link; /* or NULL */
	bool is_open;
	uint64_t epoch; /* of the leader that it leads to */
	nanos due_at;   /* to dial, or to show that it is alive */
};

static void on_lost(struct replica_peer *peer, G_GNUC_UNUSED const char *cause)
{
	struct door *door = (struct door *)peer;

	door->link = NULL;
	door->is_open = false;
	door->due_at = door->replica->node->now + RETRY_INTERVAL;
}

struct door *door_new(struct replica *replica)
{
	return g_memdup2(&(struct door){{on_lost}, .replica = replica}, sizeof(struct door));
}

static void abandon(struct door *door)
{
	if (door->link)
		door->link->peer = NULL;
	door->link = NULL;
	door->is_open = false;
	door->due_at = 0;
}

void door_free(struct door *door)
{
	abandon(door);
	g_free(door);
}

struct link *door_link(const struct door *door)
{
	return door->is_open ? door->link : NULL;
}

bool door_receive(struct door *door, const struct link *link, const struct message *message)
{
	if (link != door->link || message->kind != MESSAGE_ENLISTED)
		return false;
	door->is_open = true;
	return true;
}

nanos door_deadline(const struct door *door)
{
	return replica_knows_other_leader(door->replica) ? door->due_at : NEVER;
}

void door_run_timers(struct door *door)
{
	struct replica *replica = door->replica;
	uint64_t epoch = replica->election.seen.roster.epoch;

	if (epoch != door->epoch)
		abandon(door);
	door->epoch = epoch;
	if (door_deadline(door) > replica->node->now)
		return;
	door->due_at = replica->node->now + REPLICA_STALE_AFTER / 8;
	if (door->link)
		trunk_send_mark(door->link->trunk);
	else
		door->link = replica_dial_leader(replica, TRUNK_DIRECT, &door->peer);
}
