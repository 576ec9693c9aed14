#include "tests/combiner/sites.h"

#include "core/protocol/delegated.h"
#include "core/value/tuple.h"
#include "source/publish.h"
#include "tests/support/testing.h"

static const char *const addresses[SITES + 1] = {"ab", "c", "d", "r1", "r2", "r3"};
static const char *const prefixes[FIRST_REPOSITORY][3] = {{"A", "B"}, {"C"}, {NULL}};

static nanos delay(void *sites, const struct site *from, const struct site *to)
{
	return ((struct sites *)sites)
	        ->delays[GPOINTER_TO_INT(from->owner)][GPOINTER_TO_INT(to->owner)];
}

static void count_message(void *context, const struct journey *journey)
{
	struct sites *sites = context;

	sites->updates += journey->message->kind == MESSAGE_UPDATE;
	if (journey->message->kind == MESSAGE_UPDATE)
		sites->usage += journey->arrival - journey->sent;
	if (journey->message->kind == MESSAGE_WANT) {
		struct span name = journey->message->want.item;

		sites->delegations += name_take_delegate(&name) != 0;
	}
}

static void print_log(void *sites, const struct site *site, const char *text)
{
	if (setting("VERBOSE", 0))
		print_message("%.4f %s: %s\n",
		              nanos_to_seconds(network_now(((struct sites *)sites)->network)),
		              site->address, text);
}

static void reader_free(void *data)
{
	struct reader *reader = data;

	site_enter(reader->site);
	subscriber_clear(&reader->subscriber);
	value_clear(&reader->held);
	g_string_free(reader->received, true);
	g_free(reader);
}

struct sites *sites_new(void)
{
	struct sites *sites = g_new0(struct sites, 1);

	sites->network = network_new(&(struct network_hooks){
		.context = sites, .delay = delay, .sent = count_message, .log = print_log});
	sites->degree = SITES;
	sites->readers = g_ptr_array_new_with_free_func(reader_free);
	for (int i = 0; i < SITES * SITES; i++)
		sites->delays[i / SITES][i % SITES] = MILLISECOND;
	return sites;
}

void sites_free(struct sites *sites)
{
	g_ptr_array_unref(sites->readers);
	network_free(sites->network);
	g_free(sites);
}

void sites_start(struct sites *sites, int index)
{
	struct node_options node = {.degree = sites->degree, .work_budget = sites->work_budget};
	struct source_options source = {node, addresses[index], .epoch = ++sites->starts,
	                                .address = addresses[index],
	                                .query_search = sites->query_search};
	bool is_source = index < FIRST_REPOSITORY;
	bool is_first = sites->starts == 1;
	struct site_options options = {.node = node,
	                               .address = addresses[index],
	                               .join = is_first ? NULL : addresses,
	                               .source = is_source ? &source : NULL,
	                               .owns = is_source ? prefixes[index] : NULL,
	                               .seed = sites->starts};
	struct site *site = network_add(sites->network, &options, GINT_TO_POINTER(index));

	sites->all[index] = site;
	for (const char *const *pair = sites->definitions; index == SITE_D && pair && *pair;
	     pair += 2)
		assert_true(source_define(site->source, span_of(pair[0]), span_of(pair[1]), NULL));
}

void sites_start_all(struct sites *sites)
{
	for (int i = 0; i < SITES; i++)
		sites_start(sites, i);
	sites_run_for(sites, 2 * SECOND);
	for (int i = 0; i < SITES; i++)
		assert_true(federation_has_started(sites->all[i]->federation));
}

void sites_kill(struct sites *sites, int index)
{
	for (guint i = sites->readers->len; i-- > 0;)
		if (((struct reader *)sites->readers->pdata[i])->site == sites->all[index])
			g_ptr_array_remove_index(sites->readers, i);
	site_kill(sites->all[index]);
}

void sites_run_for(struct sites *sites, nanos duration)
{
	network_run_until(sites->network, network_now(sites->network) + duration);
}

bool sites_write(struct sites *sites, int index, const char *item, const char *value)
{
	struct write write = {*value ? WRITE_PUBLISH : WRITE_DELETE, .name = span_of(item)};

	assert_true(!*value || value_parse(&write.value, value, strlen(value), NULL));
	site_enter(sites->all[index]);
	return source_write(sites->all[index]->source, NULL, &write, 1, NULL) == WRITES_MADE;
}

void sites_publish(struct sites *sites, const char *pairs)
{
	g_auto(GStrv) words = g_strsplit(pairs, " ", 0);

	for (GStrv pair = words; *pair; pair += 2) {
		assert_true(sites_write(sites, site_of_item(pair[0]), pair[0], pair[1]));
		sites_run_for(sites, 10 * MILLISECOND);
	}
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct reader *reader = (struct reader *)subscriber;

	reader->sites->latest = reader;
	value_assign(&reader->held, &delivery->reading->value);
	g_string_append_printf(reader->received, "%s%s", reader->received->len ? " " : "",
	                       value_text(&reader->held).bytes);
	return true;
}

struct reader *sites_read(struct sites *sites, int index, const char *text, GError **error)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	struct node *node = site_enter(sites->all[index]);
	struct channel *channel = channel_open(node, CHANNEL_ITEM, span_of(text), error);

	if (!channel)
		return NULL;
	struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){.sites = sites,
	                          .site = sites->all[index],
	                          .tolerance = channel->tolerance,
	                          .received = g_string_new(NULL)};
	g_ptr_array_add(sites->readers, reader);
	subscriber_init(&reader->subscriber, node, &kind);
	subscriber_add(&reader->subscriber, channel);
	channel_unref(node, channel);
	return reader;
}
