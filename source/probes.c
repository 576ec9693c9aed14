#include "source/probes.h"

#include <math.h>

enum { MEMBERS_PER_PROBE = 16, STALE_AFTERS_PER_FRUGAL_PROBE = 64 };
/* A known delay seldom changes, so its pair is probed only once in so many turns. */
enum { TURNS_PER_REPEATED_PROBE = 8 };

static void probe(const struct member *member, const struct member *target)
{
	link_send(member->link,
	          &(struct message){MESSAGE_PROBE,
	                            .probe = {target->id, span_of(target->address), target->node}});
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
	struct member *other = g_hash_table_lookup(source->members_by_id, &delay->member);

	if (other && delay->one_way == NEVER)
		member->cut_off_at = other->cut_off_at = source->node->now;
	if (other && other != member && other->planned)
		set_delay(member, other, delay->one_way);
}

void probes_renew_delay_to_source(const struct member *member)
{
	const struct member *itself = member->source->members->pdata[0];
	const struct gauge *gauge = &member->link->trunk->congestion.gauge;

	if (member_is_active(member) && gauge_has_answer(gauge))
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
	bool is_frugal =
		link->trunk->congestion.limit.rate > 0 || link->stale_after > node->stale_after;
	bool was_cut_off =
		member->cut_off_at && node->now - member->cut_off_at < 8 * link->stale_after;

	return !is_frugal || (node->now - member->probed_at) /
	                                     (was_cut_off ? 1 : STALE_AFTERS_PER_FRUGAL_PROBE) >=
	                             link->stale_after;
}

static bool is_worth_probing(const struct member *member, const struct member *target)
{
	if (member == target || !may_be_probed(member) || !may_be_probed(target))
		return false;
	return layout_measured_delay(member->planned, target->planned) == NEVER ||
	       g_rand_int_range(member->source->random, 0, TURNS_PER_REPEATED_PROBE) == 0;
}

void probes_tick(struct source *source)
{
	for (guint i = 0; i < source->members->len; i += MEMBERS_PER_PROBE) {
		struct member *member = any_member(source);
		struct member *target = any_member(source);

		if (is_worth_probing(member, target)) {
			member->probed_at = target->probed_at = source->node->now;
			probe(member, target);
		}
	}
}

bool probes_try_pair(struct member *member, struct member *target)
{
	if (member == target || !may_be_probed(member) || !may_be_probed(target) ||
	    layout_measured_delay(member->planned, target->planned) != NEVER)
		return false;
	member->probed_at = target->probed_at = member->source->node->now;
	probe(member, target);
	return true;
}

double source_probe_rate(const struct source *source)
{
	double count = source->members->len, repositories = count - 1;
	double share_of_pairs = repositories * (repositories - 1) / (count * count);

	return ceil(count / MEMBERS_PER_PROBE) * share_of_pairs / TURNS_PER_REPEATED_PROBE /
	       nanos_to_seconds(node_tick_interval(source->node));
}
