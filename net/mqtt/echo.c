#include "net/mqtt/echo.h"

#include "common/span_table.h"
#include "core/state/node_state.h"

/* A tolerance, or the lack of a filter, may never let a value back. So old ones are forgotten. */
enum { MOST_AWAITED = 4096, LONGEST_WAIT_SECONDS = 5 };

struct awaited {
	uint32_t hash;
	uint32_t second; /* in which it was published */
};

struct echo {
	struct span item;
	GArray *awaited; /* the client's values, oldest first; or NULL */
	uint32_t latest; /* of the last that came back, for a second filter on the same item */
	bool has_latest;
	bool has_published;
	bool was_published_retained;
	bool is_retained; /* at the client, as it was sent from here */
};

struct mqtt_echoes {
	struct table items;
	struct job freeing;
	struct table_walk walk;
	struct node *node;
};

struct mqtt_echoes *mqtt_echoes_new(struct node *node)
{
	return g_memdup2(&(struct mqtt_echoes){.node = node}, sizeof(struct mqtt_echoes));
}

static void echo_free(gpointer data)
{
	struct echo *echo = data;

	g_clear_pointer(&echo->awaited, g_array_unref);
	g_free(echo);
}

static bool free_some(struct job *job)
{
	struct mqtt_echoes *echoes = OWNER_OF(job, struct mqtt_echoes, freeing);
	g_autoptr(GPtrArray) some = g_ptr_array_new_with_free_func(echo_free);

	while (table_step(&echoes->items, &echoes->walk, some)) {
		work_charge(&echoes->node->work, some->len * WORK_LOOK);
		if (!work_remains(&echoes->node->work))
			return false;
	}
	table_clear(&echoes->items);
	g_free(echoes);
	return true;
}

void mqtt_echoes_free(struct mqtt_echoes *echoes)
{
	job_start(&echoes->node->work, &echoes->freeing, free_some);
}

static bool is_of_item(const void *echo, const void *item)
{
	return span_equals(((const struct echo *)echo)->item, *(const struct span *)item);
}

static struct echo *find(const struct mqtt_echoes *echoes, struct span item)
{
	return table_find(&echoes->items, span_hash(item), is_of_item, &item);
}

static struct echo *obtain(struct mqtt_echoes *echoes, struct span item)
{
	struct echo *echo = find(echoes, item);

	if (!echo) {
		echo = span_table_entry_new(sizeof(*echo), item);
		table_add(&echoes->items, span_hash(item), echo);
	}
	return echo;
}

static const struct awaited *awaited_at(const GArray *awaited, guint place)
{
	return &g_array_index(awaited, struct awaited, place);
}

static void forget_old(GArray *awaited, uint32_t second)
{
	guint old = awaited->len == MOST_AWAITED ? MOST_AWAITED / 2 : 0;

	while (old < awaited->len &&
	       second - awaited_at(awaited, old)->second > LONGEST_WAIT_SECONDS)
		old++;
	if (old > 0)
		g_array_remove_range(awaited, 0, old);
}

void mqtt_echoes_expect(struct mqtt_echoes *echoes, struct span item, const struct value *value,
                        bool is_retained)
{
	struct echo *echo = obtain(echoes, item);
	struct awaited newest = {span_hash(value_text(value)),
	                         (uint32_t)(echoes->node->now / SECOND)};

	if (!echo->awaited)
		echo->awaited = g_array_new(FALSE, FALSE, sizeof(newest));
	forget_old(echo->awaited, newest.second);
	g_array_append_val(echo->awaited, newest);
	echo->has_published = true;
	echo->was_published_retained = is_retained;
}

bool mqtt_echoes_has_published(const struct mqtt_echoes *echoes, struct span item)
{
	const struct echo *echo = find(echoes, item);

	return echo && echo->has_published;
}

bool mqtt_echoes_retains(const struct mqtt_echoes *echoes, struct span item)
{
	const struct echo *echo = find(echoes, item);

	return echo && echo->is_retained;
}

/*
 * Forgets the value, and those that were passed over before it. The newest is tried first: one
 * that was left behind by mistake could later hide someone else's.
 */
static bool take_awaited(GArray *awaited, uint32_t hash)
{
	if (!awaited || awaited->len == 0)
		return false;
	guint place = awaited_at(awaited, awaited->len - 1)->hash == hash ? awaited->len - 1 : 0;

	while (place < awaited->len && awaited_at(awaited, place)->hash != hash)
		place++;
	if (place == awaited->len)
		return false;
	g_array_remove_range(awaited, 0, place + 1);
	return true;
}

static enum mqtt_echo_verdict judge_own(struct echo *echo, uint32_t hash)
{
	bool must_clear = echo->is_retained && !echo->was_published_retained;

	echo->latest = hash;
	echo->has_latest = true;
	echo->is_retained = false;
	return must_clear ? MQTT_SEND_EMPTY : MQTT_SEND_NOTHING;
}

enum mqtt_echo_verdict mqtt_echoes_judge(struct mqtt_echoes *echoes, struct span item,
                                         const struct value *value, bool is_retained)
{
	struct echo *echo = is_retained ? obtain(echoes, item) : find(echoes, item);
	uint32_t hash = span_hash(value_text(value));

	if (!echo)
		return MQTT_SEND_VALUE;
	if (take_awaited(echo->awaited, hash) || (echo->has_latest && echo->latest == hash))
		return judge_own(echo, hash);
	/* This replaces the client's own values there, so any that are still to come must follow.
	 */
	g_clear_pointer(&echo->awaited, g_array_unref);
	echo->has_latest = false;
	echo->is_retained |= is_retained;
	return MQTT_SEND_VALUE;
}
