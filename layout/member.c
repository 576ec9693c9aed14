#include "layout/state.h"

#include "core/link/rate_limit.h"

#include <math.h>

enum { MOST_PROVIDERS = 32, BACKBONE_SLOTS = 3 };

/* An update's own 5 bytes, and the headers of a packet that it shares with one other. */
static const double update_bytes = 5 + PACKET_HEADER_SIZE / 2.0;
/* Measurements of an uplink scatter, so only a change by this factor leads to new plans. */
static const double uplink_step = 1.5;

/* In seconds. */
static const double lag_half_life = 10;
/*
 * Seconds added to the delay of a tunnel to the source. Each feed in the tunnel crosses the
 * source's uplink once more, where a relay's copy would do.
 */
static const double tunnel_penalty = 10;

struct layout_member *member_new(struct layout *layout, void *owner,
                                 const struct member_settings *settings)
{
	struct layout_member *member = g_new0(struct layout_member, 1);

	member->owner = owner;
	member->degree = settings->degree;
	member->stale_after = settings->stale_after;
	member->send_cost = member->given_send_cost = nanos_to_seconds(settings->send_cost);
	member->delays = g_hash_table_new(NULL, NULL);
	member->links = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	TAILQ_INIT(&member->placements);
	g_ptr_array_add(layout->members, member);
	return member;
}

void member_free(struct layout_member *member)
{
	g_hash_table_unref(member->delays);
	g_hash_table_unref(member->links);
	g_free(member->sweeps.visitors);
	g_free(member);
}

void member_free_if_unused(struct layout_member *member)
{
	if (member->is_removed && TAILQ_EMPTY(&member->placements) && member->sweeps.count == 0)
		member_free(member);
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

/* A `packed` of NULL forgets the delay. */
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
	double delay = packed ? delay_unpack(packed) : estimate_delay(layout, a, b);
	bool is_tunnel = (a->is_tunnelled && b == layout->source) ||
	                 (b->is_tunnelled && a == layout->source);

	return is_tunnel ? delay + tunnel_penalty : delay;
}

nanos layout_measured_delay(const struct layout_member *a, const struct layout_member *b)
{
	unsigned packed = GPOINTER_TO_UINT(g_hash_table_lookup(a->delays, b));

	return packed && packed != out_of_reach ? packed * MICROSECOND : NEVER;
}

bool member_may_feed(const struct layout *layout, const struct layout_member *provider,
                     const struct layout_member *dependent)
{
	return provider == layout->source || provider->stale_after <= dependent->stale_after;
}

static void remove_link(struct layout *layout, struct layout_member *provider,
                        struct layout_member *dependent)
{
	if (!g_hash_table_remove(provider->links, dependent))
		return;
	dependent->provider_count--;
	layout->relay_links -= provider != layout->source;
}

void member_retire(struct layout *layout, struct layout_member *member)
{
	g_ptr_array_remove(layout->members, member);
	for (unsigned i = 0; i < layout->members->len; i++) {
		struct layout_member *other = layout->members->pdata[i];

		record_delay(layout, member, other, NULL);
		record_delay(layout, other, member, NULL);
		remove_link(layout, other, member);
		remove_link(layout, member, other);
	}
	member->is_removed = true;
}

struct planned_link *member_find_link(const struct layout_member *provider,
                                      const struct layout_member *dependent)
{
	return g_hash_table_lookup(provider->links, dependent);
}

void member_link(struct layout *layout, struct layout_member *provider,
                 struct layout_member *dependent)
{
	struct planned_link *link = member_find_link(provider, dependent);

	if (provider->is_removed || dependent->is_removed)
		return;
	if (!link) {
		link = g_new0(struct planned_link, 1);
		g_hash_table_insert(provider->links, dependent, link);
		dependent->provider_count++;
		layout->relay_links += provider != layout->source;
	}
	link->edges++;
}

void member_unlink(struct layout *layout, struct layout_member *provider,
                   struct layout_member *dependent)
{
	struct planned_link *link = member_find_link(provider, dependent);

	if (link && --link->edges == 0)
		remove_link(layout, provider, dependent);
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

bool member_may_add_provider(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent)
{
	return provider == layout->source || dependent->provider_count < MOST_PROVIDERS;
}

bool member_set_load(struct layout_member *member, const struct load *load, double own_link)
{
	double uplink = load->uplink > 0 ? (double)load->uplink : own_link;
	bool has_changed = MAX(uplink, member->uplink) > uplink_step * MIN(uplink, member->uplink);
	double reported =
		load->send_cost > 0 ? nanos_to_seconds(load->send_cost) : member->given_send_cost;

	if (has_changed)
		member->uplink = uplink;
	member->has_thin_link = own_link > 0;
	member->send_cost = MAX(reported, member->uplink > 0 ? update_bytes / member->uplink : 0);
	/*
	 * A cost set by --send-cost never changes. A different figure was therefore measured, on a
	 * live node, which sends in batches unless its uplink makes the updates queue.
	 */
	member->sends_in_batches =
		reported != member->given_send_cost && reported == member->send_cost;
	return has_changed;
}

double member_header_time(const struct layout_member *member)
{
	return member->uplink > 0 ? PACKET_HEADER_SIZE / member->uplink : 0;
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
