#include "tests/overlay/overlay.h"

#include "core/protocol/fields.h"
#include "repository/repository.h"
#include "source/state.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#include <inttypes.h>

static nanos delay(void *context, const struct site *from, const struct site *to)
{
	struct overlay *overlay = context;

	return g_rand_int_range(overlay->random, (gint32)overlay->shortest_delay,
	                        (gint32)overlay->longest_delay + 1);
}

static void describe_field(GString *line, enum field_type type, const void *value)
{
	const struct span *text = value;

	if (type == FIELD_FLAG)
		g_string_append_printf(line, " %d", *(const bool *)value);
	else if (type == FIELD_RADIUS || type == FIELD_DIFFERENCE)
		g_string_append_printf(line, " %g", fixed_to_double(*(const fixed *)value));
	else if (type == FIELD_FLOAT)
		g_string_append_printf(line, " %g", *(const float *)value);
	else if (type >= FIELD_NAME)
		g_string_append_printf(line, " %s", quote_span(*text).text);
	else
		g_string_append_printf(line, " %" PRIu64, *(const uint64_t *)value);
}

static void print_journey(const struct journey *journey)
{
	const struct message *message = journey->message;
	const struct update *news = &message->update;
	g_autoptr(GString) line = g_string_new(NULL);

	for (const struct field *field = message_fields(message->kind); field->type; field++)
		describe_field(line, field->type, field_in(message, field));
	if (message_is_news(message))
		g_string_append_printf(
			line, " #%" PRIu64 " bound %g lag %g tag %g sequence %" PRIu64 " %s",
			news->request, fixed_to_double(news->bound), nanos_to_seconds(news->lag),
			fixed_to_double(news->tag), news->reading.sequence,
			message->kind == MESSAGE_UPDATE ? value_text(&news->reading.value).bytes
							: "");
	print_message("%.4f %s > %s: kind %d%s\n", nanos_to_seconds(journey->sent),
	              journey->from->address, journey->to->address, message->kind, line->str);
}

static void print_log(void *context, const struct site *site, const char *text)
{
	struct overlay *overlay = context;

	if (overlay->is_verbose)
		print_message("%.4f %s: %s\n", nanos_to_seconds(network_now(overlay->network)),
		              site->address, text);
}

static void sent(void *context, const struct journey *journey)
{
	struct overlay *overlay = context;

	overlay->sent_counts[journey->message->kind]++;
	if (overlay->is_verbose)
		print_journey(journey);
	if (overlay->sent)
		overlay->sent(overlay, journey);
}

static void arrived(void *context, const struct journey *journey)
{
	struct overlay *overlay = context;

	if (overlay->arrived)
		overlay->arrived(overlay, journey);
}

struct overlay *overlay_new(struct source_options options, uint32_t seed)
{
	struct overlay *overlay = g_new(struct overlay, 1);

	*overlay = (struct overlay){
		.network = network_new(&(struct network_hooks){.context = overlay,
	                                                       .delay = delay,
	                                                       .sent = sent,
	                                                       .arrived = arrived,
	                                                       .log = print_log}),
		.options = options,
		.other_sources = g_ptr_array_new(),
		.repositories = g_ptr_array_new(),
		.clients = g_ptr_array_new(),
		.histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                           (GDestroyNotify)g_array_unref),
		.random = g_rand_new_with_seed(seed),
		.shortest_delay = MILLISECOND,
		.longest_delay = MILLISECOND,
		.is_verbose = g_getenv("VERBOSE"),
	};
	overlay->options.address = "source";
	if (!options.node.degree)
		overlay->options.node.degree = 128;
	overlay_start_source(overlay);
	return overlay;
}

void overlay_free(struct overlay *overlay)
{
	while (overlay->clients->len > 0)
		client_free(overlay->clients->pdata[0]);
	network_free(overlay->network);
	g_ptr_array_unref(overlay->other_sources);
	g_ptr_array_unref(overlay->repositories);
	g_ptr_array_unref(overlay->clients);
	g_hash_table_unref(overlay->histories);
	g_rand_free(overlay->random);
	g_free(overlay->violation);
	g_free(overlay);
}

struct overlay *overlay_begin(void **state, struct source_options options)
{
	return *state = overlay_new(options, 1);
}

struct overlay *overlay_begin_chain(void **state, enum tagging tagging)
{
	return overlay_begin(state, (struct source_options){.node.degree = 1,
	                                                    .layout.kind = LAYOUT_LEVELS,
	                                                    .tagging = tagging});
}

int overlay_end(void **state)
{
	struct overlay *overlay = *state;

	if (overlay->violation)
		fail_msg("%s", overlay->violation);
	overlay_free(overlay);
	return 0;
}

int overlay_random(const struct overlay *overlay, size_t limit)
{
	return g_rand_int_range(overlay->random, 0, (gint32)limit);
}

static void clear_reading(void *reading)
{
	value_clear(&((struct reading *)reading)->value);
}

void overlay_record(struct overlay *overlay, const char *item, const struct value *value)
{
	GArray *history = g_hash_table_lookup(overlay->histories, item);
	struct reading reading = {.value = *value, .time = network_now(overlay->network)};

	if (!history) {
		history = g_array_new(FALSE, FALSE, sizeof(struct reading));
		g_array_set_clear_func(history, clear_reading);
		g_hash_table_insert(overlay->histories, g_strdup(item), history);
	}
	value_keep(&reading.value);
	g_array_append_val(history, reading);
}

void overlay_start_source(struct overlay *overlay)
{
	overlay->options.epoch++;
	overlay->source = network_add_source(overlay->network, &overlay->options, NULL);
}

struct site *overlay_owner(const struct overlay *overlay, const char *item)
{
	for (guint i = 0; i < overlay->other_sources->len; i++) {
		struct site *source = overlay->other_sources->pdata[i];

		if (g_str_has_prefix(item, source->owner))
			return source;
	}
	return overlay->source;
}

GPtrArray *overlay_sites(const struct overlay *overlay)
{
	GPtrArray *sites = g_ptr_array_copy(overlay->repositories, NULL, NULL);

	g_ptr_array_add(sites, overlay->source);
	g_ptr_array_extend(sites, overlay->other_sources, NULL, NULL);
	return sites;
}

/* One of the other sources, so that a node can join while the first is away; or NULL. */
static const char *second_seed(const struct overlay *overlay)
{
	const GPtrArray *sources = overlay->other_sources;

	if (sources->len == 0)
		return NULL;
	return ((struct site *)sources->pdata[overlay_random(overlay, sources->len)])->address;
}

static void lose_items_of(struct overlay *overlay, const struct site *source)
{
	g_autoptr(GList) items = g_hash_table_get_keys(overlay->histories);

	for (GList *item = items; item; item = item->next)
		if (overlay_owner(overlay, item->data) == source)
			overlay_record(overlay, item->data, &(struct value){0});
}

struct site *overlay_start_other_source(struct overlay *overlay, const char *prefix)
{
	g_autofree char *name = g_strconcat("source-", prefix, NULL);
	struct source_options source = overlay->options;

	g_ptr_array_remove(overlay->other_sources, overlay_owner(overlay, prefix));
	source.name = source.address = name;
	source.epoch = (uint64_t)g_rand_int(overlay->random) << 32 | 1;
	struct site_options options = {source.node,
	                               .address = name,
	                               .join = WORDS("source", second_seed(overlay)),
	                               .source = &source,
	                               .owns = WORDS(prefix),
	                               .seed = g_rand_int(overlay->random)};
	struct site *site = network_add(overlay->network, &options, (void *)prefix);

	g_ptr_array_add(overlay->other_sources, site);
	lose_items_of(overlay, site);
	return site;
}

bool overlay_retire(struct overlay *overlay, struct site *source, struct site *site)
{
	site_enter(site);
	return federation_retire(site->federation, span_of(source->address), NULL) &&
	       g_ptr_array_remove(overlay->other_sources, source);
}

struct site *overlay_start_repository(struct overlay *overlay, unsigned degree)
{
	g_autofree char *address = g_strdup_printf("r%u", overlay->repositories->len + 1);
	struct site_options options = {.node = overlay->options.node,
	                               .address = address,
	                               .join = WORDS("source", second_seed(overlay)),
	                               .seed = g_rand_int(overlay->random)};

	options.node.degree = degree;
	struct site *site = network_add(overlay->network, &options, NULL);

	g_ptr_array_add(overlay->repositories, site);
	return site;
}

struct site *overlay_join(struct overlay *overlay, const char *want)
{
	struct site *site = overlay_start_repository(overlay, overlay->options.node.degree);

	site_enter(site);
	assert_true(!want || federation_want(site->federation, span_of(want), NULL));
	overlay_drain(overlay);
	assert_true(node_is_ready(site->node));
	return site;
}

void overlay_kill(struct overlay *overlay, struct site *site)
{
	for (guint i = overlay->clients->len; i-- > 0;)
		if (((struct client *)overlay->clients->pdata[i])->site == site)
			client_free(overlay->clients->pdata[i]);
	site_kill(site);
	lose_items_of(overlay, site);
}

void overlay_run_for(struct overlay *overlay, nanos duration)
{
	network_run_until(overlay->network, network_now(overlay->network) + duration);
}

void overlay_drain(struct overlay *overlay)
{
	nanos pause = overlay->options.node.send_cost + 3 * overlay->longest_delay;

	if (!network_run_until_quiet(overlay->network, pause,
	                             network_now(overlay->network) + 60 * SECOND))
		overlay_violate(overlay, "the overlay never fell quiet");
}

static void record_tuple(struct overlay *overlay)
{
	const struct value parts[] = {*overlay_truth(overlay, "A"), *overlay_truth(overlay, "B"),
	                              *overlay_truth(overlay, "C")};
	struct value tuple;

	value_from_parts(&tuple, parts, G_N_ELEMENTS(parts));
	overlay_record(overlay, TUPLE, &tuple);
	value_clear(&tuple);
}

void overlay_publish(struct overlay *overlay, const char *item, const char *text)
{
	struct site *owner = overlay_owner(overlay, item);
	struct value value;

	assert_true(value_parse(&value, text, strlen(text), NULL));
	overlay_record(overlay, item, &value);
	if (overlay->records_tuple)
		record_tuple(overlay);
	site_enter(owner);
	assert_true(source_publish(owner->source, span_of(item), &value, NULL) >= 0);
}

void overlay_publish_each(struct overlay *overlay, const char *item, const char *values)
{
	g_auto(GStrv) each = g_strsplit(values, " ", -1);

	for (char **value = each; *value; value++) {
		overlay_publish(overlay, item, *value);
		overlay_drain(overlay);
	}
}

const struct value *overlay_truth(const struct overlay *overlay, const char *item)
{
	static const struct value absent;
	const GArray *history = g_hash_table_lookup(overlay->histories, item);

	return history ? &g_array_index(history, struct reading, history->len - 1).value : &absent;
}

struct item *site_item(const struct site *site, struct span name)
{
	const struct membership *membership = node_route(site->node, name, NULL);

	return membership ? item_find(membership, name) : NULL;
}

bool site_reading(const struct site *site, struct span name, struct reading *reading)
{
	const struct source_item *own = site->source ? source_item_find(site->source, name) : NULL;
	const struct item *item = site_item(site, name);

	*reading = own ? source_item_reading(own) : item ? item->reading : (struct reading){0};
	return own || item;
}

const char *site_owner_name(const struct site *site, const char *item)
{
	const struct membership *membership = node_route(site->node, span_of(item), NULL);

	return membership ? membership->name : NULL;
}

const char *site_provider(const struct site *site, const char *item)
{
	const char *name = site_owner_name(site, item);
	const struct claimant *owner =
		name ? federation_source_named(site->federation, name) : NULL;

	return owner && owner->repository ? repository_provider(owner->repository, span_of(item))
	                                  : NULL;
}
