/*
 * The layout builder, which lives in the source's process and decides who feeds whom.
 *
 * It only plans. Repositories tighten their providers by themselves, so no plan can break the
 * promise. What it must guarantee, with the moves that have not settled taken into account, is
 * that no item's providers form a cycle, that no member has more dependents than its degree, and
 * that no repository is above one with a shorter --stale-after.
 */
#pragma once

#include "core/protocol/message.h"
#include "core/state/work.h"
#include "core/value/interval.h"

struct layout;
struct layout_member;
struct layout_item;

enum layout_kind { LAYOUT_ITEMS, LAYOUT_LEVELS };
enum cooperation { COOPERATION_CONTROLLED, COOPERATION_FULL };
/* A technique to do without, to measure what it contributes. */
enum omission { OMIT_NOTHING, OMIT_EARLY_SENDING, OMIT_TOP_UPS, OMIT_LEARNING, OMIT_SEARCH };

struct layout_options {
	enum layout_kind kind;
	enum cooperation cooperation;
	enum omission omitted;
};

/*
 * Tells a member where to get an item. Members and items are identified by the `owner` pointers
 * with which they were added.
 *
 * The member keeps its earlier provider until the new one has vouched for the item, and then
 * reports that `number` has settled. It reports nothing for its first assignment of an item, or for
 * one that changes only the terms. With no provider it drops the item at once, and reports.
 */
struct assignment {
	void *member;
	void *item;
	void *provider; /* may be NULL */
	uint64_t number;
	struct terms terms;
};

/* What the layout needs from the source. The callbacks must not call back into the layout. */
struct layout_host {
	void *context;
	void (*assign)(void *context, const struct assignment *assignment);
	/* No member holds or needs the item any more, and its handle is gone. */
	void (*forget_item)(void *context, void *item);
	/* A pass over all of a member's items is a job, so some assignments may come later. */
	struct work *work;
};

struct layout *layout_new(const struct layout_options *options, const struct layout_host *host);
/* The layout must have no job waiting. */
void layout_free(struct layout *layout);

/* Call before anything else that happens at a new time. */
void layout_set_time(struct layout *layout, nanos now);
/* NEVER once there is nothing left to improve, until something else changes. */
nanos layout_deadline(const struct layout *layout);
void layout_run_timers(struct layout *layout);

struct member_settings {
	unsigned degree;
	nanos send_cost;
	nanos stale_after;
};

/* The first member is the source. A repository's delays and needs follow, then layout_admit(). */
struct layout_member *layout_add_member(struct layout *layout, void *owner,
                                        const struct member_settings *settings);
/* Gives the member a parent and providers. Returns false if there is no place for it. */
bool layout_admit(struct layout *layout, struct layout_member *member);
/*
 * Whether the member has no parent, and only repositories with a longer --stale-after have room for
 * it. That can happen to a newcomer, or to a member whose parent is gone.
 */
bool layout_is_shut_out(const struct layout *layout, const struct layout_member *member);
/*
 * Removes a member that has died or is leaving, and ends its handle. Its dependents get other
 * providers now, but may draw on it until their moves settle. If only a dependent's own descendants
 * have room for it, the dependent waits until they have been moved.
 */
void layout_remove_member(struct layout *layout, struct layout_member *member);
/* An absent member keeps what it has. It gets no new dependents, and moves only if it must. */
void layout_set_absent(struct layout_member *member, bool is_absent);
/*
 * A tunnelled member reaches the source only through another node, so the layout avoids feeding it
 * straight from the source.
 */
void layout_set_tunnelled(struct layout *layout, struct layout_member *member, bool is_tunnelled);
/* Whether some member is waiting for a parent or a provider. */
bool layout_lacks_room(const struct layout *layout);
/* Whether `provider` is the parent of `dependent` or feeds it an item, unsettled moves included. */
bool layout_is_linked(const struct layout_member *provider, const struct layout_member *dependent);

/*
 * The one-way delay, taken to be the same in both directions. NEVER says that the two cannot reach
 * each other. Pairs that are never measured get an estimate.
 */
void layout_set_delay(struct layout *layout, struct layout_member *a, struct layout_member *b,
                      nanos delay);
/* As last set, or NEVER if the pair has not been measured. */
nanos layout_measured_delay(const struct layout_member *a, const struct layout_member *b);
/* In seconds, as measured or else estimated; INFINITY for a pair that is out of reach. */
double layout_delay(const struct layout *layout, const struct layout_member *a,
                    const struct layout_member *b);
/* `own_link` is the bytes a second of a thin link that leads to this member alone, or 0. */
void layout_set_load(struct layout *layout, struct layout_member *member, const struct load *load,
                     double own_link);
/* The member is `lag` behind because it lacks capacity. Call this again while that lasts. */
void layout_overloaded(struct layout *layout, struct layout_member *member, nanos lag);

/*
 * A reserved link carries something other than the layout's items, and counts toward the provider's
 * degree. Reserve one only if the first function allows it, and release it as often as it was
 * reserved.
 */
bool layout_may_reserve_link(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent);
void layout_reserve_link(struct layout *layout, struct layout_member *provider,
                         struct layout_member *dependent);
void layout_release_link(struct layout *layout, struct layout_member *provider,
                         struct layout_member *dependent);

/* Call layout_set_need() next. The handle lasts until forget_item(). */
struct layout_item *layout_add_item(struct layout *layout, void *owner);
/*
 * Sets what the member needs for itself, its dependents aside; UNBOUNDED for nothing. A need that
 * is only for parts of expressions gets no early updates and no top-ups. A part has just a share of
 * a tolerance, so the result is seldom wrong while the part's update is on its way.
 */
void layout_set_need(struct layout *layout, struct layout_member *member, struct layout_item *item,
                     fixed radius, bool is_for_parts);
/* Whether the member needs the item, or relays it. */
bool layout_is_placed(const struct layout *layout, const struct layout_member *member,
                      const struct layout_item *item);
/* The member has completed its assignments of the item, up to `number`. */
void layout_settled(struct layout *layout, struct layout_member *member, struct layout_item *item,
                    uint64_t number);
/* Call with the item's value when it is added, and at each change. It is quick enough for that. */
void layout_observe(struct layout *layout, struct layout_item *item, const struct value *value);

/*
 * A paused layout gives nobody a new provider. A new leader pauses its layout, and rebuilds its
 * predecessor's: layout_readmit() records a member's parent, and layout_keep() records where the
 * member gets an item. Neither makes an assignment. NULL stands for an unknown parent or provider.
 */
void layout_set_paused(struct layout *layout, bool is_paused);
void layout_readmit(struct layout *layout, struct layout_member *member,
                    struct layout_member *parent);
void layout_keep(struct layout *layout, struct layout_member *member, struct layout_item *item,
                 struct layout_member *provider, const struct terms *terms);

/* The owner of the member's parent, or NULL. */
void *layout_parent(const struct layout_member *member);
/* The source's level is 0. */
unsigned layout_level(const struct layout_member *member);
/*
 * The owners of the member's dependents, in no order: for one item, or for any if `item` is NULL.
 * The caller frees the array.
 */
GPtrArray *layout_dependents(const struct layout *layout, const struct layout_member *member,
                             const struct layout_item *item);
/* How many items the link carries. A parent's link to its child may carry none. */
unsigned layout_carried_items(const struct layout_member *provider,
                              const struct layout_member *dependent);
