#include "source/probes.h"

#include <math.h>

enum { MEMBERS_PER_PROBE = 16, DELAYS_PER_FIRST_PROBE = 32, STALE_AFTERS_PER_FRUGAL_PROBE = 64 };
/* A known delay seldom changes, so its pair is probed only one in this many times. */
enum { CHANCES_PER_REPEATED_PROBE = 8 };

static void probe(const struct member *member, const struct member *target)
{
	link_send(member->link,
	          &(struct message){MESSAGE_PROBE,
	                            .probe = {target->id, span_of(target->address), target->node}});
}

/* An attempt to dial a member behind NAT only meets silence. */
static bool seems_behind_nat(const struct member *member)
{
	return member->was_missed && !member->was_reached;
}

/* The earliest members are the nearest to the source, and the likeliest providers. */
void probes_start(struct member *newcomer)
{
	const struct source *source = newcomer->source;

	for (guint i = 0; i < source->members->len && newcomer->probes_due < source->first_probes;
	     i++) {
		if (member_is_present(source->members->pdata[i])) {
			probe(newcomer, source->members->pdata[i]);
			newcomer->probes_due++;
		}
	}
}

static bool has_waited_long(const struct member *newcomer)
{
	const struct node *node = newcomer->source->node;
	const struct member *itself = newcomer->source->members->pdata[0];
	nanos delay = layout_measured_delay(newcomer->planned, itself->planned);

	return delay != NEVER && node->now - newcomer->link->opened_at >
	                                 MAX(node->stale_after / 8, DELAYS_PER_FIRST_PROBE * delay);
}

bool probes_skip_unreachable(struct member *newcomer)
{
	const struct source *source = newcomer->source;
	g_autoptr(GPtrArray) silent = g_ptr_array_new();
	bool is_overdue = has_waited_long(newcomer);

	for (guint i = 0; i < MIN(source->members->len, source->first_probes); i++) {
		const struct member *target = source->members->pdata[i];

		if (!member_is_present(target) ||
		    layout_measured_delay(newcomer->planned, target->planned) != NEVER)
			continue;
		if (!target->link || target->was_reached ||
		    !(is_overdue || seems_behind_nat(target)))
			return false;
		g_ptr_array_add(silent, target->planned);
	}
	for (guint i = 0; i < silent->len; i++)
		layout_set_delay(source->layout, newcomer->planned, silent->pdata[i], NEVER);
	return silent->len > 0;
}

static bool is_under_load(const struct member *member)
{
	return member->load.lag > 0 ||
	       (member->link && member->link->trunk->congestion.limit.rate > 0);
}

/* A round trip under load includes a queue, so it can show only that a path is shorter. */
static void set_delay(const struct member *a, const struct member *b, nanos delay)
{
	if (delay != NEVER && (is_under_load(a) || is_under_load(b)))
		delay = MIN(delay, layout_measured_delay(a->planned, b->planned));
	layout_set_delay(a->source->layout, a->planned, b->planned, delay);
}

void probes_take_delay(struct member *member, const struct delay *delay)
{
	struct source *source = member->source;
	struct member *other = member_find(source, delay->member);

	if (!other)
		return;
	if (delay->one_way == NEVER) {
		member->cut_off_at = other->cut_off_at = source->node->now;
		other->was_missed = other->link != NULL;
	} else {
		/*
		 * An answer over a trunk that `other` dialled does not show that it can be dialled.
		 */
		other->was_reached |= delay->has_dialled;
	}
	if (other != member && other->planned)
		set_delay(member, other, delay->one_way);
}

void probes_renew_delay_to_source(const struct member *member)
{
	const struct member *itself = member->source->members->pdata[0];
	const struct gauge *gauge = &member->link->trunk->congestion.gauge;

	if (!member_is_active(member) || !gauge_has_answer(gauge))
		return;
	layout_set_tunnelled(member->source->layout, member->planned,
	                     trunk_is_tunnel(member->link->trunk));
	set_delay(member, itself, gauge_round_trip(gauge) / 2);
}

static struct member *any_member(const struct source *source)
{
	return source->members
	        ->pdata[g_rand_int_range(source->random, 0, (gint)source->members->len)];
}

/* A probe opens a connection, which a thin or metered link can afford only now and then. */
static bool may_be_probed(const struct member *member)
{
	const struct node *node = member->source->node;
	const struct link *link = member->link;

	if (!link || !member_is_present(member))
		return false;
	if (seems_behind_nat(member) && !layout_lacks_room(member->source->layout))
		return (node->now - member->probed_at) / STALE_AFTERS_PER_FRUGAL_PROBE >=
		       link->stale_after;
	bool is_frugal =
		link->trunk->congestion.limit.rate > 0 || link->stale_after > node->stale_after;
	bool was_cut_off =
		member->cut_off_at && node->now - member->cut_off_at < 8 * link->stale_after;

	return !is_frugal || (node->now - member->probed_at) /
	                                     (was_cut_off ? 1 : STALE_AFTERS_PER_FRUGAL_PROBE) >=
	                             link->stale_after;
}

/* Every source probes the same nodes, so the more sources there are, the less often each does. */
static gint32 chances_per_repeated_probe(const struct source *source)
{
	const struct membership *membership;
	gint32 sources = 1;

	TAILQ_FOREACH(membership, &source->node->memberships, entry)
		sources += membership != &source->membership && membership_is_overlay(membership) &&
		           !membership->is_retired;
	return sources * CHANCES_PER_REPEATED_PROBE;
}

/* A pair whose delay is known is probed only if `may_repeat`, and then only now and then. */
static bool try_pair(struct member *member, struct member *target, bool may_repeat)
{
	struct source *source = member->source;

	if (member == target || !may_be_probed(member) || !may_be_probed(target))
		return false;
	bool is_due = layout_measured_delay(member->planned, target->planned) == NEVER ||
	              (may_repeat && g_rand_int_range(source->random, 0,
	                                              chances_per_repeated_probe(source)) == 0);

	if (is_due) {
		member->probed_at = target->probed_at = source->node->now;
		probe(member, target);
	}
	return is_due;
}

void probes_tick(struct source *source)
{
	for (guint i = 0; i < source->members->len; i += MEMBERS_PER_PROBE) {
		struct member *member = any_member(source);
		struct member *target = any_member(source);

		try_pair(member, target, true);
	}
}

bool probes_try_pair(struct member *member, struct member *target)
{
	return try_pair(member, target, false);
}

double source_probe_rate(const struct source *source)
{
	double count = source->members->len, repositories = count - 1;
	double share_of_pairs = repositories * (repositories - 1) / (count * count);

	return ceil(count / MEMBERS_PER_PROBE) * share_of_pairs /
	       chances_per_repeated_probe(source) /
	       nanos_to_seconds(node_tick_interval(source->node));
}
