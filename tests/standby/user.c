/* A client of the fleet, which gets only what its node has released. */
#include "core/value/tuple.h"
#include "source/state.h"
#include "tests/standby/fleet.h"
#include "tests/support/testing.h"

/* A delivery if it has an item, and otherwise a reply. */
struct news {
	uint64_t position;
	char *item;
	struct value value;
	enum write_status status;
	struct exchange *exchange; /* or NULL */
};

static void news_free(gpointer data)
{
	struct news *news = data;

	value_clear(&news->value);
	g_free(news->item);
	g_free(news->exchange);
	g_free(news);
}

static int64_t number_in(const struct value *value)
{
	return value_is_number(value) ? g_ascii_strtoll(value->text, NULL, 10) : NO_NUMBER;
}

static void take_news(struct user *user, const struct news *news)
{
	struct history *history = &user->fleet->history;

	if (!news->item) {
		user->replies[news->status]++;
		if (news->exchange && news->status == WRITE_DONE)
			history_acknowledge(history, news->exchange);
		return;
	}
	user->nans += !value_has_numbers(&news->value);
	g_hash_table_insert(user->values, g_strdup(news->item),
	                    g_strdup(value_text(&news->value).bytes));
	if (news->item[0] == 'h') {
		unsigned item = news->item[1] - '0';

		history_deliver(history, item, number_in(&news->value), &user->last[item]);
	}
}

void user_receive(struct user *user, uint64_t released)
{
	for (struct news *news;
	     (news = g_queue_peek_head(&user->held)) && news->position <= released;) {
		take_news(user, news);
		news_free(g_queue_pop_head(&user->held));
	}
}

static void tell(struct user *user, struct news news)
{
	news.position = user->box ? replica_position(user->box->replica) : 0;
	value_keep(&news.value);
	g_queue_push_tail(&user->held, g_memdup2(&news, sizeof(news)));
	if (!user->box)
		user_receive(user, 0);
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	tell((struct user *)subscriber,
	     (struct news){.item = g_strndup(delivery->item.bytes, delivery->item.length),
	                   .value = delivery->reading->value});
	return true;
}

static void on_replied(void *user, void *exchange, const struct write_reply *reply)
{
	if (reply)
		tell(user, (struct news){.status = reply->status, .exchange = exchange});
	else
		g_free(exchange);
}

static void ignore(void *user)
{
}

struct user *user_new(struct fleet *fleet, struct site *site)
{
	static const struct subscriber_kind reader = {.deliver = deliver};
	static const struct session_kind publisher = {on_replied, .ready = ignore};
	struct user *user = g_new(struct user, 1);

	*user = (struct user){
		.fleet = fleet,
		.site = site,
		.box = site->owner,
		.values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	subscriber_init(&user->subscriber, site_enter(site), &reader);
	user->session = session_open(site->publishing, &publisher, user);
	session_set_mode(user->session, HOLD_NOTHING);
	g_ptr_array_add(fleet->users, user);
	return user;
}

void user_disconnect(struct user *user)
{
	if (!user->session)
		return;
	site_enter(user->site);
	subscriber_clear(&user->subscriber);
	g_clear_pointer(&user->session, session_close);
	g_queue_clear_full(&user->held, news_free);
}

void user_free(struct user *user)
{
	user_disconnect(user);
	g_hash_table_unref(user->values);
	g_free(user);
}

void user_subscribe(struct user *user, const char *text)
{
	struct node *node = site_enter(user->site);
	bool is_pattern = text[0] != '=' && strchr(text, '*');
	struct channel *channel = channel_open(node, is_pattern ? CHANNEL_PATTERN : CHANNEL_ITEM,
	                                       span_of(text), NULL);

	assert_non_null(channel);
	subscriber_add(&user->subscriber, channel);
	channel_unref(node, channel);
}

static bool submit(struct user *user, const char *item, const char *value,
                   struct exchange *exchange)
{
	struct write write = {value ? WRITE_PUBLISH : WRITE_DELETE, .name = span_of(item)};

	assert_true(!value || value_parse(&write.value, value, strlen(value), NULL));
	site_enter(user->site);
	return session_submit(user->session,
	                      &(struct write_request){REQUEST_WRITE, 1, .writes = &write}, exchange,
	                      0);
}

bool user_publish(struct user *user, const char *item, const char *value)
{
	return submit(user, item, value, NULL);
}

static void read_items(struct source *source, struct exchange *exchange)
{
	for (unsigned i = 0; i < HISTORY_ITEMS; i++) {
		const char name[] = {'h', (char)('0' + i), '\0'};
		const struct source_item *item = source_item_find(source, span_of(name));
		struct value value = item ? source_item_reading(item).value : value_nan;

		exchange->read[i] = number_in(&value);
	}
}

void user_exchange(struct user *user, unsigned item)
{
	struct exchange begun = history_begin(&user->fleet->history, item);
	struct exchange *exchange = g_memdup2(&begun, sizeof(begun));
	const char name[] = {'h', (char)('0' + item), '\0'};
	g_autofree char *value = g_strdup_printf("%ld", exchange->number);

	if (user->box)
		read_items(user->site->source, exchange);
	if (!submit(user, name, value, exchange))
		g_free(exchange);
	else if (user->box && session_is_idle(user->session))
		exchange->has_read = true;
}

const char *user_value(const struct user *user, const char *item)
{
	const char *value = g_hash_table_lookup(user->values, item);

	return value ? value : "";
}
