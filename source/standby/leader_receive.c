/* The messages that a leader gets: requests to stand by, and its standbys' confirmations. */
#include "source/standby/leader_state.h"

static void on_lost(struct replica_peer *standby, const char *cause)
{
	((struct standby *)standby)->link = NULL;
	standby_give_up((struct standby *)standby, cause);
}

/* Returns the connected replica at another address that has the same identity, or NULL. */
static const struct replica_name *find_twin(const struct leader *leader,
                                            const struct enlist *enlist)
{
	const struct replica_name *self = &leader->replica->election.self;
	const struct standby *known = leader_find_standby(leader, enlist->identity);

	if (enlist->identity == self->identity)
		return self;
	if (known && known->link &&
	    !span_equals(enlist->address, span_of(known->name.address.text)))
		return &known->name;
	return NULL;
}

static bool may_enlist(const struct leader *leader, const struct enlist *enlist, GError **error)
{
	const struct standby *known = leader_find_standby(leader, enlist->identity);
	const struct replica_name *twin = find_twin(leader, enlist);

	for (guint i = 0; i < leader->standbys->len; i++) {
		const struct standby *other = standby_at(leader, i);

		if (other != known && other->link &&
		    span_equals(enlist->address, span_of(other->name.address.text)))
			return error_set(error, SHARED_ADDRESS, other->name.address.text);
	}
	if (twin)
		return error_set(error,
		                 "its store is a copy of that of the replica at %s; give it an "
		                 "empty folder with --data",
		                 twin->address.text);
	return known || leader->standbys->len + 1 < MAX_REPLICAS ||
	       error_set(error, "the source has reached its limit of %d replicas", MAX_REPLICAS);
}

static void welcome(struct standby *standby)
{
	struct leader *leader = standby->leader;
	struct replica *replica = leader->replica;

	link_send_now(standby->link,
	              &(struct message){MESSAGE_ENLISTED, .enlisted = leader->inherited});
	standby_send(standby, span_of(replica->source->settings->str), CUE_SETTINGS);
	standby->transfer = transfer_new(replica->source);
	replica->source->log = &leader->log;
}

/* The link is for writes that a replica passes on. The leader need keep no record of it. */
static bool accept_write_link(const struct leader *leader, struct link *link)
{
	link->stale_after = REPLICA_STALE_AFTER;
	if (!leader->is_suspended)
		link_send_now(link, &(struct message){.kind = MESSAGE_ENLISTED});
	return !leader->is_suspended;
}

static bool take_enlist(struct leader *leader, struct link *link, const struct enlist *enlist)
{
	struct replica *replica = leader->replica;
	const struct roster *roster = &replica->election.wanted;
	struct standby *standby = leader_find_standby(leader, enlist->identity);
	g_autoptr(GError) error = NULL;
	struct replica_name name = {enlist->identity, .has_store = enlist->has_store};

	if (enlist->secret != roster->secret || enlist->epoch != roster->epoch ||
	    leader->is_handing_over || !replica_name_set_address(&name, enlist->address))
		return false;
	if (!link->trunk->is_apart)
		return accept_write_link(leader, link);
	if (!may_enlist(leader, enlist, &error)) {
		link_send_now(link, &(struct message){MESSAGE_REFUSE,
		                                      .refuse.reason = span_of(error->message)});
		return false;
	}
	if (standby && standby->link)
		standby_give_up(standby, "it is connecting again");
	leader_flush_log(leader);
	if (!standby)
		g_ptr_array_add(leader->standbys, standby = g_new0(struct standby, 1));
	*standby = (struct standby){{on_lost},
	                            leader,
	                            name,
	                            link,
	                            .is_awaited = standby->is_awaited,
	                            .edition = standby->edition,
	                            .confirmed = standby->confirmed,
	                            .confirmed_at = standby->confirmed_at};
	link->peer = standby;
	link->stale_after = REPLICA_STALE_AFTER;
	welcome(standby);
	return true;
}

static bool take_confirmation(struct standby *standby, const struct confirmation *confirmation)
{
	struct leader *leader = standby->leader;

	if (confirmation->position > leader->position || confirmation->echo > leader_now(leader) ||
	    confirmation->taken > standby->sent || (confirmation->position && standby->transfer))
		return false;
	standby->confirmation = *confirmation;
	if (confirmation->position) {
		standby->confirmed = confirmation->position;
		standby->confirmed_at = confirmation->echo;
	}
	standby_copy_more(standby);
	leader->replica->must_run_timers = true;
	return true;
}

bool leader_receive(struct leader *leader, struct link *link, const struct message *message)
{
	if (!link->peer)
		return message->kind == MESSAGE_ENLIST &&
		       take_enlist(leader, link, &message->enlist);
	if (message->kind == MESSAGE_LOAD) {
		((struct standby *)link->peer)->load = message->load;
		return true;
	}
	return message->kind == MESSAGE_CONFIRM && take_confirmation(link->peer, &message->confirm);
}
