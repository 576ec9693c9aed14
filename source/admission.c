#include "source/admission.h"

#include "core/protocol/limits.h"
#include "source/absence.h"
#include "source/probes.h"

static void refuse(struct link *link, const char *reason)
{
	node_log(link->node, "turned a repository away: %s", reason);
	link_send_now(link, &(struct message){MESSAGE_REFUSE, .refuse.reason = span_of(reason)});
	link_fail(link, reason);
}

/* A namesake that is absent, or at the same address, is an earlier run and is given up. */
static bool claim_name(struct source *source, const struct join *join, GError **error)
{
	for (guint i = 0; i < source->members->len; i++) {
		struct member *namesake = source->members->pdata[i];

		if (!namesake->planned || !span_equals(join->name, span_of(namesake->name)))
			continue;
		bool is_same =
			namesake->link && span_equals(join->address, span_of(namesake->address));

		if (!is_same && !namesake->is_absent)
			return error_set(error,
			                 "the name %s is taken by the node at %s; choose "
			                 "another with --name",
			                 quote_span(join->name).text, namesake->address);
		link_fail(namesake->link, "it is joining again");
		break;
	}
	return true;
}

static bool may_join(struct source *source, const struct join *join, GError **error)
{
	if (!name_check(join->name, error) || !name_check(join->address, error))
		return false;
	if (name_is_expression(join->name) || name_is_expression(join->address))
		return error_set(error, "a repository's name or address may not start with \"=\"");
	if (join->degree > MAX_DEGREE)
		return error_set(error, "the degree may be at most %d", MAX_DEGREE);
	if (source->members->len > MAX_REPOSITORIES && !absence_free_a_place(source))
		return error_set(error, "the overlay has reached its limit of %d repositories",
		                 MAX_REPOSITORIES);
	return claim_name(source, join, error);
}

bool admission_check(struct link *link, const struct join *join)
{
	g_autoptr(GError) error = NULL;

	if (may_join(source_of(link->membership), join, &error))
		return true;
	refuse(link, error->message);
	return false;
}

static void refuse_place(const struct member *member)
{
	refuse(member->link, layout_is_shut_out(member->source->layout, member->planned)
	                             ? "only repositories with a longer --stale-after have room "
	                               "for it; raise its --stale-after, or the source's --degree"
	                             : "no node has room for another dependent; raise --degree");
}

static void confirm_place(struct member *member)
{
	const struct source *source = member->source;

	member->is_admitted = true;
	link_send(member->link, &(struct message){.kind = MESSAGE_PLACED});
	node_event(source->node, EVENT_JOINED, member->name, "%s has joined, at level %u",
	           member->name, layout_level(member->planned));
}

void admission_place(struct member *member)
{
	struct source *source = member->source;

	while (!layout_admit(source->layout, member->planned)) {
		if (absence_free_a_place(source))
			continue;
		refuse_place(member);
		return;
	}
	confirm_place(member);
}

void admission_place_early(struct member *member)
{
	if (!member->is_admitted && member->planned && member->link &&
	    probes_skip_unreachable(member) &&
	    layout_admit(member->source->layout, member->planned))
		confirm_place(member);
}

/*
 * Finds a member that has had no place for --stale-after. The wait is that long because a repair of
 * the layout may soon free a place.
 */
static struct member *find_shut_out(const struct source *source)
{
	struct member *found = NULL;

	for (guint i = 1; i < source->members->len; i++) {
		struct member *member = source->members->pdata[i];

		if (!member_is_active(member) ||
		    !layout_is_shut_out(source->layout, member->planned))
			member->placeable_at = source->node->now;
		else if (member->link &&
		         source->node->now - member->placeable_at > member->link->stale_after)
			found = member;
	}
	return found;
}

void admission_refuse_shut_out(struct source *source)
{
	struct member *shut_out = find_shut_out(source);

	if (shut_out)
		refuse_place(shut_out);
}
