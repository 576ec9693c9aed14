#include "net/mqtt/echo.h"

#include "common/span_table.h"
#include "core/state/node_state.h"

/* A value may never come back, as under a tolerance, so old ones are forgotten. */
enum { MOST_AWAITED = 4096, LONGEST_WAIT_SECONDS = 5 };

enum { MOST_BRIDGES_KEPT = 16 };

struct awaited {
	uint32_t hash;
	uint32_t second; /* in which it was published */
};

struct echo {
	struct span item;
	uint32_t own;    /* the hash of the client's latest value */
	bool is_clients; /* the client has been sent no other value since */

	/* The rest is of one connection. */
	uint32_t connection;
	uint32_t former_own; /* `own` as the connection began */
	GArray *awaited;     /* the client's values, oldest first; or NULL */
	uint32_t latest; /* the hash that came back last, for a second filter on the same item */
	bool has_latest;
	bool has_published[2]; /* in JSON, and as a topic of its own */
	bool was_published_retained;
	bool is_retained; /* the client retains a value that it was sent from here */
};

struct mqtt_echoes {
	struct table items;
	uint32_t connection; /* how many of the client's have ended */
	char *id;            /* the client's, while the port keeps this */
	struct job freeing;
	struct table_walk walk;
	struct node *node;
};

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

static void echoes_free(void *data)
{
	struct mqtt_echoes *echoes = data;

	g_free(echoes->id);
	job_start(&echoes->node->work, &echoes->freeing, free_some);
}

static int compare_id(const void *echoes, const void *id)
{
	return g_strcmp0(((const struct mqtt_echoes *)echoes)->id, id);
}

void mqtt_echoes_start(struct mqtt_client *client)
{
	GQueue *kept = &client->port->kept_echoes;
	GList *former = g_queue_find_custom(kept, client->id, compare_id);

	if (!former) {
		client->echoes = g_new0(struct mqtt_echoes, 1);
		client->echoes->node = client->subscriber.node;
		return;
	}
	client->echoes = former->data;
	g_queue_delete_link(kept, former);
	g_clear_pointer(&client->echoes->id, g_free);
}

void mqtt_echoes_stop(struct mqtt_client *client)
{
	struct mqtt_echoes *echoes = g_steal_pointer(&client->echoes);
	GQueue *kept = &client->port->kept_echoes;

	if (!echoes)
		return;
	if (!client->id || !client->is_mirror) {
		echoes_free(echoes);
		return;
	}
	echoes->id = g_strdup(client->id);
	echoes->connection++;
	g_queue_push_tail(kept, echoes);
	if (kept->length > MOST_BRIDGES_KEPT)
		echoes_free(g_queue_pop_head(kept));
}

void mqtt_echoes_free_kept(struct mqtt_server *port)
{
	g_queue_clear_full(&port->kept_echoes, echoes_free);
}

static bool is_of_item(const void *echo, const void *item)
{
	return span_equals(((const struct echo *)echo)->item, *(const struct span *)item);
}

static struct echo *find(const struct mqtt_echoes *echoes, struct span item)
{
	struct echo *echo = table_find(&echoes->items, span_hash(item), is_of_item, &item);

	if (echo && echo->connection != echoes->connection) {
		g_clear_pointer(&echo->awaited, g_array_unref);
		*echo = (struct echo){echo->item, echo->own, echo->is_clients,
		                      .connection = echoes->connection, .former_own = echo->own};
	}
	return echo;
}

static struct echo *obtain(struct mqtt_echoes *echoes, struct span item)
{
	struct echo *echo = find(echoes, item);

	if (!echo) {
		echo = span_table_entry_new(sizeof(*echo), item);
		echo->connection = echoes->connection;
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

static uint32_t hash_of(const struct value *value)
{
	return span_hash(value_text(value));
}

static void await(const struct mqtt_echoes *echoes, struct echo *echo,
                  const struct mqtt_own_value *own)
{
	struct awaited newest = {hash_of(own->value), (uint32_t)(echoes->node->now / SECOND)};

	if (!echo->awaited)
		echo->awaited = g_array_new(FALSE, FALSE, sizeof(newest));
	forget_old(echo->awaited, newest.second);
	g_array_append_val(echo->awaited, newest);
	echo->was_published_retained = own->is_topic && own->is_retained;
}

static void note_own(struct echo *echo, const struct mqtt_own_value *own)
{
	echo->own = hash_of(own->value);
	echo->is_clients = true;
}

void mqtt_echoes_expect(struct mqtt_echoes *echoes, const struct mqtt_own_value *own)
{
	struct echo *echo = obtain(echoes, own->item);

	echo->has_published[own->is_topic] = true;
	note_own(echo, own);
	await(echoes, echo, own);
}

/* Where the bridge may retain an older value under the item's name, the new one must go back. */
bool mqtt_echoes_take_replay(struct mqtt_echoes *echoes, const struct mqtt_own_value *own)
{
	struct echo *echo = obtain(echoes, own->item);
	bool is_news = echo->is_clients && echo->former_own != hash_of(own->value);

	echo->has_published[own->is_topic] = true;
	if (is_news)
		note_own(echo, own);
	if (!echo->is_retained && (own->is_topic || (!is_news && value_is_number(own->value))))
		await(echoes, echo, own);
	return is_news;
}

bool mqtt_echoes_has_published(const struct mqtt_echoes *echoes, const struct mqtt_own_value *own)
{
	const struct echo *echo = find(echoes, own->item);

	return echo && echo->has_published[own->is_topic];
}

bool mqtt_echoes_retains(const struct mqtt_echoes *echoes, struct span item)
{
	const struct echo *echo = find(echoes, item);

	return echo && echo->is_retained;
}

/*
 * Forgets the value and all earlier ones. The newest is tried first, because a value that stayed
 * in the list by mistake could later hide the same value from another publisher.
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

	/* A replayed value that comes back has been taken, or was the item's already. */
	if (!echo->is_clients)
		echo->own = hash;
	echo->is_clients = true;
	echo->latest = hash;
	echo->has_latest = true;
	echo->is_retained = false;
	return must_clear ? MQTT_SEND_EMPTY : MQTT_SEND_NOTHING;
}

enum mqtt_echo_verdict mqtt_echoes_judge(struct mqtt_echoes *echoes, struct span item,
                                         const struct value *value, bool is_retained)
{
	struct echo *echo = is_retained ? obtain(echoes, item) : find(echoes, item);
	uint32_t hash = hash_of(value);

	if (!echo)
		return MQTT_SEND_VALUE;
	if (take_awaited(echo->awaited, hash) || (echo->has_latest && echo->latest == hash))
		return judge_own(echo, hash);
	/* This value replaces the client's own, so any of those that come back later are sent. */
	g_clear_pointer(&echo->awaited, g_array_unref);
	echo->has_latest = false;
	echo->is_clients &= echo->own == hash;
	echo->is_retained |= is_retained;
	return MQTT_SEND_VALUE;
}
