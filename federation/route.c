#include "federation/route.h"

#include "combiner/combiner.h"
#include "core/clients/move.h"
#include "core/clients/watch.h"
#include "core/value/pattern.h"
#include "federation/prefixes.h"
#include "query/appraisal.h"
#include "query/query.h"
#include "source/source.h"

static struct federation *federation_with(const struct router *router)
{
	return OWNER_OF(router, struct federation, router);
}

static bool can_route(const struct federation *federation)
{
	return federation->knows_owners && !federation->is_superseded;
}

static void *membership_of_item(void *context, struct span name)
{
	struct federation *federation = context;
	const struct claimant *owner =
		can_route(federation) ? prefixes_owner(federation, name) : NULL;

	return owner ? owner->membership : &federation->membership;
}

static void memberships_of_pattern(void *context, struct span pattern, GPtrArray *memberships)
{
	struct federation *federation = context;
	guint before = memberships->len;

	if (can_route(federation))
		prefixes_owners_under(federation, pattern_prefix(pattern), memberships);
	if (memberships->len == before)
		g_ptr_array_add(memberships, &federation->membership);
}

static void owners_of_pattern(const struct router *router, struct span pattern, GPtrArray *owners)
{
	memberships_of_pattern(federation_with(router), pattern, owners);
}

static struct membership *route_pattern(const struct router *router, struct span pattern)
{
	g_autoptr(GPtrArray) memberships = g_ptr_array_new();

	memberships_of_pattern(federation_with(router), pattern, memberships);
	return memberships->len == 1 ? memberships->pdata[0] : NULL;
}

/* A source that owns every name also takes every expression, which then need not be parsed. */
static struct membership *sole_owner(const struct federation *federation)
{
	const struct claimant *owner = prefixes_owner(federation, span_of(""));

	return prefix_map_is_uniform(&federation->by_prefix) ? owner->membership : NULL;
}

/* What nobody owns goes to the federation's own membership. */
static struct membership *home_of(struct federation *federation, struct span name)
{
	if (!name_is_expression(name) || !can_route(federation))
		return membership_of_item(federation, name);
	if (sole_owner(federation))
		return sole_owner(federation);
	struct membership *home = combiner_route(federation->combiner, name);

	return home ? home : &federation->combiner->membership;
}

static bool refuse_unowned(struct span name, GError **error)
{
	return error_set(error, "no source owns %s; start one with --owns", quote_span(name).text);
}

static bool check_owned(struct federation *federation, const struct expression *expression,
                        GError **error)
{
	const struct membership *home = NULL;

	if (expression->operation == OPERATION_ITEM)
		home = membership_of_item(federation, span_of(expression->text));
	else if (expression_has_pattern(expression))
		home = route_pattern(&federation->router, span_of(expression->text));
	if (home == &federation->membership)
		return refuse_unowned(span_of(expression->text), error);
	for (unsigned i = 0; i < expression->operands->len; i++)
		if (!check_owned(federation, expression_operand(expression, i), error))
			return false;
	return true;
}

static struct membership *route(const struct router *router, struct span name, GError **error)
{
	struct federation *federation = federation_with(router);
	struct membership *home = home_of(federation, name);

	if (!can_route(federation) ||
	    (home != &federation->membership && home != &federation->combiner->membership))
		return home;
	if (!name_is_expression(name)) {
		if (name_check(name, error))
			refuse_unowned(name, error);
		return NULL;
	}
	g_autoptr(expression_tree) tree = expression_parse(name, error);

	return tree && check_owned(federation, tree, error) ? home : NULL;
}

static bool knows_owners(const struct router *router)
{
	return federation_with(router)->knows_owners;
}

static bool is_ready(const struct router *router)
{
	const struct federation *federation = federation_with(router);

	for (guint i = 0; federation->membership.is_ready && i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->membership->is_ready)
			return true;
	return false;
}

void route_init(struct federation *federation)
{
	federation->router = (struct router){
		.route = route,
		.route_pattern = route_pattern,
		.owners_of_pattern = owners_of_pattern,
		.canonical_expression = expression_canonical,
		.appraise_expression = expression_appraise,
		.knows_owners = knows_owners,
		.is_ready = is_ready,
	};
	federation->node->router = &federation->router;
	federation->combiner =
		combiner_new(federation->node, &(struct owners){federation, membership_of_item,
	                                                        memberships_of_pattern});
}

static void reroute(struct federation *federation, struct item *item)
{
	g_autoptr(GError) error = NULL;

	work_charge(&federation->node->work, WORK_STEP + item->name.length);
	if (!item_has_clients(item))
		return;
	struct membership *home = home_of(federation, item->name);

	if (home == item->membership)
		return;
	struct item *successor = item_obtain(home, item->name, &error);

	if (!successor) {
		node_log(federation->node, "cannot follow %s at its new owner: %s",
		         quote_span(item->name).text, error->message);
		successor = item_obtain(&federation->membership, item->name, NULL);
	}
	if (successor && successor != item)
		item_move_clients(item, successor);
}

/* The source deletes what it has lost only now, so that no client sees a partial total. */
static void finish_rerouting(struct federation *federation)
{
	struct membership *membership;

	TAILQ_FOREACH(membership, &federation->node->memberships, entry)
		if (membership->has_stray_matches)
			watches_renew(membership);
	if (federation->own && can_route(federation))
		source_drop_lost_items(federation->source,
		                       sole_owner(federation) == federation->own->membership);
}

static bool reroute_some(struct job *job)
{
	struct federation *federation = OWNER_OF(job, struct federation, rerouting);
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	while (federation->rerouted && work_remains(&federation->node->work)) {
		if (table_step(&federation->rerouted->items, &federation->reroute_walk, items)) {
			for (guint i = 0; i < items->len; i++)
				reroute(federation, items->pdata[i]);
		} else {
			federation->rerouted = TAILQ_NEXT(federation->rerouted, entry);
			federation->reroute_walk = (struct table_walk){0};
		}
	}
	if (!federation->rerouted)
		finish_rerouting(federation);
	return !federation->rerouted;
}

void route_afresh(struct federation *federation)
{
	struct node *node = federation->node;

	if (federation->source)
		source_doubt_ownership(federation->source);
	federation->rerouted = TAILQ_FIRST(&node->memberships);
	federation->reroute_walk = (struct table_walk){0};
	combiner_follow_owners(federation->combiner);
	job_start(&node->work, &federation->rerouting, reroute_some);
}
