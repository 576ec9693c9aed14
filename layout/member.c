#include "layout/state.h"

#include <math.h>

enum { MOST_PROVIDERS_WITH_HEARTBEATS = 8, BACKBONE_SLOTS = 3 };

static const double lag_half_life = 10;

struct layout_member *member_new(struct layout *layout, void *owner, unsigned degree)
{
	struct layout_member *member = g_new0(struct layout_member, 1);

	member->owner = owner;
	member->degree = degree;
	member->delays = g_hash_table_new(NULL, NULL);
	member->links = g_hash_table_new(NULL, NULL);
	TAILQ_INIT(&member->placements);
	g_ptr_array_add(layout->members, member);
	return member;
}

void member_free(struct layout_member *member)
{
	g_hash_table_unref(member->delays);
	g_hash_table_unref(member->links);
	g_free(member);
}

/* The tables of delays hold whole microseconds in their pointers, which saves allocations. */
static const unsigned out_of_reach = G_MAXUINT;

static gpointer delay_pack(nanos delay)
{
	if (delay == NEVER)
		return GUINT_TO_POINTER(out_of_reach);
	return GUINT_TO_POINTER(CLAMP(delay / MICROSECOND, 1, out_of_reach - 1));
}

static double delay_unpack(gconstpointer packed)
{
	return GPOINTER_TO_UINT(packed) == out_of_reach ? INFINITY
	                                                : GPOINTER_TO_UINT(packed) * 1e-6;
}

static void mean_add(struct mean *mean, gconstpointer packed, double times)
{
	if (packed && isfinite(delay_unpack(packed))) {
		mean->sum += times * delay_unpack(packed);
		mean->count += times;
	}
}

/* NULL forgets the delay. */
static void record_delay(struct layout *layout, struct layout_member *from,
                         struct layout_member *to, gpointer packed)
{
	gpointer former = g_hash_table_lookup(from->delays, to);

	mean_add(&from->mean_delay, former, -1);
	mean_add(&layout->mean_delay, former, -1);
	mean_add(&from->mean_delay, packed, 1);
	mean_add(&layout->mean_delay, packed, 1);
	if (packed)
		g_hash_table_insert(from->delays, to, packed);
	else
		g_hash_table_remove(from->delays, to);
}

void member_set_delay(struct layout *layout, struct layout_member *a, struct layout_member *b,
                      nanos delay)
{
	record_delay(layout, a, b, delay_pack(delay));
	record_delay(layout, b, a, delay_pack(delay));
}

/*
 * Most of a wide-area delay lies between each end and the core of the network. So a pair's delay is
 * about the overall mean, plus the amount by which each end's own mean exceeds it. The estimate is
 * at least half the mean, so that an unmeasured pair never looks close.
 */
static double estimate_delay(const struct layout *layout, const struct layout_member *a,
                             const struct layout_member *b)
{
	double usual = mean_or(layout->mean_delay, 0);

	return MAX(mean_or(a->mean_delay, usual) + mean_or(b->mean_delay, usual) - usual,
	           usual / 2);
}

double member_delay(const struct layout *layout, const struct layout_member *a,
                    const struct layout_member *b)
{
	gpointer packed = g_hash_table_lookup(a->delays, b);

	return packed ? delay_unpack(packed) : estimate_delay(layout, a, b);
}

void member_retire(struct layout *layout, struct layout_member *member)
{
	g_ptr_array_remove(layout->members, member);
	for (unsigned i = 0; i < layout->members->len; i++) {
		struct layout_member *other = layout->members->pdata[i];

		record_delay(layout, member, other, NULL);
		record_delay(layout, other, member, NULL);
		g_hash_table_remove(other->links, member);
		other->provider_count -= member_is_linked(member, other);
	}
	g_hash_table_remove_all(member->links);
	member->is_removed = true;
}

static void count_link(struct layout_member *provider, struct layout_member *dependent, int change)
{
	if (provider->is_removed || dependent->is_removed)
		return;

	int uses = GPOINTER_TO_INT(g_hash_table_lookup(provider->links, dependent)) + change;

	if (uses > 0)
		dependent->provider_count +=
			g_hash_table_insert(provider->links, dependent, GINT_TO_POINTER(uses)) != 0;
	else
		dependent->provider_count -= g_hash_table_remove(provider->links, dependent) != 0;
}

void member_link(struct layout_member *provider, struct layout_member *dependent)
{
	count_link(provider, dependent, 1);
}

void member_unlink(struct layout_member *provider, struct layout_member *dependent)
{
	count_link(provider, dependent, -1);
}

bool member_is_linked(const struct layout_member *provider, const struct layout_member *dependent)
{
	return g_hash_table_contains(provider->links, dependent);
}

unsigned member_dependents(const struct layout_member *member)
{
	return g_hash_table_size(member->links);
}

bool member_has_room(const struct layout_member *provider, const struct layout_member *dependent)
{
	return (!provider->is_absent && member_dependents(provider) < provider->degree) ||
	       member_is_linked(provider, dependent);
}

unsigned member_spare_links(const struct layout_member *provider)
{
	/*
	 * Some slots are kept for backbone children. If optional links took them near the source,
	 * newcomers would have to attach further down.
	 */
	unsigned reserved =
		provider->child_count < BACKBONE_SLOTS ? BACKBONE_SLOTS - provider->child_count : 1;

	if (provider->is_absent)
		return 0;
	return provider->degree - MIN(member_dependents(provider) + reserved, provider->degree);
}

bool member_link_has_heartbeats(const struct layout *layout, const struct layout_member *provider)
{
	return layout->host.links_have_heartbeats && provider != layout->source;
}

bool member_may_add_provider(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent)
{
	return !member_link_has_heartbeats(layout, provider) ||
	       dependent->provider_count < MOST_PROVIDERS_WITH_HEARTBEATS;
}

double member_planned_send_cost(const struct layout *layout, const struct layout_member *member)
{
	return layout->options.cooperation == COOPERATION_FULL ? 0 : member->send_cost;
}

void member_set_lag(const struct layout *layout, struct layout_member *member, nanos lag)
{
	member->lag = nanos_to_seconds(lag);
	member->lagged_at = layout->now;
}

double member_lag(const struct layout *layout, const struct layout_member *member)
{
	return member->lag *
	       exp2(-nanos_to_seconds(layout->now - member->lagged_at) / lag_half_life);
}
