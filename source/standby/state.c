#include "source/standby/state.h"

#include "source/journal/replica.h"

void replica_set_lineage(struct replica *replica, uint64_t lineage)
{
	replica->election.lineage = replica->source->history = lineage;
	if (replica->source->journal)
		journal_set_lineage(replica->source->journal, lineage);
}

bool replica_knows_other_leader(const struct replica *replica)
{
	const struct roster *roster = &replica->election.seen.roster;

	return roster->count > 0 &&
	       strcmp(roster->replicas[0].address.text, replica->election.self.address.text) != 0;
}

/* The link of the log goes to whatever process has the address: see source/standby/deference.h. */
struct link *replica_dial_leader(struct replica *replica, enum trunk_choice trunk,
                                 struct replica_peer *peer)
{
	const struct replica_name *self = &replica->election.self;
	const struct roster *roster = &replica->election.seen.roster;
	struct contact contact = {trunk == TRUNK_APART ? 0 : roster->run,
	                          roster->replicas[0].address.text, .trunk = trunk};
	struct link *link = link_connect(&replica->membership, &contact, peer);
	struct enlist enlist = {span_of(self->address.text),
	                        self->identity,
	                        roster->secret,
	                        roster->epoch,
	                        self->has_store,
	                        replica->election.warm_epoch == roster->epoch};

	link->stale_after = REPLICA_STALE_AFTER;
	link_send_now(link, &(struct message){MESSAGE_ENLIST, .enlist = enlist});
	return link;
}
