#include "layout/draft.h"

#include <math.h>

/*
 * The penalty for a tree that cannot be built. It exceeds the cost of any real tree, but is small
 * enough that adding and subtracting it leaves the sums precise.
 */
static const double impossible = 1e6;

/* How often the search draws a second vertex, in the hope of one that needs no new link. */
enum { MOST_DRAWS = 4 };

static const double messages_per_move = 10;
static const double shortest_lifetime = 300;

/*
 * How long an update waits behind others, in units of one send. This is the wait in an M/D/1 queue,
 * scaled up because updates come in bursts. Above the knee it grows linearly and not without bound,
 * because a newer update replaces one that is waiting.
 */
static double queueing(const struct vertex *vertex, double updates)
{
	const double burstiness = 1.5, knee = 0.7;
	double utilization = updates * vertex->send_cost;
	double bounded = MIN(utilization, knee), slack = 1 - bounded;

	if (vertex->placement->member->sends_in_batches)
		return bounded;
	return burstiness * (bounded / slack + (utilization - bounded) / (slack * slack));
}

/*
 * How many sends a second the children's breaches spend waiting for siblings. In each pair of
 * siblings, the one with fewer breaches is sent to second. A member that sends in batches keeps no
 * such order, so each child waits for half of the others on average.
 */
static double sibling_waits(const struct vertex *parent, unsigned children, double breaches)
{
	double waits = 0;

	if (parent->placement->member->sends_in_batches)
		return breaches * (children - 1.0) / 2;
	for (const struct vertex *a = parent->first_child; a; a = a->next_sibling)
		for (const struct vertex *b = a->next_sibling; b; b = b->next_sibling)
			waits += MIN(a->feed.breaches, b->feed.breaches);
	return waits;
}

/* Works out a vertex's feed and cost from its children's feeds. */
static void evaluate(struct draft *draft, struct vertex *vertex)
{
	struct traffic sent = {0};
	double cost = 0, busiest = 0;
	struct traffic own = vertex->own.traffic[vertex->early];
	unsigned children = 0, new_links = 0;

	vertex->is_needed = vertex->own.importance > 0;
	for (const struct vertex *child = vertex->first_child; child; child = child->next_sibling) {
		if (!child->is_needed)
			continue;
		vertex->is_needed = true;
		traffic_add(&sent, child->feed, 1);
		busiest = MAX(busiest, child->feed.updates);
		children++;
		new_links += child->link_price.is_new_link;
		cost += child->feed.breaches * child->delay + child->fixed_cost +
		        link_price_of_feed(&child->link_price, child->feed.breaches);
	}
	double waits = sibling_waits(vertex, children, sent.breaches);

	waits += (sent.breaches + vertex->others.breaches) *
	         queueing(vertex, sent.updates + vertex->others.updates);
	cost += (sent.breaches + waits) * vertex->send_cost + sent.updates * draft->update_price;
	cost += sent.breaches * vertex->lag;
	if (new_links > vertex->spare_links)
		cost += impossible * (new_links - vertex->spare_links);

	vertex->feed.breaches = own.breaches + sent.breaches;
	vertex->feed.updates = MAX(own.updates, busiest);
	draft->cost += cost - vertex->cost;
	vertex->cost = cost;
}

static void evaluate_upward(struct draft *draft, struct vertex *vertex)
{
	for (; vertex; vertex = vertex->parent)
		evaluate(draft, vertex);
}

/* Sets the vertex's delay, link_price and fixed cost, which depend only on who its parent is. */
static void price_feed(const struct draft *draft, struct vertex *vertex)
{
	const struct layout_member *provider = vertex->parent->placement->member;
	const struct layout_member *member = vertex->placement->member;
	double delay = member_delay(draft->layout, member, provider);
	bool is_possible = isfinite(delay) && member_may_feed(draft->layout, provider, member);
	bool is_move = vertex->parent != vertex->present_parent;

	vertex->delay = is_possible ? delay : 0;
	vertex->link_price = link_price_for(draft->layout, provider, vertex->placement);
	vertex->fixed_cost = (is_move ? draft->move_cost : 0) + (is_possible ? 0 : impossible) +
	                     MIN(vertex->link_price.opening, impossible);
}

static void set_parent(const struct draft *draft, struct vertex *vertex, struct vertex *parent)
{
	if (vertex->parent) {
		struct vertex **place = &vertex->parent->first_child;

		while (*place != vertex)
			place = &(*place)->next_sibling;
		*place = vertex->next_sibling;
	}
	vertex->parent = parent;
	vertex->next_sibling = parent->first_child;
	parent->first_child = vertex;
	price_feed(draft, vertex);
}

/* Whether `vertex` is `ancestor` or lies below it. */
static bool vertex_descends(const struct vertex *vertex, const struct vertex *ancestor)
{
	while (vertex && vertex != ancestor)
		vertex = vertex->parent;
	return vertex != NULL;
}

/* Moves a vertex and its subtree to a new parent, which must be outside that subtree. */
static void draft_move(struct draft *draft, struct vertex *vertex, struct vertex *parent)
{
	struct vertex *former = vertex->parent;

	set_parent(draft, vertex, parent);
	evaluate_upward(draft, parent);
	evaluate_upward(draft, former);
}

static void adopt_all(const struct draft *draft, struct vertex *parent, struct vertex *children)
{
	parent->first_child = children;
	for (struct vertex *child = children; child; child = child->next_sibling) {
		child->parent = parent;
		price_feed(draft, child);
	}
}

/* Each vertex takes the other's parent and children. Neither may be the source's. */
static void draft_swap(struct draft *draft, struct vertex *a, struct vertex *b)
{
	struct vertex *upper = vertex_descends(a, b) ? b : a, *lower = upper == a ? b : a;
	struct vertex *above_upper = upper->parent, *above_lower = lower->parent, *children;

	set_parent(draft, lower, above_upper);
	children = upper->first_child;
	adopt_all(draft, upper, lower->first_child);
	adopt_all(draft, lower, children);
	set_parent(draft, upper, above_lower == upper ? lower : above_lower);
	evaluate_upward(draft, upper);
	evaluate_upward(draft, lower);
}

/* After a takeover the share is the member's own report, so it need not be one of the choices. */
static unsigned early_index(float share)
{
	unsigned index = 0;

	while (index < EARLY_CHOICES - 1 && early_shares[index] < share)
		index++;
	return index;
}

/* Adds the placement's vertex, and those of all that it feeds. */
static void copy_subtree(struct draft *draft, struct placement *placement, struct vertex *parent,
                         double tightest)
{
	const struct layout *layout = draft->layout;
	struct vertex *vertex = &draft->vertices[draft->count++];
	struct edge *edge;

	*vertex = (struct vertex){
		.placement = placement,
		.present_parent = parent,
		.own = forecast_need(layout, placement, tightest),
		.early = early_index(placement->terms.early),
		.others = placement->member->sent,
		.send_cost = member_planned_send_cost(layout, placement->member),
		.lag = member_lag(layout, placement->member),
		.spare_links = member_spare_links(placement->member),
	};
	if (parent)
		set_parent(draft, vertex, parent);
	LIST_FOREACH(edge, &placement->dependents, at_provider)
		if (!edge->until) {
			traffic_add(&vertex->others, edge->dependent->feed, -1);
			copy_subtree(draft, edge->dependent, vertex, tightest);
		}
	/*
	 * Other items queue at this member even without this one. evaluate() adds only the change
	 * in a vertex's cost to the draft, so starting from their cost leaves it out.
	 */
	vertex->cost = vertex->others.breaches * vertex->send_cost *
	               queueing(vertex, vertex->others.updates);
	evaluate(draft, vertex);
}

/*
 * The seconds over which a move can repay its messages. An item is expected to stay in demand for
 * as long again as it has been so far.
 */
static double expected_lifetime(const struct layout *layout, const struct layout_item *item)
{
	return shortest_lifetime + nanos_to_seconds(layout->now - item->added_at);
}

void draft_init(struct draft *draft, const struct layout *layout, struct layout_item *item)
{
	double tightest = INFINITY;
	struct placement *placement;

	TAILQ_FOREACH(placement, &item->placements, at_item)
		tightest = MIN(tightest, placement->need);
	*draft = (struct draft){
		.layout = layout,
		.vertices = g_new(struct vertex, item->placement_count),
		.update_price = forecast_update_price(layout),
		.move_cost = messages_per_move * MESSAGE_PRICE / expected_lifetime(layout, item),
	};
	copy_subtree(draft, item->root, NULL, tightest);
}

void draft_clear(struct draft *draft)
{
	g_free(draft->vertices);
}

void draft_revert(struct draft *draft)
{
	/*
	 * Vertices are stored parents first, so each parent is back in place before its children
	 * move, and no move forms a cycle.
	 */
	for (struct vertex *vertex = draft->vertices + 1; vertex < draft->vertices + draft->count;
	     vertex++)
		if (vertex->parent != vertex->present_parent)
			draft_move(draft, vertex, vertex->present_parent);
}

static void set_early(struct draft *draft, struct vertex *vertex, unsigned early)
{
	vertex->early = early;
	evaluate_upward(draft, vertex);
}

static void choose_early_share(struct draft *draft, struct vertex *vertex)
{
	unsigned best = vertex->early;
	/* New terms must be sent to the member, so they have to save more than that costs. */
	double least = draft->cost - draft->move_cost / 2 -
	               LEAST_SAVING * vertex->own.traffic[vertex->early].breaches;

	for (unsigned early = 0; early < EARLY_CHOICES; early++) {
		set_early(draft, vertex, early);
		if (draft->cost < least) {
			least = draft->cost;
			best = early;
		}
	}
	set_early(draft, vertex, best);
}

void draft_choose_early_shares(struct draft *draft)
{
	for (unsigned i = 1; i < draft->count; i++)
		choose_early_share(draft, &draft->vertices[i]);
}

/* Like the next two functions, this undoes its change unless the cost has come down to `goal`. */
static void try_move(struct draft *draft, struct vertex *vertex, struct vertex *parent, double goal)
{
	struct vertex *former = vertex->parent;

	if (parent == former || vertex_descends(parent, vertex))
		return;
	draft_move(draft, vertex, parent);
	if (draft->cost > goal)
		draft_move(draft, vertex, former);
}

static void try_swap(struct draft *draft, struct vertex *a, struct vertex *b, double goal)
{
	if (a == b || !b->parent)
		return;
	draft_swap(draft, a, b);
	if (draft->cost > goal)
		draft_swap(draft, a, b);
}

/* Puts `a` between `b` and its parent. */
static void try_insert(struct draft *draft, struct vertex *a, struct vertex *b, double goal)
{
	struct vertex *former = a->parent, *above = b->parent;

	if (!above || vertex_descends(b, a))
		return;
	draft_move(draft, a, above);
	draft_move(draft, b, a);
	if (draft->cost > goal) {
		draft_move(draft, b, above);
		draft_move(draft, a, former);
	}
}

static struct vertex *any_vertex(const struct draft *draft, GRand *random, int first)
{
	return &draft->vertices[g_rand_int_range(random, first, (int)draft->count)];
}

static bool is_linked(const struct vertex *provider, const struct vertex *dependent)
{
	return provider &&
	       member_is_linked(provider->placement->member, dependent->placement->member);
}

/* New links seldom pay, so the search favours changes that put `a` on an existing link. */
void draft_improve(struct draft *draft, GRand *random, unsigned tries)
{
	static void (*const changes[])(struct draft *, struct vertex *, struct vertex *,
	                               double) = {try_move, try_swap, try_insert};

	for (unsigned i = 0; i < tries && draft->count > 2; i++) {
		struct vertex *a = any_vertex(draft, random, 1), *b = any_vertex(draft, random, 0);
		size_t kind = i % G_N_ELEMENTS(changes);
		bool takes_place_of_b = changes[kind] != try_move;

		for (int draws = 1;
		     draws < MOST_DRAWS && !is_linked(takes_place_of_b ? b->parent : b, a); draws++)
			b = any_vertex(draft, random, 0);
		changes[kind](draft, a, b, draft->cost - draft->move_cost / 2);
	}
}
