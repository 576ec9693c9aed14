#include "source/standby/election.h"

#define RENEW_INTERVAL (ETCD_LEASE_TIME / 4)
#define READ_INTERVAL (500 * MILLISECOND)
/* A replica without a leader looks for one this often. */
#define SEARCH_INTERVAL (100 * MILLISECOND)
#define PAUSE_AFTER_FAILURE (50 * MILLISECOND)

static bool has_any_store(const struct roster *roster)
{
	for (unsigned i = 0; i < roster->count; i++)
		if (roster->replicas[i].has_store)
			return true;
	return false;
}

/* A replica without a store comes back empty, so it leads only if all the others are empty too. */
static bool may_lead_after_restart(const struct election *election)
{
	const struct roster *roster = &election->seen.roster;

	return roster_has(roster, election->self.identity) &&
	       (election->self.has_store || (!has_any_store(roster) && election->are_others_cold));
}

static bool may_take_over(const struct election *election)
{
	const struct roster *roster = &election->seen.roster;
	bool is_listed = roster_has(roster, election->self.identity);

	if (!election->has_read || election->candidacy == CANDIDACY_NONE)
		return false;
	if (roster->count == 0)
		return election->is_new || election->is_forced;
	if (is_listed && election->candidacy == CANDIDACY_WARM &&
	    election->warm_epoch == roster->epoch)
		return true;
	/*
	 * If this replica is alone on the roster, the lease can only be that of its own last run.
	 */
	if (election->seen.has_live_leader)
		return roster->count == 1 && election->self.has_store &&
		       replica_name_equals(roster->replicas, &election->self);
	return election->is_forced || may_lead_after_restart(election);
}

bool election_is_barred(const struct election *election)
{
	if (!election->has_read || election->is_leader || election->is_forced ||
	    election->seen.has_live_leader)
		return false;
	return election->seen.roster.count == 0 ? !election->is_new
	                                        : !may_lead_after_restart(election);
}

static bool is_own(const struct election *election, const struct roster *roster)
{
	return roster->run == election->run && roster->epoch == election->wanted.epoch;
}

bool election_has_recorded(const struct election *election, uint64_t edition)
{
	const struct roster *roster = &election->seen.roster;

	return is_own(election, roster) && roster->edition >= edition;
}

/*
 * A roster that is missing or older shows that etcd has been rebuilt, and may have forgotten a
 * takeover. Only the standbys can then tell the leader that there was none.
 */
static bool must_write(const struct election *election)
{
	if (!election->lease)
		return false;
	if (!election->is_leader)
		return may_take_over(election);
	if (!is_own(election, &election->seen.roster))
		return election->is_confirmed;
	return !election_has_recorded(election, election->wanted.edition) ||
	       !election->seen.has_live_leader;
}

static nanos next_read(const struct election *election)
{
	bool is_searching = !election->is_leader && election->candidacy != CANDIDACY_NONE;

	if (election->must_read)
		return 0;
	return election->read_at + (is_searching ? SEARCH_INTERVAL : READ_INTERVAL);
}

nanos election_deadline(const struct election *election)
{
	if (election->is_asking)
		return NEVER;
	return MAX(election->resume_at,
	           must_write(election) ? 0 : MIN(election->renew_at, next_read(election)));
}

/* An epoch is at least the time, so that epochs still rise after etcd has forgotten them. */
static struct roster first_roster(const struct election *election, nanos since_1970)
{
	return (struct roster){
		.lineage = election->lineage,
		.epoch = MAX(election->epoch + 1, (uint64_t)(since_1970 / SECOND)),
		.run = election->run,
		.secret = election->secret,
		.count = 1,
		.replicas = {election->self},
	};
}

const struct etcd_request *election_next_request(struct election *election, nanos now,
                                                 nanos since_1970)
{
	struct etcd_request *request = &election->request;

	if (election_deadline(election) > now)
		return NULL;
	election->is_asking = true;
	request->lease = election->lease;
	request->revision = election->seen.revision;
	/* After a failure the lease is renewed first, as its end may have been the cause. */
	if (election->is_in_touch && must_write(election)) {
		request->verb = ETCD_WRITE;
		request->roster =
			election->is_leader ? election->wanted : first_roster(election, since_1970);
	} else {
		request->verb = election->renew_at <= now ? ETCD_RENEW : ETCD_READ;
	}
	election->must_read &= request->verb == ETCD_RENEW;
	return request;
}

static bool is_deposed_by(const struct election *election, const struct roster *roster)
{
	return roster->count > 0 && !is_own(election, roster) &&
	       (roster->lineage != election->wanted.lineage ||
	        roster->epoch >= election->wanted.epoch);
}

/* Only the roster says who has won, as the answer to the write itself may have been lost. */
static void take_roster(struct election *election, const struct roster *roster)
{
	if (roster->run == election->run && roster->epoch > election->epoch) {
		election->is_leader = true;
		election->is_new = election->is_forced = false;
		election->wanted = *roster;
	} else if (election->is_leader && is_deposed_by(election, roster)) {
		election->is_leader = false;
	}
	election->epoch = MAX(election->epoch, roster->epoch);
}

void election_take_answer(struct election *election, const struct etcd_answer *answer, nanos now)
{
	election->is_asking = false;
	election->is_in_touch = true;
	if (election->request.verb == ETCD_RENEW) {
		election->lease = answer->lease;
		election->renew_at = now + RENEW_INTERVAL;
		return;
	}
	election->seen = *answer;
	election->has_read = true;
	election->read_at = now;
	take_roster(election, &answer->roster);
}

void election_take_failure(struct election *election, nanos now)
{
	election->is_asking = election->is_in_touch = false;
	election->renew_at = 0;
	election->resume_at = now + PAUSE_AFTER_FAILURE;
}

void election_read_soon(struct election *election)
{
	election->must_read = true;
}

uint64_t election_add(struct election *election, const struct replica_name *standby)
{
	struct roster *wanted = &election->wanted;

	election_remove(election, standby->identity);
	g_assert(wanted->count < MAX_REPLICAS);
	wanted->replicas[wanted->count++] = *standby;
	return wanted->edition;
}

uint64_t election_remove(struct election *election, uint64_t identity)
{
	struct roster *wanted = &election->wanted;

	for (unsigned i = 1; i < wanted->count; i++)
		if (wanted->replicas[i].identity == identity)
			wanted->replicas[i] = wanted->replicas[--wanted->count];
	return ++wanted->edition;
}
