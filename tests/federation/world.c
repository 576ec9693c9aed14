#include "tests/federation/world.h"

#include "core/state/node_state.h"
#include "source/publish.h"
#include "tests/overlay/overlay.h"

struct disk {
	char *claims;
};

static void disk_free(void *disk)
{
	g_free(((struct disk *)disk)->claims);
	g_free(disk);
}

static void save(void *disk, const char *text)
{
	g_free(((struct disk *)disk)->claims);
	((struct disk *)disk)->claims = g_strdup(text);
}

static nanos delay(void *world, const struct site *from, const struct site *to)
{
	return 5 * MILLISECOND;
}

static void note_sent(void *context, const struct journey *journey)
{
	struct world *world = context;

	if (world->sent)
		world->sent(world, journey);
}

static void note_log(void *context, const struct site *site, const char *text)
{
	struct world *world = context;

	g_string_append_printf(world->log, "%s: %s\n", site->address, text);
	if (setting("VERBOSE", 0))
		print_message("%.3f %s: %s\n", nanos_to_seconds(network_now(world->network)),
		              site->address, text);
}

static void listener_free(void *data)
{
	struct listener *listener = data;

	site_enter(listener->site);
	subscriber_clear(&listener->subscriber);
	g_hash_table_unref(listener->received);
	g_free(listener);
}

int world_set_up(void **state)
{
	struct world *world = *state = g_new(struct world, 1);

	*world = (struct world){
		.network = network_new(
			&(struct network_hooks){world, delay, note_sent, .log = note_log}),
		.sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.disks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, disk_free),
		.listeners = g_ptr_array_new_with_free_func(listener_free),
		.log = g_string_new(NULL),
	};
	return 0;
}

int world_tear_down(void **state)
{
	struct world *world = *state;

	g_ptr_array_unref(world->listeners);
	network_free(world->network);
	g_hash_table_unref(world->sites);
	g_hash_table_unref(world->disks);
	g_string_free(world->log, true);
	g_free(world);
	return 0;
}

static const char *option(GStrv words, const char *start, const char *otherwise)
{
	for (words++; *words; words++)
		if (g_str_has_prefix(*words, start))
			return *words + strlen(start);
	return otherwise;
}

static void mount(struct world *world, const struct site *site, const char *name)
{
	struct disk *disk = g_hash_table_lookup(world->disks, name);

	if (!disk)
		g_hash_table_insert(world->disks, g_strdup(name), disk = g_new0(struct disk, 1));
	if (disk->claims && site->source)
		assert_true(federation_restore(site->federation, disk->claims, NULL) ||
		            federation_refusal(site->federation));
	else if (disk->claims)
		federation_recall(site->federation, disk->claims);
	federation_save_with(site->federation, save, disk);
}

struct site *world_launch(struct world *world, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);
	g_auto(GStrv) owns = g_strsplit(option(words, "owns=", ""), ",", 0);
	g_auto(GStrv) join = g_strsplit(option(words, "join=", ""), ",", 0);
	struct node_options node = {
		.degree = g_ascii_strtoull(option(words, "degree=", "128"), NULL, 10)};
	struct source_options source = {node, option(words, "source=", NULL),
	                                .epoch = ++world->starts, .address = words[0]};
	struct site_options options = {node,
	                               .address = words[0],
	                               .join = (const char *const *)join,
	                               .source = source.name ? &source : NULL,
	                               .owns = (const char *const *)owns,
	                               .seed = world->starts,
	                               .is_behind_nat = option(words, "nat", NULL)};
	struct site *site = network_add(world->network, &options, NULL);

	g_hash_table_insert(world->sites, g_strdup(words[0]), site);
	if (option(words, "data=", NULL))
		mount(world, site, option(words, "data=", NULL));
	return site;
}

struct site *world_start(struct world *world, const char *line)
{
	struct site *site = world_launch(world, line);

	world_run_for(world, SECOND);
	if (!federation_has_started(site->federation))
		fail_msg("%s has not started: %s", line, federation_refusal(site->federation));
	return site;
}

void world_assert_refused(struct world *world, const char *line, const char *cause)
{
	struct site *site = world_launch(world, line);

	world_run_for(world, SECOND);
	assert_non_null(federation_refusal(site->federation));
	assert_contains(federation_refusal(site->federation), cause);
	world_kill(world, site->address);
}

struct site *world_site(const struct world *world, const char *address)
{
	return g_hash_table_lookup(world->sites, address);
}

void world_kill(struct world *world, const char *address)
{
	struct site *site = world_site(world, address);

	for (guint i = world->listeners->len; i-- > 0;)
		if (((struct listener *)world->listeners->pdata[i])->site == site)
			g_ptr_array_remove_index(world->listeners, i);
	site_kill(site);
}

void world_run_for(struct world *world, nanos duration)
{
	network_run_until(world->network, network_now(world->network) + duration);
}

static const char *text_of(GError *error)
{
	static char text[1024];

	g_strlcpy(text, error ? error->message : "", sizeof(text));
	g_clear_error(&error);
	return text;
}

const char *world_publish(struct world *world, const char *address, const char *item,
                          const char *value)
{
	struct site *site = world_site(world, address);
	GError *error = NULL;
	struct value parsed;

	assert_true(value_parse(&parsed, value, strlen(value), NULL));
	site_enter(site);
	source_publish(site->source, span_of(item), &parsed, &error);
	world_run_for(world, 100 * MILLISECOND);
	return text_of(error);
}

const char *world_retire(struct world *world, const char *address, const char *source)
{
	struct site *site = world_site(world, address);
	GError *error = NULL;

	site_enter(site);
	federation_retire(site->federation, span_of(source), &error);
	world_run_for(world, 100 * MILLISECOND);
	return text_of(error);
}

const char *world_try_to_listen(struct world *world, const char *address, const char *channel)
{
	struct node *node = site_enter(world_site(world, address));
	GError *error = NULL;
	struct channel *opened = channel_open(node, CHANNEL_ITEM, span_of(channel), &error);

	if (opened)
		channel_unref(node, opened);
	return text_of(error);
}

static void string_free(void *string)
{
	g_string_free(string, true);
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	const struct listener *listener = (struct listener *)subscriber;
	const char *item = delivery->item.bytes[0] == '=' ? "=" : delivery->item.bytes;
	GString *values = g_hash_table_lookup(listener->received, item);

	if (!values)
		g_hash_table_insert(listener->received, g_strdup(item),
		                    values = g_string_new(NULL));
	g_string_append_printf(values, "%s%s", values->len ? " " : "",
	                       delivery->reading->value.text);
	return true;
}

struct listener *world_listen(struct world *world, const char *address, const char *channel)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	struct listener *listener = g_new(struct listener, 1);
	struct site *site = world_site(world, address);

	*listener = (struct listener){
		.site = site,
		.received = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, string_free)};
	g_ptr_array_add(world->listeners, listener);
	subscriber_init(&listener->subscriber, site_enter(site), &kind);
	subscribe_to(&listener->subscriber, channel);
	world_run_for(world, 100 * MILLISECOND);
	return listener;
}

const char *listener_received(const struct listener *listener, const char *item)
{
	const GString *values = g_hash_table_lookup(listener->received, item);

	return values ? values->str : "";
}

const char *listener_latest(const struct listener *listener, const char *item)
{
	const char *values = listener_received(listener, item), *space = strrchr(values, ' ');

	return space ? space + 1 : values;
}

const char *world_owner(const struct world *world, const char *address, const char *item)
{
	const struct membership *owner =
		node_route(world_site(world, address)->node, span_of(item), NULL);

	return owner && membership_is_overlay(owner) ? owner->name : "";
}
