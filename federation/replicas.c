#include "federation/replicas.h"

#include "federation/merge.h"
#include "federation/reach.h"
#include "source/standby/replica.h"

char *federation_name_replica(const char *source, const char *address)
{
	return g_strconcat(source, "@", address, NULL);
}

const struct claimant *federation_source_of_replica(const struct federation *federation,
                                                    const char *name)
{
	const char *at = strrchr(name, '@');
	g_autofree char *source = at ? g_strndup(name, (size_t)(at - name)) : NULL;
	const struct claimant *claimant = source ? claimant_named(federation, source) : NULL;

	return claimant && claimant->claim->epoch ? claimant : NULL;
}

bool replicas_have_news(const struct federation *federation)
{
	return federation->replica &&
	       replica_changes(federation->replica) != federation->replica_changes;
}

static GStrv standbys_on(const struct roster *roster)
{
	GStrv addresses = g_new0(char *, roster->count);

	for (unsigned i = 1; i < roster->count; i++)
		addresses[i - 1] = g_strdup(roster->replicas[i].address.text);
	return addresses;
}

static void renew_claim(struct federation *federation, const struct roster *roster)
{
	const struct node *node = federation->node;
	const struct claim *former = federation->own->claim;
	struct claim_message claim = {
		.name = span_of(former->name),
		.address = span_of(federation->address),
		.node = node->host.id,
		.lineage = former->epoch ? former->lineage : roster->lineage,
		.epoch = roster->epoch,
		.version = MAX(former->version + 1, (uint64_t)node->since_1970),
		.stale_after = node->stale_after,
	};

	/* A standby deletes nothing, so a new leader may have items that it does not own. */
	federation->have_prefixes_changed = true;
	merge_adopt(federation,
	            claim_new(&claim, g_strdupv(federation->prefixes), standbys_on(roster)));
}

void replicas_review(struct federation *federation)
{
	if (!replicas_have_news(federation))
		return;
	const struct replica *replica = federation->replica;
	const struct roster *roster = replica_roster(replica);

	federation->replica_changes = replica_changes(replica);
	/* After etcd has been rebuilt, a leader may find no roster there for a while. */
	if (replica_is_leader(replica) && roster->run == federation->node->host.id)
		renew_claim(federation, roster);
	reach_set_leader(federation, replica_leaders_address(replica));
}
