#include "core/clients/account.h"

/* A holder may use as much as so many connections that are all at their limits. */
enum { CONNECTIONS_WORTH = 10 };

struct account {
	GHashTable *accounts; /* that it is in */
	char *holder;
	struct quota used;
	GHashTable *channels; /* each that is open -> struct shared_cost */
};

struct shared_cost {
	struct quota cost;
	uint32_t connections;
};

GHashTable *accounts_new(void)
{
	return g_hash_table_new(g_str_hash, g_str_equal);
}

struct account *account_obtain(GHashTable *accounts, const char *holder)
{
	struct account *account = g_hash_table_lookup(accounts, holder);

	if (account)
		return account_ref(account);
	account = g_rc_box_new(struct account);
	*account = (struct account){g_hash_table_ref(accounts), g_strdup(holder),
	                            .channels = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
	g_hash_table_insert(accounts, account->holder, account);
	return account;
}

struct account *account_ref(struct account *account)
{
	return g_rc_box_acquire(account);
}

static void clear(gpointer data)
{
	struct account *account = data;

	g_hash_table_remove(account->accounts, account->holder);
	g_hash_table_unref(account->accounts);
	g_hash_table_unref(account->channels);
	g_free(account->holder);
}

void account_unref(struct account *account)
{
	if (account)
		g_rc_box_release_full(account, clear);
}

static struct shared_cost *shared_cost_of(const struct account *account,
                                          const struct channel *channel)
{
	return channel ? g_hash_table_lookup(account->channels, channel) : NULL;
}

/* A token that lowers a connection's limit may still be shared by many, so the default counts. */
static struct quota limits_of_holder(const struct quota *limits)
{
	struct quota all = {0};

	for (enum resource each = 0; each < RESOURCES; each++)
		quota_count(&all, each,
		            (uint64_t)MAX(limits->of[each], default_quota.of[each]) *
		                    CONNECTIONS_WORTH);
	all.of[RESOURCE_CONNECTIONS] = limits->of[RESOURCE_CONNECTIONS];
	all.of[RESOURCE_ITEMS] = limits->of[RESOURCE_ITEMS];
	return all;
}

bool account_has_room(const struct account *account, const struct channel *channel,
                      const struct quota *cost, const struct quota *limits, GError **error)
{
	struct quota all = limits_of_holder(limits);

	return quota_check(&account->used,
	                   shared_cost_of(account, channel) ? &one_subscription : cost, &all,
	                   "for all its holder's connections to this node", error);
}

void account_charge(struct account *account, const struct channel *channel,
                    const struct quota *cost)
{
	struct shared_cost *shared = shared_cost_of(account, channel);

	quota_take(&account->used, shared ? &one_subscription : cost);
	if (shared)
		shared->connections++;
	else if (channel)
		g_hash_table_insert(account->channels, (void *)channel,
		                    g_memdup2(&(struct shared_cost){*cost, 1}, sizeof(*shared)));
}

void account_refund(struct account *account, const struct channel *channel,
                    const struct quota *cost)
{
	struct shared_cost *shared = shared_cost_of(account, channel);

	if (!shared) {
		quota_give_back(&account->used, cost);
	} else if (--shared->connections > 0) {
		quota_give_back(&account->used, &one_subscription);
	} else {
		quota_give_back(&account->used, &shared->cost);
		g_hash_table_remove(account->channels, channel);
	}
}
