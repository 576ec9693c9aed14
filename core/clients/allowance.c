#include "core/clients/allowance.h"

#include "core/clients/subscription.h"
#include "core/value/pattern.h"

/* A repository keeps an item, and has its source keep it, for about so long after its last use. */
#define NAME_LIFETIME (5 * SECOND)

struct charge {
	struct channel *channel; /* first, for entry_is_of_channel() */
	struct quota cost;
	uint32_t references;
};

struct allowance *allowance_new(void)
{
	return g_rc_box_new0(struct allowance);
}

struct allowance *allowance_ref(struct allowance *allowance)
{
	return allowance ? g_rc_box_acquire(allowance) : NULL;
}

static void clear(gpointer data)
{
	struct allowance *allowance = data;
	g_autoptr(GPtrArray) charges = g_ptr_array_new_with_free_func(g_free);

	for (struct table_walk walk = {0}; table_step(&allowance->charges, &walk, charges);)
		for (guint i = 0; i < charges->len; i++) {
			const struct charge *charge = charges->pdata[i];

			allowance_refund(allowance, charge->channel, &charge->cost);
		}
	/* What is left is for patterns' matches, whose subscriber has gone on without limits. */
	if (allowance->account)
		account_refund(allowance->account, NULL, &allowance->used);
	table_clear(&allowance->charges);
	account_unref(allowance->account);
	scope_unref(allowance->scope);
}

void allowance_unref(struct allowance *allowance)
{
	if (allowance)
		g_rc_box_release_full(allowance, clear);
}

bool allowance_renew(struct allowance *allowance, struct scope *scope, const struct quota *limits,
                     struct account *account)
{
	if (allowance->charges.count == 0) {
		account_unref(allowance->account);
		allowance->account = account_ref(account);
	}
	allowance->limits = *limits;
	if (scope_equals(allowance->scope, scope))
		return false;
	scope_unref(allowance->scope);
	allowance->scope = scope_ref(scope);
	return true;
}

/* Any pattern may be followed, as its matches are checked one by one. */
static bool appraise(const struct scope *scope, struct node *node, enum channel_kind kind,
                     struct span text, struct quota *cost, GError **error)
{
	struct span name = text;

	if (!tolerance_split(text.bytes, text.length, &name.length, &(struct tolerance){0},
	                     error) ||
	    !name_check(name, error))
		return false;
	quota_count(cost, RESOURCE_SUBSCRIPTIONS, 1);
	work_charge(&node->work, scope_work(scope));
	if (kind == CHANNEL_PATTERN) {
		work_charge(&node->work, PATTERN_WORK);
		quota_count(cost, RESOURCE_PATTERNS,
		            scope_contains(scope, name) ? 1 : COSTLY_PATTERN);
		return true;
	}
	if (name_is_expression(name)) {
		work_charge(&node->work,
		            name.length * (WORK_PER_EXPRESSION_BYTE + scope_work(scope)));
		return node->router->appraise_expression(name, scope, cost, error);
	}
	quota_count(cost, RESOURCE_NAMES, 1);
	return scope_allows(scope, name) || scope_refuse("read", name, error);
}

bool allowance_check(const struct allowance *allowance, struct node *node, struct span text,
                     GError **error)
{
	return !allowance ||
	       appraise(allowance->scope, node, CHANNEL_ITEM, text, &(struct quota){0}, error);
}

static struct charge *charge_of(const struct allowance *allowance, const struct channel *channel)
{
	return table_find(&allowance->charges, channel_hash(channel), entry_is_of_channel, channel);
}

bool allowance_share(struct allowance *allowance, struct channel *channel)
{
	struct charge *charge = allowance ? charge_of(allowance, channel) : NULL;

	if (allowance && !charge)
		return false;
	if (charge)
		charge->references++;
	channel_ref(channel);
	return true;
}

bool allowance_has_room(const struct allowance *allowance, const struct channel *channel,
                        const struct quota *cost, GError **error)
{
	return quota_check(&allowance->used, cost, &allowance->limits, "on one connection",
	                   error) &&
	       account_has_room(allowance->account, channel, cost, &allowance->limits, error);
}

void allowance_charge(struct allowance *allowance, const struct channel *channel,
                      const struct quota *cost)
{
	quota_take(&allowance->used, cost);
	account_charge(allowance->account, channel, cost);
}

void allowance_refund(struct allowance *allowance, const struct channel *channel,
                      const struct quota *cost)
{
	quota_give_back(&allowance->used, cost);
	account_refund(allowance->account, channel, cost);
}

/* Without this, a client that kept asking for other names could fill the source with them. */
static bool check_new_names(struct allowance *allowance, nanos now, GError **error)
{
	uint64_t limit = 2 * (uint64_t)allowance->limits.of[RESOURCE_NAMES];

	if (now - allowance->counted_from >= NAME_LIFETIME) {
		allowance->counted_from = now;
		allowance->new_names = 0;
	}
	if (allowance->new_names <= limit)
		return true;
	g_set_error(error, SCOPE_ERROR, SCOPE_OVER_LIMIT,
	            "this token has a limit of %" G_GUINT64_FORMAT
	            " new names in %d s, on one connection",
	            limit, (int)(NAME_LIFETIME / SECOND));
	return false;
}

static void add_charge(struct allowance *allowance, struct channel *channel,
                       const struct quota *cost)
{
	const struct item *item = channel->item;
	struct charge *charge = g_new(struct charge, 1);

	*charge = (struct charge){channel, *cost, .references = 1};
	table_add(&allowance->charges, channel_hash(channel), charge);
	allowance_charge(allowance, channel, cost);
	if (item && membership_lets_items_linger(item->membership) &&
	    item->reading.value.kind == VALUE_ABSENT)
		allowance->new_names += MAX(cost->of[RESOURCE_NAMES], 1);
}

typedef struct channel *opener(struct node *node, enum channel_kind kind, struct span text,
                               GError **error);

static struct channel *open_within(struct allowance *allowance, opener *open, struct node *node,
                                   enum channel_kind kind, struct span text, GError **error)
{
	struct quota cost = {0};

	if (!appraise(allowance->scope, node, kind, text, &cost, error))
		return NULL;
	struct channel *channel = channel_find(node, kind, text);

	if (channel && allowance_share(allowance, channel))
		return channel;
	if (!check_new_names(allowance, node->now, error) ||
	    !allowance_has_room(allowance, channel, &cost, error))
		return NULL;
	channel = open(node, kind, text, error);
	if (channel)
		add_charge(allowance, channel, &cost);
	memory_hide_figures(error);
	return channel;
}

struct channel *allowance_open(struct allowance *allowance, struct node *node,
                               enum channel_kind kind, struct span text, GError **error)
{
	return allowance ? open_within(allowance, channel_open, node, kind, text, error)
	                 : channel_open(node, kind, text, error);
}

static struct channel *open_to_read(struct node *node, G_GNUC_UNUSED enum channel_kind kind,
                                    struct span text, GError **error)
{
	return channel_open_to_read(node, text, error);
}

struct channel *allowance_open_to_read(struct allowance *allowance, struct node *node,
                                       struct span text, GError **error)
{
	return allowance ? open_within(allowance, open_to_read, node, CHANNEL_ITEM, text, error)
	                 : channel_open_to_read(node, text, error);
}

void allowance_close(struct allowance *allowance, struct node *node, struct channel *channel)
{
	struct charge *charge = allowance ? charge_of(allowance, channel) : NULL;

	if (charge && --charge->references == 0) {
		table_remove(&allowance->charges, channel_hash(channel), charge);
		allowance_refund(allowance, channel, &charge->cost);
		g_free(charge);
	}
	channel_unref(node, channel);
}
